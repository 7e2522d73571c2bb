"""A class for each pixel at which a surface ends."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.holes import widest_shadow
from range_seg_ros.boundaries.neighbours import AXES, DX, DY, at
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.flags import list_flagged, row_of_flags
from range_seg_ros.frame import Frame
from range_seg_ros.scene.creases import find_creases

_LEAST_SHARE = 0.5  # of a boundary pixel's largest step; a smaller one stays on its own surface


class Edge(IntEnum):
    """The values of `Result.edges`. Where several apply, the first of these wins."""

    NONE = 0
    OCCLUDING = 1  # the nearer side of a depth step: exactly `Result.boundaries`
    OCCLUDED = 2  # its farther side, beyond the shadow if there is one
    CONVEX = 3  # two surfaces meet in a ridge
    CONCAVE = 4  # two surfaces meet in a valley
    MISSING = 5  # a measured pixel beside one without depth


_OCCLUDING, _OCCLUDED, _MISSING = (
    np.uint8(Edge[name]) for name in ("OCCLUDING", "OCCLUDED", "MISSING")
)


def classify_edges(
    frame: Frame,
    labels: NDArray[np.uint16],
    boundaries: NDArray[np.uint8],
    normals: NDArray[np.float32],
    min_step: float,
) -> NDArray[np.uint8]:
    """An image of `Edge` values."""
    edges = np.empty(labels.shape, np.uint8)
    rows, columns = np.empty((2, labels.size), np.int32)
    count = _mark_missing(frame.inverse, boundaries, edges, rows, columns)
    occlusions = boundaries.copy()
    _mark_occlusions(
        frame.inverse, frame.camera.fx, min_step, rows[:count], columns[:count], edges, occlusions
    )
    pixels, convex = find_creases(frame, labels, normals, occlusions, rows, columns)
    edges.ravel()[pixels] = np.where(convex, np.uint8(Edge.CONVEX), np.uint8(Edge.CONCAVE))
    return edges


@kernel
def _mark_missing(
    inverse: NDArray[np.float32],
    boundaries: NDArray[np.uint8],
    edges: NDArray[np.uint8],
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
) -> int:
    """Fill `edges` with MISSING and NONE. On the way, list and count the boundary pixels."""
    height, width = inverse.shape
    flags, words = row_of_flags(width)
    count = 0
    for y in range(height):
        above, own, below = inverse[max(y - 1, 0)], inverse[y], inverse[min(y + 1, height - 1)]
        for x in range(width - 2):
            rim = (own[x] == 0) | (own[x + 2] == 0) | (above[x + 1] == 0) | (below[x + 1] == 0)
            edges[y, x + 1] = _MISSING if rim & (own[x + 1] > 0) else 0
        for x, inner in ((0, min(1, width - 1)), (width - 1, max(width - 2, 0))):
            edges[y, x] = _MISSING if own[x] > 0 == min(own[inner], above[x], below[x]) else 0
        for x in range(width):
            flags[x] = boundaries[y, x] & 1
        count = list_flagged(words, y, rows, columns, count)
    return count


@kernel
def _mark_occlusions(
    inverse: NDArray[np.float32],
    focal: float,
    min_step: float,
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    edges: NDArray[np.uint8],
    occlusions: NDArray[np.uint8],
) -> None:
    """Mark the listed boundary pixels and those behind them, in `edges` and in a mask."""
    spans, steps = np.zeros(AXES, np.int64), np.zeros(AXES)
    for i in range(len(rows)):
        y, x = rows[i], columns[i]
        edges[y, x] = _OCCLUDING
        least = min_step * inverse[y, x]
        for d in range(AXES):
            spans[d], steps[d] = _step_ahead(inverse, y, x, DY[d], DX[d], focal)
            least = max(least, _LEAST_SHARE * steps[d])
        for d in range(AXES):
            row, column = y + spans[d] * DY[d], x + spans[d] * DX[d]
            if steps[d] > least and not occlusions[row, column]:
                edges[row, column] = occlusions[row, column] = _OCCLUDED


@helper
def _step_ahead(
    inverse: NDArray[np.float32], y: int, x: int, dy: int, dx: int, focal: float
) -> tuple[int, float]:
    """How far off the next measured pixel is, and how much deeper; 0 if no shadow is that wide."""
    own = at(inverse, y, x)
    for span in range(1, int(min(widest_shadow(own, focal), max(inverse.shape))) + 1):
        other = at(inverse, y + span * dy, x + span * dx)
        if other > 0:
            return span, own - other if span <= widest_shadow(own - other, focal) else 0.0
    return 0, 0.0
