"""Facets with the patches that stand out by colour cut from them, to the pixel."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.blobs import Blobs, find_blobs
from range_seg_ros.color.panels import Panels, find_panels
from range_seg_ros.color.tones import (
    Tone,
    Tones,
    distance,
    hue_distance,
    tone_at,
    tone_of,
)
from range_seg_ros.graph.records import PATCH_SUMS
from range_seg_ros.kernels.arrays import CellInts, ColorImage, Floats, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed, single
from range_seg_ros.kernels.forest import forest
from range_seg_ros.kernels.records import copied
from range_seg_ros.kernels.solvers import add_sample
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid, corner_of
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.pixels import Pixels, add_pixel, pixels_of
from range_seg_ros.surfaces.regions import Regions, inverse_on, refit, size_of
from range_seg_ros.surfaces.view import View

_SHARE = 0.45  # of the strongest contrast in a cell, from which a pixel belongs to the patch

_NO_LOOKS = np.zeros(0, PATCH_SUMS)


class Pieces(NamedTuple):
    """The facets, and after them the patches."""

    facets: Facets
    host_of: Ints  # the facet that each is, or was cut from
    looks: Records  # PATCH_SUMS over each patch's pixels


def whole_facets(facets: Facets) -> Pieces:
    return Pieces(facets, forest(len(facets.regions.table)), _NO_LOOKS)


def cut_patches(
    view: View, colors: tuple[ColorImage, ColorImage], tones: Tones, facets: Facets
) -> Pieces:
    """`colors` are the picture on the caller's pixels, and on the working ones."""
    grid, table = view.cell_map.grid, facets.regions.table
    owner = _with_free_cells(grid, facets)
    panels = find_panels(colors[0], view.reduction, grid, facets.regions)
    undivided = np.where(np.isin(owner, panels.hosts), 0, owner) if len(panels.hosts) else owner
    blobs, count = find_blobs(grid, Regions(undivided, table), tones)
    longer = copied(table, count + len(panels.hosts))
    looks = np.zeros(len(longer) - len(table), PATCH_SUMS)
    image = facets.image.copy()
    pieces = Pieces(Facets(image, Regions(owner, longer)), forest(len(longer)), looks)
    pixels, contrasts = (
        pixels_of(view.working, view.cell_map.noise),
        np.empty(CELL_PIXELS, np.float32),
    )
    _cut_blobs(colors[1], pixels, view.cell_map, (tones, blobs, contrasts), len(table), pieces)
    pieces = pieces._replace(facets=Facets(image, Regions(facets.regions.owner, longer)))
    _cut_panels(pixels, grid, panels, pieces)
    _finish(blobs.limits, pieces)
    return pieces


