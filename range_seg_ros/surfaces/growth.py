"""Cells move to the neighbouring surface that they lie on, and slivers between surfaces go."""

import numpy as np

from range_seg_ros.kernels.arrays import CellInts, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.sensing.cells import FIT_LIMIT
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import waviness
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import (
    Members,
    Regions,
    inverse_on,
    members_of,
    reassigned,
    rim_cells,
    size_of,
    warp_at,
)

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
_MOST_VISITS = 3  # for each cell, on average


def grow_regions(cell_map: CellMap, regions: Regions) -> Regions:
    """Give free cells to the best fitting neighbour, and move rim cells to a better one."""
    return _grown(cell_map, regions, regions.owner.copy())


def dissolve_slivers(cell_map: CellMap, regions: Regions) -> Regions:
    """Free the small regions that larger neighbours explain nearly as well, and grow into them.

    They lie along creases, where windows and sensors round the corner.
    """
    owner, around = regions.owner.copy(), np.empty(_MOST_NEIGHBOURS, np.int32)
    _dissolve(cell_map, regions.table, members_of(regions), around, owner)
    return _grown(cell_map, regions, owner)


def _grown(cell_map: CellMap, regions: Regions, owner: CellInts) -> Regions:
    rims, queue = rim_cells(cell_map, owner), np.empty(_MOST_VISITS * owner.size, np.int32)
    queue[: rims.size] = rims
    _grow(cell_map, regions.table, queue, rims.size, owner)
    return reassigned(cell_map, regions, owner)


@helper
def _cost(region: Record, cell_map: CellMap, cell: int, warp: float) -> float:
    """A cell's squared distance from a surface, in units of the noise's variance."""
    on = inverse_on(region, cell_map.grid.x[cell], cell_map.grid.y[cell])
    return ((cell_map.cells.mean[cell] - on - warp) / cell_map.normals.sigma[cell]) ** 2


@kernel
def _grow(cell_map: CellMap, table: Records, queue: Ints, waiting: int, owner: CellInts) -> None:
    grid, cells, _, normals = cell_map
    done = 0
    while done < waiting:
        cell, done = signed(queue[done]), done + 1
        own, around = owner[cell], (cell - 1, cell + 1, cell - grid.stride, cell + grid.stride)
        rival = False
        for other in around:
            rival |= (owner[other] != own) & (owner[other] != 0)
        if not rival or cells.misfit[cell] >= FIT_LIMIT:
            continue
        best, least = own, np.inf
        if own:
            cost = _cost(table[own], cell_map, cell, warp_at(table[own], cell_map, cell))
            least = _STAY * cost - _HOLD
            if least <= 0:
                continue
        rough = cells.misfit[cell] / normals.sigma[cell] ** 2
        for other in around:
            region = table[owner[other]]
            allowed = _GROW**2 * max(region.scatter, 1.0) - rough
            if owner[other] != 0 and owner[other] != own and owner[other] != best and allowed > 0:
                cost = _cost(region, cell_map, cell, warp_at(region, cell_map, other))
                if cost < min(least, allowed):
                    best, least = owner[other], cost
        if best == own:
            continue
        owner[cell] = best
        for other in around:
            if owner[other] != best and waiting < queue.size:
                queue[waiting], waiting = other, waiting + 1


@kernel
def _dissolve(
    cell_map: CellMap, table: Records, members: Members, around: Ints, owner: CellInts
) -> None:
    stride = cell_map.grid.stride
    for region in range(1, len(table)):
        start, end = members.starts[region], members.starts[region + 1]
        n, found = end - start, 0
        if n == 0 or n > _LARGEST_SLIVER:
            continue
        for i in range(start, end):
            for step in (-1, 1, -stride, stride, -2, 2, -2 * stride, 2 * stride):
                other = owner[members.cells[i] + step]
                if other != region and size_of(table[other]) >= n:
                    known = False
                    for k in range(found):
                        known |= around[k] == other
                    if not known and found < around.size:
                        around[found], found = other, found + 1
        credit = (_BASE + _PRICE * n) * waviness(cell_map.noise, n * CELL_PIXELS * 1.0)
        for i in range(start, end):
            cell, least = signed(members.cells[i]), _UNEXPLAINED
            for k in range(found):
                rival = table[around[k]]
                least = min(least, _cost(rival, cell_map, cell, 0.0) / max(rival.scatter, 1.0))
            credit -= least - _cost(table[region], cell_map, cell, 0.0)
        for i in range(start, end if credit > 0 else start):
            owner[members.cells[i]] = 0
