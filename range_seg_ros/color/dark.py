"""Holes in the depth of a large plane that are dark or of another hue: things that return no light.

Such a hole is given a depth just before its plane, and is then judged like any flat thing.
"""

from dataclasses import replace

import numpy as np

from range_seg_ros.color.flooding import LARGE, Search, flood
from range_seg_ros.color.tones import Tone, Tones, hue_distance, tone_at
from range_seg_ros.kernels.arrays import CellBytes, CellInts, LabelImage, Records, Transform
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.kernels.records import copied
from range_seg_ros.kernels.vectors import plus, scaled
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.sensing.resolution import sampled
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.regions import Regions, size_of
from range_seg_ros.surfaces.view import View

_CELLS = (3, 0.08)  # the fewest cells of such a hole, and the greatest share of all
_ENCLOSED = 0.75  # share of its rim that the plane must have; a thing's shadow has about half
_DARKER = 1.0  # octaves of light under the rim's
_OTHER_HUE = 0.5  # octaves from the rim's, and from the white of glare
_UNLIKE = 0.3  # share of its cells that must be either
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
        plane, rim = _enclosing(search, count, table, tones)
        unlike = 0
        for i in range(count):
            own = tone_at(tones, signed(queue[i]))
            has_hue = min(hue_distance(own, rim), abs(own[1]) + abs(own[2])) > _OTHER_HUE
            unlike += has_hue or own[0] < rim[0] - _DARKER
        if plane and size_of(table[plane]) > LARGE * total and unlike > _UNLIKE * count:
            found = True
            for i in range(count):
                for step in (0, -1, 1, -grid.stride, grid.stride):  # and the hole's own rim
                    if owner[queue[i] + step] == plane or step == 0:
                        host[queue[i] + step] = plane
    return found


@helper
def _enclosing(search: Search, count: int, table: Records, tones: Tones) -> tuple[int, Tone]:
    """The flat facet round the queued cells, or 0, and its colour there."""
    owner, state, queue, stride = search
    plane, rim, on_plane, tone = signed(0), 0, 0, (0.0, 0.0, 0.0)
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
                    tone = plus(tone, is_on * 1.0, tone_at(tones, signed(cell)))
    is_host = on_plane > _ENCLOSED * rim and not table[plane].curved
    return plane * is_host, scaled(1 / max(on_plane, 1), tone)