@routine
def _with_free_cells(grid: Grid, facets: Facets) -> CellInts:
    """A thin thing unsettles the cells that it lies in, though their pixels go to the plane."""
    owner, (height, width) = facets.regions.owner.copy(), facets.image.shape
    for row in range(height // CELL):  # cells that reach past the image's edge stay free
        for column in range(width // CELL):
            cell = grid.first + row * grid.stride + column
            if not owner[cell]:
                owner[cell] = facets.image[row * CELL + CELL // 2, column * CELL + CELL // 2]
    return owner


@kernel
def _cut_panels(pixels: Pixels, grid: Grid, panels: Panels, pieces: Pieces) -> None:
    (image, (owner, table)), count = pieces.facets, panels.hosts.size
    for cell in range(grid.first, grid.end if count else 0):
        for other in (cell, cell - 1, cell + 1, cell - grid.stride, cell + grid.stride):
            # A facet's pixels reach into the cells round its own.
            if panels.panel[other] and (other == cell or owner[other] != owner[cell]):
                back, (top, left) = count + 1 - panels.panel[other], corner_of(grid, cell)
                patch, look = len(table) - back, pieces.looks[len(pieces.looks) - back]
                pieces.host_of[patch], look.count, look.panel = owner[other], 1, 1
                for y in range(top, min(top + CELL, image.shape[0])):
                    for x in range(left, min(left + CELL, image.shape[1])):
                        if image[y, x] == owner[other]:
                            image[y, x] = patch
                            add_pixel(table[patch], pixels, y * pixels.width + x)


@helper
def _blob_near(grid: Grid, blobs: Blobs, owner: Ints, cell: int) -> int:
    for other in (cell, cell - 1, cell + 1, cell - grid.stride, cell + grid.stride):
        if blobs.blob[other] and owner[other] == owner[cell]:
            return signed(blobs.blob[other])
    return 0


@kernel
def _cut_blobs(
    color: ColorImage,
    pixels: Pixels,
    cell_map: CellMap,
    found: tuple[Tones, Blobs, Floats],
    first: int,
    pieces: Pieces,
) -> None:
    (tones, blobs, contrasts), (image, (owner, table)) = found, pieces.facets
    grid, cells, noise, _ = cell_map
    for cell in range(grid.first, grid.end):
        blob = _blob_near(grid, blobs, owner, cell) if blobs.backdrop[cell] else 0
        if not blob:
            continue
        (top, left), patch, host = corner_of(grid, cell), first + blob - 1, owner[cell]
        behind, look, pieces.host_of[patch] = (
            signed(blobs.backdrop[cell]),
            pieces.looks[blob - 1],
            host,
        )
        backdrop, most = tone_at(tones, behind), single(0)
        for k in range(CELL_PIXELS):
            y, x = top + k // CELL, left + k % CELL
            contrasts[k] = distance(
                tone_of(color[y, x, 0], color[y, x, 1], color[y, x, 2]), backdrop
            )
            most = max(most, contrasts[k])
        inner = blobs.blob[cell - 1] == blobs.blob[cell + 1] == blobs.blob[cell] == blob
        inner &= blobs.blob[cell - grid.stride] == blobs.blob[cell + grid.stride] == blob
        least = 0.0 if inner else max(_SHARE * most, blobs.limits[host])
        warp = cells.mean[behind] - inverse_on(table[host], grid.x[behind], grid.y[behind])
        for k in range(CELL_PIXELS):
            y, x = top + k // CELL, left + k % CELL
            if contrasts[k] >= least and image[y, x] == host:
                image[y, x], at = patch, y * pixels.width + x
                add_pixel(table[patch], pixels, at)
                w, fitted = pixels.inverse[at], inverse_on(table[host], pixels.x[at], pixels.y[at])
                rise = (w - fitted - warp) / patch_noise(noise, w)
                _add_look(
                    look, tone_of(color[y, x, 0], color[y, x, 1], color[y, x, 2]), backdrop, rise
                )


@helper
def _add_look(look: Record, tone: Tone, backdrop: Tone, rise: float) -> None:
    look.count, look.rise = look.count + 1, look.rise + rise
    look.contrast += distance(tone, backdrop)
    look.hue += hue_distance(tone, backdrop)
    look.darker += backdrop[0] - tone[0]


@kernel
def _finish(limits: Floats, pieces: Pieces) -> None:
    """A patch has its host's noise. One that got no pixels gets a speck of the host."""
    table, host_of = pieces.facets.regions.table, pieces.host_of
    first = len(table) - len(pieces.looks)
    for i in range(first, len(table)):
        patch, host, look, pattern = table[i], table[host_of[i]], pieces.looks[i - first], 0.0
        if size_of(patch) == 0:
            m = host.sums.moments
            add_sample(patch.sums.moments, m.x / m.n, m.y / m.n, m.w / m.n, 1 / CELL_PIXELS)
        share = size_of(patch) / size_of(host)
        patch.sums.noise, patch.sums.grain = share * host.sums.noise, share * host.sums.grain
        refit(patch)
        for other in range(first, len(table)):
            pattern += size_of(table[other]) * (host_of[other] == host_of[i] and other != i)
        look.usual, look.pattern = (
            look.count * limits[host_of[i]],
            look.count * pattern / size_of(host),
        )
