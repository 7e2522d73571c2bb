"""Holes in the depth of a large plane at which the picture is dark: things that return no light.

Such a hole is given a depth just before its plane, and is then judged like any flat thing.
"""

from dataclasses import replace

import numpy as np

from range_seg_ros.color.flooding import LARGE, Search, flood
from range_seg_ros.color.tones import Tones
from range_seg_ros.kernels.arrays import CellBytes, CellInts, LabelImage, Records, Transform
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.kernels.records import copied
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.sensing.resolution import sampled
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.regions import Regions, size_of
from range_seg_ros.surfaces.view import View

_CELLS = (6, 0.08)  # the fewest cells of such a hole, and the greatest share of all
_ENCLOSED = 0.75  # share of its rim that the plane must have; a thing's shadow has about half
_DARKER = 1.0  # octaves of light under the rim's
_DARK_SHARE = 0.3  # of its cells
_RISE = 3.0  # deviations by which it is taken to stand over the plane
_HOLE, _SEEN = 1, 2

# One of the caller's pixels that has no depth, but lies on a patch.
UNMEASURED = np.dtype(
    [(name, np.int32) for name in ("row", "column", "piece")] + [("point", np.float32, 3)]
)
NONE_UNMEASURED = np.zeros(0, UNMEASURED)


def with_dark_holes_filled(view: View, facets: Facets, tones: Tones) -> tuple[View, Facets]:
    """The very same two, if there is no such hole."""
    grid, (owner, table) = view.cell_map.grid, facets.regions
    state, host = np.zeros(owner.size, np.uint8), np.zeros(owner.size, np.int32)
    search = Search(owner, state, np.empty(owner.size, np.int32), grid.stride)
    if not _find_holes(grid, view.cell_map.cells.pixels, table, tones, search, host):
        return view, facets
    hosts = host[grid.first : grid.end].reshape(grid.rows, -1).repeat(CELL, 0).repeat(CELL, 1)
    working = view.working
    hosts = hosts[: working.inverse.shape[0], : working.inverse.shape[1]]
    is_filled = (hosts > 0) & (working.inverse == 0)
    if view.given.mask is not None:
        is_filled &= ~sampled(view.given.mask, view.reduction, is_filled.shape)
    inverse, image, planes = working.inverse.copy(), facets.image.copy(), hosts[is_filled]
    x, y = (ray[is_filled] for ray in working.rays)
    on_planes = table["a"][planes] * x + table["b"][planes] * y + table["c"][planes]
    sums = table["sums"]
    on_planes += _RISE * np.sqrt(sums["noise"][planes] / sums["moments"]["n"][planes])
    inverse[is_filled], image[is_filled] = on_planes.clip(0), planes * (on_planes > 0)
    filled = view._replace(working=replace(working, inverse=inverse))
    return filled, Facets(image, Regions(np.where(owner, owner, host), table))


def unmeasured_pixels(view: View, filled: View, pieces: LabelImage, first_patch: int) -> Records:
    rows, columns = ((pieces >= first_patch) & (view.working.inverse == 0)).nonzero()
    (factor, top, left), (x, y) = view.reduction, view.working.rays
    depth = 1 / filled.working.inverse[rows, columns]
    blocks = np.zeros((factor, factor, len(rows)), UNMEASURED)
    down, across = np.indices((factor, factor, 1))[:2]
    blocks["row"], blocks["column"] = top + factor * rows + down, left + factor * columns + across
    blocks["piece"] = pieces[rows, columns]
    blocks["point"] = np.column_stack([x[rows, columns] * depth, y[rows, columns] * depth, depth])
    return still_unmeasured(blocks.ravel(), view.given)


def moved_unmeasured(pixels: Records, motion: Transform, given: Observation) -> Records:
    """The same after a slight motion of the camera."""
    if not len(pixels):
        return pixels
    pixels, before = copied(pixels), pixels["point"]
    after = pixels["point"] = before @ motion[:3, :3].T + motion[:3, 3]
    across, down, _ = (after / after[:, 2:] - before / before[:, 2:]).T
    height, width = given.inverse.shape
    pixels["row"] = np.rint(pixels["row"] + given.camera.fy * down).clip(0, height - 1)
    pixels["column"] = np.rint(pixels["column"] + given.camera.fx * across).clip(0, width - 1)
    _, distinct = np.unique(pixels["row"] * width + pixels["column"], return_index=True)
    return still_unmeasured(pixels[distinct], given)


def still_unmeasured(pixels: Records, given: Observation) -> Records:
    at = pixels["row"], pixels["column"]
    return pixels[(given.inverse[at] == 0) & (True if given.mask is None else ~given.mask[at])]


@kernel
def _find_holes(
    grid: Grid, pixels: CellBytes, table: Records, tones: Tones, search: Search, host: CellInts
) -> bool:
    (owner, state, queue, _), total, found = search, grid.rows * grid.columns, False
    for cell in range(grid.first, grid.end):
        state[cell] = (owner[cell] == 0) & (pixels[cell] < CELL_PIXELS) & (tones.light[cell] > 0)
    for seed in range(grid.first, grid.end):
        if state[seed] != _HOLE:
            continue
        count = flood(search, seed, signed(_SEEN), False)
        if not _CELLS[0] <= count <= _CELLS[1] * total:
            continue
        plane, light = _enclosing(search, count, table, tones)
        dark = 0
        for i in range(count):
            dark += tones.light[queue[i]] < light - _DARKER
        if plane and size_of(table[plane]) > LARGE * total and dark > _DARK_SHARE * count:
            found = True
            for i in range(count):
                for step in (0, -1, 1, -grid.stride, grid.stride):  # and the hole's own rim
                    if owner[queue[i] + step] == plane or step == 0:
                        host[queue[i] + step] = plane
    return found


@helper
def _enclosing(search: Search, count: int, table: Records, tones: Tones) -> tuple[int, float]:
    """The flat facet round the queued cells, or 0, and its light there."""
    owner, state, queue, stride = search
    plane, rim, on_plane, light = signed(0), 0, 0, 0.0
    for counting in (False, True):  # the first pass finds the largest facet on the rim
        for i in range(count):
            for step in (-1, 1, -stride, stride):
                cell = queue[i] + step
                if state[cell] == 0:
                    cell += step * (owner[cell] == 0 and tones.light[cell] > 0)
                    if size_of(table[owner[cell]]) > size_of(table[plane]):
                        plane = signed(owner[cell])
                    is_on = counting and owner[cell] == plane
                    rim, on_plane = rim + counting, on_plane + is_on
                    light += is_on * tones.light[cell]
    is_host = on_plane > _ENCLOSED * rim and not table[plane].curved
    return plane * is_host, light / max(on_plane, 1)
