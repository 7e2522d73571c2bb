"""How regions merge. The rules that say which ones do are in coplanar.py and curved.py."""

import numpy as np

from range_seg_ros.kernels.arrays import CellInts, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.forest import forest, root
from range_seg_ros.kernels.records import add_record, clear_record, copied, zeroed
from range_seg_ros.surfaces.adjacency import Adjacency
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import REGION, Regions, refit, size_of

_NARROW = 24.0  # pixels


@routine
def unmerged(regions: Regions) -> tuple[Regions, Ints]:
    """A copy of the regions and a forest, on which a rule calls `absorb` for each pair."""
    return Regions(regions.owner, copied(regions.table)), forest(len(regions.table))


@routine
def compacted(regions: Regions, parent: Ints) -> tuple[Regions, Ints]:
    """The regions that are not empty, numbered from 1, and the number that each old one has now."""
    table, owner = zeroed(len(parent), REGION), np.empty(regions.owner.size, np.int32)
    numbers = np.zeros(len(parent), np.int32)
    count = _compact(regions, parent, numbers, table, owner)
    return Regions(owner, table[:count]), numbers


@helper
def by_size(table: Records, parent: Ints, adjacency: Adjacency, pair: int) -> tuple[int, int]:
    """The regions that a pair stands for by now, the larger first."""
    a = root(parent, signed(adjacency.pairs.first[pair]))
    b = root(parent, signed(adjacency.pairs.second[pair]))
    return (a, b) if size_of(table[a]) >= size_of(table[b]) else (b, a)


@helper
def may_merge(cell_map: CellMap, adjacency: Adjacency, pair: int, small: Record) -> bool:
    """Only a narrow region goes on across missing depth. Wide ones may be things in a row."""
    return adjacency.seam[pair] > 0 or is_narrow(cell_map, small, _NARROW)


@helper
def is_narrow(cell_map: CellMap, region: Record, pixels: float) -> bool:
    m = region.sums.moments
    xx, xy, yy = m.xx - m.x * m.x / m.n, m.xy - m.x * m.y / m.n, m.yy - m.y * m.y / m.n
    across = (xx + yy - np.sqrt((xx - yy) ** 2 + 4 * xy * xy)) / (2 * m.n)  # the least variance
    return 12 * across < (pixels * cell_map.grid.pitch) ** 2


@helper
def absorb(table: Records, parent: Ints, large: int, small: int) -> None:
    """Merge one region into another."""
    add_record(table[large].sums, table[small].sums, 1.0)
    clear_record(table[small].sums)
    table[large].thin &= table[small].thin
    parent[small] = large
    refit(table[large])


@kernel
def _compact(regions: Regions, parent: Ints, numbers: Ints, table: Records, owner: CellInts) -> int:
    count = 1
    for region in range(1, parent.size):
        if size_of(regions.table[region]) > 0:
            table[count], numbers[region] = regions.table[region], count
            count += 1
    for region in range(parent.size):
        numbers[region] = numbers[root(parent, region)]
    for cell in range(owner.size):
        owner[cell] = numbers[regions.owner[cell]]
    return count
