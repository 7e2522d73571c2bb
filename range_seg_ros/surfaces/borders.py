"""Place region borders to the pixel: in cells along them, each pixel picks a nearby surface."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Bytes, CellInts, FloatImage, Ints, LabelImage, Records
from range_seg_ros.kernels.blocks import lowest_bit
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.lanes import (
    as_bits,
    load_cell,
    magnitude,
    spread,
    store_cell,
    where,
)
from range_seg_ros.sensing.cells import Cells
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid, corner_of
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.surfaces.creases import band_of, crease_of, no_creases, side_of
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, inverse_on

_MOST_CANDIDATES = 4
_DOWN, _ACROSS = np.indices((CELL, CELL), np.float32) - np.float32((CELL - 1) / 2)
# As bits, all of a cell's pixels, then the half or quarter of them that faces each neighbour.
_FACING = (0xFFFF, 0x3333, 0xCCCC, 0x00FF, 0xFF00, 0x0033, 0x00CC, 0x3300, 0xCC00)
_FOUR_TIMES = np.uint64(0x0001000100010001)  # a label times this is a cell's row of pixels


class _Nearby(NamedTuple):
    """The candidates for one cell, and stand-ins for it if it overhangs the image."""

    region: Ints
    cell: Ints  # one of each region's
    creases: Records
    inverse: Annotated[NDArray[np.float32], "CELL, CELL"]
    labels: Annotated[NDArray[np.uint16], "CELL, CELL"]


@routine
def place_borders(
    cell_map: CellMap, regions: Regions, inverse: FloatImage, guide: CellInts
) -> tuple[LabelImage, Ints]:
    """An image of the regions, and the places in it, flattened, that are still in doubt.

    A pixel chooses among the regions that `guide` has in the cells about it.
    """
    labels, line = np.empty(inverse.shape, np.uint16), np.empty(cell_map.grid.stride, np.uint64)
    _paint(cell_map.grid, regions.owner, inverse, line, labels)
    rims, flags = np.empty(regions.owner.size, np.int32), cleared_flags(regions.owner.size)
    rims = rims[: _find_rims(regions.owner, cell_map.cells, cell_map.grid.stride, flags, rims)]
    loose = np.empty(rims.size * CELL_PIXELS, np.int32)
    nearby = _Nearby(
        np.empty(_MOST_CANDIDATES + 1, np.int32),
        np.empty(_MOST_CANDIDATES + 1, np.int32),
        no_creases(),
        np.zeros((CELL, CELL), np.float32),
        np.zeros((CELL, CELL), np.uint16),
    )
    guided = Regions(guide, regions.table)
    return labels, loose[: _relabel(cell_map, guided, rims, inverse, nearby, (labels, loose))]


@kernel
def _paint(
    grid: Grid, owner: CellInts, inverse: FloatImage, words: NDArray[np.uint64], labels: LabelImage
) -> None:
    """Give every measured pixel its cell's region."""
    height, width = inverse.shape
    line = words.view(np.uint16)
    for row in range(grid.rows):
        for column in range(grid.stride):
            words[column] = np.uint64(owner[grid.first + row * grid.stride + column]) * _FOUR_TIMES
        for v in range(row * CELL, min(row * CELL + CELL, height)):
            for u in range(width):
                labels[v, u] = line[u] * np.uint16(inverse[v, u] > 0)


@kernel
def _find_rims(owner: CellInts, cells: Cells, stride: int, flags: Bytes, rims: Ints) -> int:
    """List the measured cells that have no region, touch another, or hold a stray pixel."""
    for cell in range(cells.first, cells.end):
        own = owner[cell]
        doubtful = (own == 0) | (cells.has_stray[cell] > 0)
        for other in (cell - 1, cell + 1, cell - stride, cell + stride):
            doubtful |= (owner[other] != own) & (owner[other] != 0)
        flags[cell] = doubtful & (cells.pixels[cell] > 0)
    return list_flagged(flags, signed(0), rims, signed(0))


