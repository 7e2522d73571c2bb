"""Where two surfaces meet without a step, and whether in a ridge or a valley."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.neighbours import at
from range_seg_ros.compiled import kernel, signed
from range_seg_ros.flags import list_flagged, row_of_flags
from range_seg_ros.frame import Frame
from range_seg_ros.scene.pairs import empty_pair_table, pair_index

_CLEARANCE = 3  # pixels from an occlusion; on a blurred step, labels part that far from it
_PARALLEL = np.cos(np.radians(8))  # normals closer than this make no crease
_STEEPEST = 10.0  # the slope of a face seen at 84 degrees: no grazing pixel outvotes the rest


def find_creases(
    frame: Frame,
    labels: NDArray[np.uint16],
    normals: NDArray[np.float32],
    occlusions: NDArray[np.uint8],
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The flat indices of crease pixels, and which are convex. `rows` and `columns` are scratch."""
    count = _list_borders(labels, rows, columns)
    return _classify(*frame.rays, labels, normals, occlusions, rows[:count], columns[:count])


@kernel
def _list_borders(
    labels: NDArray[np.uint16], rows: NDArray[np.int32], columns: NDArray[np.int32]
) -> int:
    """List the labelled pixels with another label to their right or below."""
    height, width = labels.shape
    flags, words = row_of_flags(width)
    count = 0
    for y in range(height - 1):
        for x in range(width - 1):
            own, right, below = labels[y, x], labels[y, x + 1], labels[y + 1, x]
            flags[x] = (own > 0) & (((right != own) & (right > 0)) | ((below != own) & (below > 0)))
        count = list_flagged(words, y, rows, columns, count)
    return count


@kernel
def _classify(
    ray_x: NDArray[np.float32],
    ray_y: NDArray[np.float32],
    labels: NDArray[np.uint16],
    normals: NDArray[np.float32],
    occlusions: NDArray[np.uint8],
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """Cross the border at each listed pixel, and see how the slope changes there."""
    pixels, owners = np.zeros(2 * len(rows), np.int64), np.zeros(2 * len(rows), np.int64)
    slots, pairs = empty_pair_table(len(rows))
    bends = np.zeros(len(pairs))
    count = 0
    for i in range(len(rows)):
        y, x = rows[i], columns[i]
        for dy in range(2):
            dx = 1 - dy
            own = signed(labels[y, x])
            other = signed(labels[y + dy, x + dx])
            if other == own or other == 0:
                continue
            near_step = False
            for k in range(1 - _CLEARANCE, _CLEARANCE + 1):
                near_step |= at(occlusions, y + k * dy, x + k * dx) > 0
            if near_step:
                continue
            ax, ay, az = normals[y, x, 0], normals[y, x, 1], normals[y, x, 2]
            v, u = y + dy, x + dx
            bx, by, bz = normals[v, u, 0], normals[v, u, 1], normals[v, u, 2]
            if not ax * bx + ay * by + az * bz < _PARALLEL:
                continue
            # Along the crossing, a surface's inverse depth rises as its normal over normal . ray.
            before = (ay if dy else ax) / (ax * ray_x[y, x] + ay * ray_y[y, x] + az)
            after = (by if dy else bx) / (bx * ray_x[v, u] + by * ray_y[v, u] + bz)
            pixels[count] = y * labels.shape[1] + x
            owners[count] = pair_index(slots, pairs, min(own, other), max(own, other))
            bends[owners[count]] += min(max(after - before, -_STEEPEST), _STEEPEST)
            count += 1
    # One class per pair of surfaces: in the sum, the zigzags of a ragged border cancel.
    convex = np.zeros(count, np.bool_)
    for i in range(count):
        convex[i] = bends[owners[i]] < 0
    return pixels[:count], convex
