"""In a stream, cells that have not moved start in the regions that they had in the last frame."""

import numpy as np

from range_seg_ros.kernels.arrays import CellBytes, CellInts
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.surfaces.curved import refit_curved
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, no_regions, reassigned

_LEAST_UNMOVED = 0.9  # share of the cells with a normal; with fewer, a frame starts afresh


def carried_regions(
    cell_map: CellMap, last: Regions, source: CellInts, unmoved: CellBytes
) -> Regions | None:
    """The last frame's regions, fitted to this frame's unmoved cells, or None to start afresh.

    `source` is each cell's place in the last frame.
    """
    owner = np.zeros_like(last.owner)
    if _carry(cell_map, last.owner, source, unmoved, owner) < _LEAST_UNMOVED:
        return None
    empty = no_regions(cell_map, len(last.table))
    empty.table["curved"], empty.table["carried"][1:] = last.table["curved"], True
    regions = reassigned(cell_map, empty, owner)
    refit_curved(cell_map, regions)
    return regions


@kernel
def _carry(
    cell_map: CellMap, before: CellInts, source: CellInts, unmoved: CellBytes, owner: CellInts
) -> float:
    """Returns the share of the cells with a normal that have not moved."""
    _, cells, _, normals = cell_map
    kept = total = np.int32(0)
    for cell in range(cells.first, cells.end):
        is_kept = (unmoved[cell] > 0) & (normals.level[cell] > 0)
        owner[cell] = before[source[cell]] * is_kept
        kept, total = np.int32(kept + is_kept), np.int32(total + (normals.level[cell] > 0))
    return int(kept) / max(int(total), 1)
