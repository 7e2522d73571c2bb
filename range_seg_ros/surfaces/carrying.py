"""In a stream, cells that have not moved start in the regions that they had in an earlier frame."""

import numpy as np

from range_seg_ros.kernels.arrays import CellBytes, CellInts
from range_seg_ros.kernels.compiled import kernel, routine
from range_seg_ros.surfaces.curved import refit_curved
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, no_regions, reassigned


@routine
def carried_regions(
    cell_map: CellMap, last: Regions, place: CellInts, unmoved: CellBytes
) -> Regions:
    """An earlier frame's regions, fitted to this frame's unmoved cells.

    `place` is each cell's place in that frame.
    """
    empty, owner = no_regions(place.size, len(last.table)), np.zeros(place.size, np.int32)
    _carry(cell_map.normals.level, last, (place, unmoved), Regions(owner, empty.table))
    regions = reassigned(cell_map, empty, owner, 0)
    refit_curved(cell_map, regions)
    return regions


@kernel
def _carry(
    level: CellBytes, last: Regions, recalled: tuple[CellInts, CellBytes], regions: Regions
) -> None:
    place, unmoved = recalled
    for cell in range(place.size):
        regions.owner[cell] = last.owner[place[cell]] * ((unmoved[cell] > 0) & (level[cell] > 0))
    for i in range(1, len(last.table)):
        regions.table[i].curved, regions.table[i].carried = last.table[i].curved, True
