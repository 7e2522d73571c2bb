"""The borders of labelled regions, as simplified loops of pixel corners."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import allocating_helper, allocating_kernel, signed

_TOLERANCE = 2.0  # pixels by which a polygon may cut a border; sensors fray edges by about this
SMALLEST_HOLE = 64  # pixels; smaller ones are dropouts, not things
_LONG_SPAN = 512  # corners; cutting one tooth at a time off a longer comb takes quadratic time
_CHUNK = 32  # pixels compared at once in search of a border


@allocating_kernel
def trace_borders(labels: NDArray, wanted: NDArray) -> tuple[NDArray, NDArray]:
    """The loops round each label for which `wanted[label]` is set.

    Gives the corners (x, y; pixel 0, 0 spans 0 to 1), and for each loop its label, its area and
    its first and last-plus-one corner. Outer loops run anticlockwise; holes have negative areas.
    """
    height, width = labels.shape
    traced = np.zeros((height, width), np.uint8)  # of each pixel's left side
    corners = np.empty((4 * labels.size, 2), np.int32)  # takes memory only as it is used
    loops = np.empty((labels.size, 4), np.int32)
    count = 0
    used = signed(0)
    for y in range(height):
        row = labels[y]
        for start in range(0, width, _CHUNK):
            if 0 < start <= width - _CHUNK:
                changes = np.uint16(0)
                for k in range(_CHUNK):
                    changes |= row[np.uint64(start + k)] ^ row[np.uint64(start + k - 1)]
                if not changes:
                    continue
            for x in range(start, min(start + _CHUNK, width)):
                if (x == 0 or row[x] != row[x - 1]) and wanted[row[x]] and not traced[y, x]:
                    end, area = _walk(labels, traced, x, y, corners, used)
                    if area > 0 or area <= -SMALLEST_HOLE:
                        end = _simplify(corners, used, end)
                        loops[count, 0], loops[count, 1] = row[x], area
                        loops[count, 2], loops[count, 3] = used, end
                        count, used = count + 1, end
    return corners[:used], loops[:count]


@allocating_helper
def _walk(
    labels: NDArray, traced: NDArray, x0: int, y0: int, corners: NDArray, end: int
) -> tuple[int, int]:
    """Go round with the region on the left, noting each turn. Diagonal pixels are connected."""
    label = labels[y0, x0]
    x, y, dx, dy, area = x0, y0, 0, 1, 0
    while True:
        if dy == 1:
            traced[y, x] = 1
        area -= x * dy
        x, y = x + dx, y + dy
        right = _label_at(labels, x + (dx - dy - 1) // 2, y + (dy + dx - 1) // 2) == label
        if right or _label_at(labels, x + (dx + dy - 1) // 2, y + (dy - dx - 1) // 2) != label:
            dx, dy = (-dy, dx) if right else (dy, -dx)
            corners[end, 0], corners[end, 1] = x, y
            end += 1
        if x == x0 and y == y0 and dy == 1:
            return end, area


@allocating_helper
def _label_at(labels: NDArray, x: int, y: int) -> int:
    return labels[y, x] if 0 <= x < labels.shape[1] and 0 <= y < labels.shape[0] else 0


@allocating_helper
def _simplify(corners: NDArray, start: int, end: int) -> int:
    """Douglas and Peucker's method on a closed loop, in place. Gives the loop's new end."""
    ahead = np.empty(end - start + 1, np.int64)  # corners to keep that are yet to be reached
    ahead[0], waiting = end, 1
    here, kept = start, start
    while waiting:
        target = ahead[waiting - 1]
        x, y = corners[here, 0], corners[here, 1]
        goal = target if target < end else start
        dx, dy = np.float32(corners[goal, 0] - x), np.float32(corners[goal, 1] - y)
        scale = np.float32(1) / max(dx * dx + dy * dy, np.float32(1))
        farthest, distance = here, np.float32(0)
        for k in range(here + 1, target):
            u, v = np.float32(corners[k, 0] - x), np.float32(corners[k, 1] - y)
            along = min(max((u * dx + v * dy) * scale, np.float32(0)), np.float32(1))
            square = (u - along * dx) ** 2 + (v - along * dy) ** 2
            if square > distance:
                farthest, distance = k, square
        is_half = kept - start + waiting < 4  # even a thin strip keeps four corners
        if distance > _TOLERANCE**2 or (is_half and distance > 0):
            span = target - here
            if span > _LONG_SPAN and min(farthest - here, target - farthest) < span // 32:
                farthest = here + span // 2
            ahead[waiting] = farthest
            waiting += 1
        else:
            corners[kept, 0], corners[kept, 1] = x, y
            here, kept, waiting = target, kept + 1, waiting - 1
    return kept
