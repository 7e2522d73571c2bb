"""Facets with the patches that stand out by colour cut from them, to the pixel."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.blobs import Blobs, find_blobs
from range_seg_ros.color.tones import Tones, cell_tones, distance, tone_at, tone_of
from range_seg_ros.kernels.arrays import ColorImage, Floats, Ints, Record
from range_seg_ros.kernels.compiled import double, helper, kernel, signed, single
from range_seg_ros.kernels.forest import forest
from range_seg_ros.kernels.solvers import add_sample
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid, corner_of
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.pixels import Pixels
from range_seg_ros.surfaces.regions import Regions, refit, size_of

_SHARE = 0.45  # of the strongest contrast in a cell, from which a pixel belongs to the patch


class Pieces(NamedTuple):
    """The facets, and after them the patches."""

    facets: Facets
    host_of: Ints  # the facet that each is, or was cut from


def whole_facets(facets: Facets) -> Pieces:
    return Pieces(facets, forest(len(facets.regions.table)))


def cut_patches(color: ColorImage, pixels: Pixels, grid: Grid, facets: Facets) -> Pieces:
    tones, (owner, table) = cell_tones(color, grid), facets.regions
    blobs, count = find_blobs(grid, facets.regions, tones)
    longer = np.zeros(len(table) + count, table.dtype)
    longer.view(np.uint8)[: table.nbytes] = table.view(np.uint8)
    pieces = Pieces(Facets(facets.image.copy(), Regions(owner, longer)), forest(len(longer)))
    _cut(color, pixels, grid, (tones, blobs, np.empty(CELL_PIXELS, np.float32)), len(table), pieces)
    return pieces


@helper
def _blob_near(grid: Grid, blobs: Blobs, owner: Ints, cell: int) -> int:
    for other in (cell, cell - 1, cell + 1, cell - grid.stride, cell + grid.stride):
        if blobs.blob[other] and owner[other] == owner[cell]:
            return signed(blobs.blob[other])
    return 0


@kernel
def _cut(
    color: ColorImage,
    pixels: Pixels,
    grid: Grid,
    found: tuple[Tones, Blobs, Floats],
    first: int,
    pieces: Pieces,
) -> None:
    (tones, blobs, contrasts), (image, (owner, table)) = found, pieces.facets
    for cell in range(grid.first, grid.end):
        blob = _blob_near(grid, blobs, owner, cell) if blobs.backdrop[cell] else 0
        top, left = corner_of(grid, cell) if blob else (0, 0)
        if not blob or top + CELL > image.shape[0] or left + CELL > image.shape[1]:
            continue
        patch, host, most = first + blob - 1, owner[cell], single(0)
        backdrop, pieces.host_of[patch] = tone_at(tones, signed(blobs.backdrop[cell])), host
        for k in range(CELL_PIXELS):
            y, x = top + k // CELL, left + k % CELL
            contrasts[k] = distance(
                tone_of(color[y, x, 0], color[y, x, 1], color[y, x, 2]), backdrop
            )
            most = max(most, contrasts[k])
        inner = blobs.blob[cell - 1] == blobs.blob[cell + 1] == blobs.blob[cell] == blob
        inner &= blobs.blob[cell - grid.stride] == blobs.blob[cell + grid.stride] == blob
        least = 0.0 if inner else max(_SHARE * most, blobs.limits[host])
        for k in range(CELL_PIXELS):
            y, x = top + k // CELL, left + k % CELL
            if contrasts[k] >= least and image[y, x] == host:
                image[y, x], at = patch, y * pixels.width + x
                ray_x, ray_y, w = double(pixels.x[at]), double(pixels.y[at]), pixels.inverse[at]
                add_sample(table[patch].sums.moments, ray_x, ray_y, double(w), 1 / CELL_PIXELS)
    for patch in range(first, len(table)):
        _finish(table[patch], table[pieces.host_of[patch]])


@helper
def _finish(patch: Record, host: Record) -> None:
    """A patch has its host's noise. One that got no pixels gets a speck of the host."""
    if size_of(patch) == 0:
        m = host.sums.moments
        add_sample(patch.sums.moments, m.x / m.n, m.y / m.n, m.w / m.n, 1 / CELL_PIXELS)
    share = size_of(patch) / size_of(host)
    patch.sums.noise, patch.sums.grain = share * host.sums.noise, share * host.sums.grain
    patch.colored = True
    refit(patch)
