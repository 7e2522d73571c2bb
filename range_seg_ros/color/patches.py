"""Facets with the patches that stand out by colour cut from them, to the pixel."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.blobs import Blobs, find_blobs
from range_seg_ros.color.tones import (
    Tone,
    Tones,
    cell_tones,
    distance,
    hue_distance,
    tone_at,
    tone_of,
)
from range_seg_ros.graph.records import PATCH_SUMS
from range_seg_ros.kernels.arrays import ColorImage, Floats, Ints, Record, Records
from range_seg_ros.kernels.compiled import double, helper, kernel, signed, single
from range_seg_ros.kernels.forest import forest
from range_seg_ros.kernels.solvers import add_sample
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid, corner_of
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.pixels import Pixels
from range_seg_ros.surfaces.regions import Regions, inverse_on, refit, size_of

_SHARE = 0.45  # of the strongest contrast in a cell, from which a pixel belongs to the patch

_NO_LOOKS = np.zeros(0, PATCH_SUMS)


class Pieces(NamedTuple):
    """The facets, and after them the patches."""

    facets: Facets
    host_of: Ints  # the facet that each is, or was cut from
    looks: Records  # PATCH_SUMS over each patch's pixels


def whole_facets(facets: Facets) -> Pieces:
    return Pieces(facets, forest(len(facets.regions.table)), _NO_LOOKS)


def cut_patches(color: ColorImage, pixels: Pixels, cell_map: CellMap, facets: Facets) -> Pieces:
    grid, (owner, table) = cell_map.grid, facets.regions
    tones = cell_tones(color, grid)
    blobs, count = find_blobs(grid, facets.regions, tones)
    longer = np.zeros(len(table) + count, table.dtype)
    longer.view(np.uint8)[: table.nbytes] = table.view(np.uint8)
    pieces = Pieces(
        Facets(facets.image.copy(), Regions(owner, longer)),
        forest(len(longer)),
        np.zeros(count, PATCH_SUMS),
    )
    _cut(
        color,
        pixels,
        cell_map,
        (tones, blobs, np.empty(CELL_PIXELS, np.float32)),
        len(table),
        pieces,
    )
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
                ray_x, ray_y, w = double(pixels.x[at]), double(pixels.y[at]), pixels.inverse[at]
                add_sample(table[patch].sums.moments, ray_x, ray_y, double(w), 1 / CELL_PIXELS)
                rise = (w - inverse_on(table[host], ray_x, ray_y) - warp) / patch_noise(noise, w)
                _add_look(
                    look, tone_of(color[y, x, 0], color[y, x, 1], color[y, x, 2]), backdrop, rise
                )
    for patch in range(first, len(table)):
        look, host, pattern = pieces.looks[patch - first], pieces.host_of[patch], 0.0
        _finish(table[patch], table[host])
        for other in range(first, len(table)):
            pattern += size_of(table[other]) * (pieces.host_of[other] == host and other != patch)
        look.usual = look.count * blobs.limits[host]
        look.pattern = look.count * pattern / size_of(table[host])


@helper
def _add_look(look: Record, tone: Tone, backdrop: Tone, rise: float) -> None:
    look.count, look.rise = look.count + 1, look.rise + rise
    look.contrast += distance(tone, backdrop)
    look.hue += hue_distance(tone, backdrop)
    look.darker += backdrop[0] - tone[0]


@helper
def _finish(patch: Record, host: Record) -> None:
    """A patch has its host's noise. One that got no pixels gets a speck of the host."""
    if size_of(patch) == 0:
        m = host.sums.moments
        add_sample(patch.sums.moments, m.x / m.n, m.y / m.n, m.w / m.n, 1 / CELL_PIXELS)
    share = size_of(patch) / size_of(host)
    patch.sums.noise, patch.sums.grain = share * host.sums.noise, share * host.sums.grain
    refit(patch)
