"""Where each cell of a frame was in the last one."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import CellBytes, CellFloats, CellInts, Transform
from range_seg_ros.kernels.compiled import kernel, single
from range_seg_ros.kernels.vectors import dot
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.tracking.motion import cell_seen_at, fit_motion

_SAME_PLACE = 0.025  # share of the depth by which a thing may move along the ray in one frame
_UNMOVED = 0.004  # the same, within which it is taken not to have moved
_NOISE = 3.0  # deviations on top of either
_RELATED = 0.25  # share of the cells that must be unmoved for two frames to show one scene


class Recall(NamedTuple):
    motion: Transform  # from the last frame to this one
    source: CellInts  # the last frame's cell that showed about the same point, or 0
    unmoved: CellBytes  # whether it showed just the same


def recall(cell_map: CellMap, before: CellMap | None, guess: Transform) -> Recall:
    """`guess` is the motion from this frame to the last, as far as poses tell."""
    size = cell_map.grid.x.size
    source, unmoved = np.zeros(size, np.int32), np.zeros(size, np.uint8)
    motion = guess
    if before is not None:
        motion = fit_motion(cell_map, before.normals, guess)
        if not _trace(cell_map, before.cells.mean, motion.astype(np.float32), source, unmoved):
            motion, unmoved = guess, np.zeros(size, np.uint8)
    return Recall(inverted(motion), source, unmoved)


def inverted(transform: Transform) -> Transform:
    inverse = np.empty((4, 4))
    _invert(transform, inverse)
    return inverse


@kernel
def _invert(transform: Transform, inverse: Transform) -> None:
    for i in range(3):
        axis = transform[0, i], transform[1, i], transform[2, i]
        inverse[i, 0], inverse[i, 1], inverse[i, 2] = axis
        inverse[i, 3] = -dot(axis, (transform[0, 3], transform[1, 3], transform[2, 3]))
        inverse[3, i], inverse[3, 3] = 0, 1


@kernel
def _trace(
    cell_map: CellMap,
    before: CellFloats,
    motion: NDArray[np.float32],
    source: CellInts,
    unmoved: CellBytes,
) -> bool:
    """Says whether the two frames show one scene."""
    grid, cells, _, normals = cell_map
    m, measured, same = motion, np.int32(0), np.int32(0)
    for start in range(cells.first, cells.end, grid.stride):
        for column in range(grid.columns):
            cell = start + column
            x, y, w = grid.x[cell], grid.y[cell], cells.mean[cell]
            # The point times its inverse depth, which also serves where there is none.
            scale = single(1) / (m[2, 0] * x + m[2, 1] * y + m[2, 2] + m[2, 3] * w)
            old_x = (m[0, 0] * x + m[0, 1] * y + m[0, 2] + m[0, 3] * w) * scale
            old_y = (m[1, 0] * x + m[1, 1] * y + m[1, 2] + m[1, 3] * w) * scale
            other = cell_seen_at(grid, cell, single(np.int32(column)), old_x, old_y)
            both = (w > 0) & (before[other] > 0) & (scale > 0)
            # The two cells' centres lie up to two pixels apart.
            slack = single(2) * (abs(normals.slope_u[cell]) + abs(normals.slope_v[cell]))
            off = abs(w * scale - before[other]) - single(_NOISE) * normals.sigma[cell] - slack
            still = both & (off < single(_UNMOVED) * w)
            source[cell], unmoved[cell] = (
                other if both & (off < single(_SAME_PLACE) * w) else 0,
                still,
            )
            measured, same = np.int32(measured + (w > 0)), np.int32(same + still)
    return bool(same > _RELATED * measured)
