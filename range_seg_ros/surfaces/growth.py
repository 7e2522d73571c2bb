"""Cells move to the neighbouring surface that they lie on, and slivers between surfaces go."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import FIT_LIMIT
from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.surfaces.models import inverse_depth_on, warp_at
from range_seg_ros.surfaces.planes import SCATTER, N, move_sums
from range_seg_ros.surfaces.sheet import MEAN, MISFIT, RAY_X, RAY_Y, SIGMA, Sheet, Span, Waves
from range_seg_ros.surfaces.tolerances import waviness

_GROW = 2.5  # deviations from a surface within which a cell may join it
# A cell leaves its region for a cost under this share of the present one, less this many variances.
# Noise alone then moves no border.
_STAY = 0.5
_HOLD = 0.5
# A region is a sliver if giving it up costs under so many variances, plus so many for each cell.
_BASE = 8.0
_PRICE = 1.4
_LARGEST_SLIVER = 150  # cells
_UNEXPLAINED = 100.0  # variances; the cost of a cell that no neighbour's surface comes near
_MOST_NEIGHBOURS = 16


def grow_regions(sheet: Sheet, regions: NDArray, dissolve: bool = False) -> None:
    """Give free cells to the best fitting neighbour, and move rim cells to a better one.

    With `dissolve`, first free the small regions that larger neighbours explain nearly as well.
    Those lie along creases, where windows and sensors round the corner.
    """
    owner, before = sheet.owner, sheet.owner.copy()
    if dissolve:
        members = sheet.scratch[0]
        starts = list_members(owner, sheet.span, regions, members)
        _dissolve(owner, regions, starts, members, sheet.cells, sheet.span, sheet.waves)
    _grow(
        owner, regions, sheet.cells, sheet.grid.stride, sheet.scratch.reshape(-1), sheet.rims().size
    )
    move_sums(owner, before, sheet.cells, sheet.span, sheet.scratch, regions)


@kernel
def list_members(owner: NDArray, span: Span, regions: NDArray, members: NDArray) -> NDArray:
    """Sort cells by region into `members`. Returns where each region's cells start."""
    starts, ends = np.zeros(regions.shape[0] + 1, np.int64), np.zeros(regions.shape[0], np.int64)
    for region in range(1, regions.shape[0]):
        starts[region + 1], ends[region] = starts[region] + int(regions[region, N]), starts[region]
    current, place = 0, 0
    for i in range(span[1] - span[0]):
        cell = np.uint64(span[0]) + np.uint64(i)
        if owner[cell] != current:
            ends[current], current = place, owner[cell]
            place = ends[current]
        if current:
            members[np.uint64(place)] = cell
            place += 1
    return starts


@helper
def _cost(regions: NDArray, region: int, cells: NDArray, cell: np.uint64, warp: float) -> float:
    """A cell's squared distance from a surface, in units of the noise's variance."""
    on = inverse_depth_on(regions, region, cells[RAY_X, cell], cells[RAY_Y, cell])
    return ((cells[MEAN, cell] - on - warp) / cells[SIGMA, cell]) ** 2


@kernel
def _grow(
    owner: NDArray, regions: NDArray, cells: NDArray, stride: int, queue: NDArray, waiting: int
) -> None:
    done = 0
    while done < waiting:
        at = signed(queue[done])
        done += 1
        cell = np.uint64(at)

        own = signed(owner[cell])
        around = (
            np.uint64(at - 1),
            np.uint64(at + 1),
            np.uint64(at - stride),
            np.uint64(at + stride),
        )
        rival = False
        for other in around:
            rival |= (owner[other] != own) & (owner[other] != 0)
        if not rival or cells[MISFIT, cell] >= FIT_LIMIT:
            continue
        best, least = own, np.inf
        if own:
            least = (
                _STAY * _cost(regions, own, cells, cell, warp_at(regions, own, cells, cell)) - _HOLD
            )
            if least <= 0:
                continue
        for other in around:
            region = signed(owner[other])
            if region == 0 or region == own or region == best:
                continue
            cost = _cost(regions, region, cells, cell, warp_at(regions, region, cells, other))
            rough = cells[MISFIT, cell] / cells[SIGMA, cell] ** 2
            if cost < least and cost + rough < _GROW**2 * max(regions[region, SCATTER], 1.0):
                best, least = region, cost
        if best == own:
            continue
        owner[cell] = best
        for other in around:
            if owner[other] != best and waiting < queue.size:
                queue[waiting] = other
                waiting += 1


@kernel
def _dissolve(
    owner: NDArray,
    regions: NDArray,
    starts: NDArray,
    members: NDArray,
    cells: NDArray,
    span: Span,
    waves: Waves,
) -> None:
    _, _, stride, size = span
    around = np.empty(_MOST_NEIGHBOURS, np.int64)
    for region in range(1, regions.shape[0]):
        n = starts[region + 1] - starts[region]
        if n == 0 or n > _LARGEST_SLIVER:
            continue
        found = 0
        for i in range(starts[region], starts[region + 1]):
            for step in (-1, 1, -stride, stride, -2, 2, -2 * stride, 2 * stride):
                other = owner[np.uint64(members[i] + step)]
                if other != region and regions[np.uint64(other), N] >= n:
                    known = False
                    for k in range(found):
                        known |= around[k] == other
                    if not known and found < around.size:
                        around[found] = other
                        found += 1
        credit = (_BASE + _PRICE * n) * waviness(n * size * size * 1.0, waves)
        for i in range(starts[region], starts[region + 1]):
            cell, least = np.uint64(members[i]), _UNEXPLAINED
            for k in range(found):
                cost = _cost(regions, around[k], cells, cell, 0.0)
                least = min(least, cost / max(regions[around[k], SCATTER], 1.0))
            credit -= least - _cost(regions, region, cells, cell, 0.0)
        if credit > 0:
            for i in range(starts[region], starts[region + 1]):
                owner[members[i]] = 0
