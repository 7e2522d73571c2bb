"""Where each cell of a frame was in an earlier one."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import CellBytes, CellFloats, CellInts, Transform
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single
from range_seg_ros.kernels.rigid import inverted
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.tracking.motion import cell_seen_at, fit_motion

_SAME_PLACE = 0.025  # share of the depth by which a thing may move along the ray in one frame
_UNMOVED = 0.004  # the same, within which it is taken not to have moved
_NOISE = 3.0  # deviations on top of either
_RELATED = 0.25  # share of the cells that must be unmoved for two frames to show one scene


class Recall(NamedTuple):
    motion: Transform  # from the earlier frame to this one
    back: Transform  # the reverse
    is_related: bool  # whether the two show one scene
    unmoved_share: float  # of the cells with a normal, where both frames have depth
    place: CellInts  # the earlier frame's cell in which each point would lie, or 0
    source: CellInts  # the same, if that cell showed about this point
    unmoved: CellBytes  # whether it showed just the same


def unrecalled(cell_map: CellMap, guess: Transform) -> Recall:
    """For a frame that has none before it of its size."""
    size = cell_map.grid.x.size
    nowhere = np.zeros(size, np.int32)
    return Recall(inverted(guess), guess, False, 0.0, nowhere, nowhere, np.zeros(size, np.uint8))


@routine
def recall(cell_map: CellMap, before: CellMap, guess: Transform, start: Transform) -> Recall:
    """`guess` is the motion from this frame to the earlier one, as far as it is known.

    The search for a better one begins at `start`.
    """
    size = cell_map.grid.x.size
    places, unmoved = np.zeros((2, size), np.int32), np.zeros(size, np.uint8)
    back = fit_motion(cell_map, before.normals, guess, start)
    is_related, share = _trace(cell_map, before.cells.mean, back, places, unmoved)
    if not is_related:
        back, unmoved = guess, np.zeros(size, np.uint8)
    return Recall(inverted(back), back, is_related, share, places[0], places[1], unmoved)


@kernel
def _trace(
    cell_map: CellMap,
    before: CellFloats,
    motion: Transform,
    places: Annotated[NDArray[np.int32], "2, cells"],
    unmoved: CellBytes,
) -> tuple[bool, float]:
    """Says whether the two frames show one scene, and gives the unmoved share."""
    grid, cells, _, normals = cell_map
    measured = same = compared = kept = np.int32(0)
    for start in range(cells.first, cells.end, grid.stride):
        for column in range(grid.columns):
            cell = start + column
            x, y, w = grid.x[cell], grid.y[cell], cells.mean[cell]
            # The point times its inverse depth, which also serves where there is none.
            scale = single(1) / _moved_row(motion, 2, x, y, w)
            old_x = _moved_row(motion, 0, x, y, w) * scale
            old_y = _moved_row(motion, 1, x, y, w) * scale
            other = cell_seen_at(grid, cell, single(np.int32(column)), old_x, old_y)
            both = (w > 0) & (before[other] > 0) & (scale > 0)
            # The two cells' centres lie up to two pixels apart.
            slack = single(2) * (abs(normals.slope_u[cell]) + abs(normals.slope_v[cell]))
            off = abs(w * scale - before[other]) - single(_NOISE) * normals.sigma[cell] - slack
            still = both & (off < single(_UNMOVED) * w)
            places[0, cell], unmoved[cell] = other, still
            places[1, cell] = other if both & (off < single(_SAME_PLACE) * w) else 0
            measured, same = np.int32(measured + (w > 0)), np.int32(same + still)
            counts = both & (normals.level[cell] > 0)
            compared, kept = np.int32(compared + counts), np.int32(kept + (counts & still))
    return bool(same > _RELATED * measured), int(kept) / max(int(compared), 1)


@helper
def _moved_row(m: Transform, i: int, x: Scalar, y: Scalar, w: Scalar) -> Scalar:
    return single(m[i, 0]) * x + single(m[i, 1]) * y + single(m[i, 2]) + single(m[i, 3]) * w
