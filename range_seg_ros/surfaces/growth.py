"""Cells move to the neighbouring surface that they lie on, and slivers between surfaces go."""

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, CellInts, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, preparer, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.forest import forest
from range_seg_ros.sensing.cells import FIT_LIMIT
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import waviness
from range_seg_ros.surfaces.members import Members, members_of
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, first_new, inverse_on, reassigned, size_of

_GROW = 2.5  # deviations from a surface within which a cell may join it
# A cell leaves its region for a cost under this share of the present one, less this many variances.
# Noise alone then moves no border.
_STAY = 0.5
_HOLD = 0.5
_FAR_LARGER = 8.0  # times the cells
_WARP = 2.0  # deviations of a region's scatter beyond the noise
# A region is a sliver if giving it up costs under so many variances, plus so many for each cell.
_BASE = 8.0
_PRICE = 1.4
_LARGEST_SLIVER = 150  # cells
_LARGEST_REMNANT = 6  # cells; a carried region that is any larger has stood the test before
_UNEXPLAINED = 100.0  # variances; the cost of a cell that no neighbour's surface comes near
_MOST_NEIGHBOURS = 16
_MOST_VISITS = 3  # for each cell, on average


@routine
def grow_regions(cell_map: CellMap, regions: Regions) -> Regions:
    """Give free cells to the best fitting neighbour, and move rim cells to a better one."""
    return _grown(cell_map, regions, regions.owner.copy())


@routine
def extend_owners(cell_map: CellMap, table: Records, owner: CellInts) -> None:
    """Fill in the free cells of a map that is being made, and leave the regions' fits alone."""
    _grow(cell_map, table, len(table), _queue(owner.size), owner)


@routine
def dissolve_slivers(cell_map: CellMap, regions: Regions) -> Regions:
    """Free the small regions that larger neighbours explain nearly as well, and grow into them.

    They lie along creases, where windows and sensors round the corner.
    """
    owner, around = regions.owner.copy(), np.empty(_MOST_NEIGHBOURS, np.int32)
    members = members_of(owner, forest(len(regions.table)), len(regions.table))
    _dissolve(cell_map, regions.table, members, around, owner)
    return _grown(cell_map, regions, owner)


@routine
def _grown(cell_map: CellMap, regions: Regions, owner: CellInts) -> Regions:
    """Growth starts from free cells, and from the rims of the regions that are not carried."""
    _grow(cell_map, regions.table, first_new(regions), _queue(owner.size), owner)
    return reassigned(cell_map, regions, owner, 0)


@preparer
def _queue(cells: int) -> tuple[Bytes, Ints]:
    return cleared_flags(cells), np.empty(_MOST_VISITS * cells, np.int32)


@helper
def _cost(region: Record, cell_map: CellMap, cell: int) -> float:
    """A cell's squared distance from a surface, in units of the noise's variance."""
    on = inverse_on(region, cell_map.grid.x[cell], cell_map.grid.y[cell])
    return ((cell_map.cells.mean[cell] - on) / cell_map.normals.sigma[cell]) ** 2


@helper
def _lead(region: Record, rival: Record) -> float:
    """A small region always fits its own cells better, so a far larger one is allowed its warp."""
    is_far_larger = size_of(region) > _FAR_LARGER * size_of(rival)
    return _WARP**2 * max(region.scatter - 1, 0.0) if is_far_larger else 0.0


@kernel
def _grow(
    cell_map: CellMap, table: Records, first: int, memory: tuple[Bytes, Ints], owner: CellInts
) -> None:
    (grid, cells, _, normals), (waits, queue) = cell_map, memory
    for cell in range(cells.first, cells.end):
        own, rival = owner[cell], False
        for other in (cell - 1, cell + 1, cell - grid.stride, cell + grid.stride):
            rival |= (owner[other] != own) & (owner[other] != 0)
        wanted = (own == 0) | (own >= np.int32(first))
        waits[cell] = rival & wanted & (cells.misfit[cell] < FIT_LIMIT)
    done, waiting = 0, list_flagged(waits, signed(0), queue, signed(0))
    while done < waiting:
        cell, done = signed(queue[done]), done + 1
        own, around = owner[cell], (cell - 1, cell + 1, cell - grid.stride, cell + grid.stride)
        waits[cell] = False
        best, least = own, _STAY * _cost(table[own], cell_map, cell) - _HOLD if own else np.inf
        rough = cells.misfit[cell] / normals.sigma[cell] ** 2
        for other in around:
            region = table[owner[other]]
            allowed = _GROW**2 * max(region.scatter, 1.0) - rough
            if owner[other] != 0 and owner[other] != own and owner[other] != best and allowed > 0:
                cost = _cost(region, cell_map, cell)
                lead = _lead(region, table[own]) - _lead(table[own], region) if own else 0.0
                if cost - lead < least and cost - max(lead, 0.0) / 2 < allowed:
                    best, least = owner[other], cost - lead
        if best == own:
            continue
        owner[cell] = best
        for other in around:
            wanted = (owner[other] != best) & (cells.misfit[other] < FIT_LIMIT)
            wanted &= (waits[other] == 0) & (waiting + 1 < queue.size)
            queue[waiting], waiting = other, waiting + wanted
            waits[other] |= wanted


@kernel
def _dissolve(
    cell_map: CellMap, table: Records, members: Members, around: Ints, owner: CellInts
) -> None:
    starts = members.starts
    for region in range(1, len(table)):
        n, sliver = members.cells[region], table[region]
        if n == 0 or n > _LARGEST_SLIVER or (sliver.carried and n > _LARGEST_REMNANT):
            continue
        found = _list_larger(cell_map.grid.stride, members, region, owner, around)
        credit = (_BASE + _PRICE * n) * waviness(cell_map.noise, n * CELL_PIXELS * 1.0)
        run, hopeless = members.first[region], -n * sliver.scatter
        while run and credit > hopeless:
            for cell in range(starts[run], starts[run + 1]):
                least = _UNEXPLAINED
                for k in range(found):
                    rival = table[around[k]]
                    cost = _cost(rival, cell_map, signed(cell))
                    least = min(least, cost / max(rival.scatter, 1.0))
                credit -= least - _cost(sliver, cell_map, signed(cell))
            run = members.following[run]
        run = members.first[region] if credit > 0 else np.int32(0)
        while run:
            for cell in range(starts[run], starts[run + 1]):
                owner[cell] = 0
            run = members.following[run]


@helper
def _list_larger(stride: int, members: Members, region: int, owner: CellInts, around: Ints) -> int:
    """List the regions within two cells that are at least as large as this one."""
    run, found, last = members.first[region], 0, 0
    while run:
        for cell in range(members.starts[run], members.starts[run + 1]):
            for step in (-1, -2, -stride, -2 * stride, 1, 2, stride, 2 * stride):
                other = owner[cell + step]
                larger = members.cells[other] >= members.cells[region]
                if larger & (other != region) & (other != last) & (other != 0):
                    known, last = found == around.size, other
                    for k in range(found):
                        known |= around[k] == other
                    if not known:
                        around[found], found = other, found + 1
        run = members.following[run]
    return found
