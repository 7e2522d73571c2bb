"""A class for each pixel at which a surface ends."""

from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.holes import widest_shadow
from range_seg_ros.boundaries.neighbours import AXES, DX, DY, at
from range_seg_ros.kernels.arrays import Bytes, Doubles, Ints
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.scene.creases import mark_creases
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.tracking.surfaces import FoundSurfaces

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
    observation: Observation,
    labels: NDArray[np.uint16],
    boundaries: NDArray[np.uint8],
    found: FoundSurfaces,
    min_step: float,
) -> NDArray[np.uint8]:
    """An image of `Edge` values."""
    edges = np.empty(labels.shape, np.uint8)
    inverse, marked = observation.inverse, np.empty(labels.size, np.int32)
    count = _mark_missing(inverse, boundaries, cleared_flags(labels.shape[1]), marked, edges)
    occlusions, memory = boundaries.copy(), (np.empty(AXES, np.int32), np.empty(AXES))
    _mark_occlusions(
        inverse, (observation.camera.fx, min_step), marked[:count], memory, edges, occlusions
    )
    mark_creases(labels, found, occlusions, (Edge.CONVEX.value, Edge.CONCAVE.value), edges)
    return edges


@kernel
def _mark_missing(
    inverse: NDArray[np.float32],
    boundaries: NDArray[np.uint8],
    flags: Bytes,
    marked: Ints,
    edges: NDArray[np.uint8],
) -> int:
    """Fill `edges` with MISSING and NONE. On the way, list and count the boundary pixels."""
    height, width = inverse.shape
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
        count = list_flagged(flags, y * width, marked, count)
    return count


@kernel
def _mark_occlusions(
    inverse: NDArray[np.float32],
    scales: tuple[float, float],
    marked: Ints,
    memory: tuple[Ints, Doubles],
    edges: NDArray[np.uint8],
    occlusions: NDArray[np.uint8],
) -> None:
    """Mark the listed boundary pixels and those behind them, in `edges` and in a mask."""
    (focal, min_step), (spans, steps) = scales, memory
    for place in marked:
        y, x = divmod(place, inverse.shape[1])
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