@helper
def _list_candidates(
    owner: CellInts, cell: int, stride: int, measured: int, nearby: _Nearby
) -> int:
    """List a cell's region, and those around it that no gap in its `measured` pixels holds off."""
    found, up, down = 0, cell - stride, cell + stride
    places = cell, cell - 1, cell + 1, up, down, up - 1, up + 1, down - 1, down + 1
    first = second = third = np.int32(0)  # in registers, which leaves no branch to mispredict
    for k in range(len(places)):
        region = np.int32(owner[places[k]] * (measured & _FACING[k] != 0))
        is_new = (region != 0) & (region != first) & (region != second) & (region != third)
        is_new &= found < _MOST_CANDIDATES
        first, second, third = (
            region if is_new else first,
            first if is_new else second,
            second if is_new else third,
        )
        nearby.region[found], nearby.cell[found] = region, places[k]
        found += is_new
    return found


@helper
def _choose(
    cell_map: CellMap, regions: Regions, cell: int, nearby: _Nearby, found: int, w: Scalar
) -> tuple[Scalar, int]:
    """The region of each of a cell's pixels, and as bits those that a crease decided."""
    grid, cells, noise, _ = cell_map
    across, down = load_cell(_ACROSS, 0, 0), load_cell(_DOWN, 0, 0)
    x = grid.x[cell] + across * grid.x_per_u[cell] + down * grid.x_per_v[cell]
    y = grid.y[cell] + across * grid.y_per_u[cell] + down * grid.y_per_v[cell]
    best, held, least = spread(0), spread(0), spread(np.inf)
    fits = close = least < 0
    for k in range(found):
        own = signed(nearby.region[k])
        region, sigma = regions.table[own], patch_noise(noise, cells.mean[nearby.cell[k]])
        depth = inverse_on(region, x, y)
        off, gap = magnitude(w - depth), depth - held
        lead = least - off
        for j in range(k):
            other = signed(nearby.region[j])
            crease = crease_of(nearby.creases, regions.table, own, other, grid.pitch)
            pair = magnitude(best - other) < 0.5
            pair = pair & (magnitude(gap) < band_of(crease, sigma))
            lead, close = where(pair, gap * side_of(crease, sigma), lead), close | pair
        wins = spread(0) < lead
        best, held = where(wins, own, best), where(wins, depth, held)
        least, fits = where(wins, off, least), fits | (off < region.reach * sigma)
    return where(fits & (spread(0) < w), best, 0), as_bits(close)


@kernel
def _relabel(
    cell_map: CellMap,
    regions: Regions,
    rims: Ints,
    inverse: FloatImage,
    nearby: _Nearby,
    outputs: tuple[LabelImage, Ints],
) -> int:
    (height, width), (labels, loose), waiting = inverse.shape, outputs, 0
    for rim in range(rims.size):
        cell = signed(rims[rim])
        top, left = corner_of(cell_map.grid, cell)
        whole = top + CELL <= height and left + CELL <= width
        for lane in range(0 if whole else CELL_PIXELS):
            v, u = top + lane // CELL, left + lane % CELL
            inside = v < height and u < width
            nearby.inverse[lane // CELL, lane % CELL] = inverse[v, u] if inside else 0
        w = load_cell(inverse, top, left) if whole else load_cell(nearby.inverse, 0, 0)
        measured = as_bits(spread(0) < w)
        found = _list_candidates(regions.owner, cell, cell_map.grid.stride, measured, nearby)
        best, close = _choose(cell_map, regions, cell, nearby, found, w)
        if whole:
            store_cell(labels, top, left, best)
        else:
            store_cell(nearby.labels, 0, 0, best)
            for v in range(top, min(top + CELL, height)):
                for u in range(left, min(left + CELL, width)):
                    labels[v, u] = nearby.labels[v - top, u - left]
        in_doubt = measured & (as_bits(best < 0.5) | close * (regions.owner[cell] == 0))
        while in_doubt:
            lane = lowest_bit(in_doubt)
            loose[waiting] = (top + (lane >> 2)) * width + left + (lane & 3)
            waiting, in_doubt = waiting + 1, in_doubt & (in_doubt - 1)
    return waiting
