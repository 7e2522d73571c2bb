"""A class for each pixel at which a surface ends."""

from enum import IntEnum

import numpy as np

from range_seg_ros.boundaries.gaps import Scales
from range_seg_ros.boundaries.holes import widest_shadow
from range_seg_ros.boundaries.neighbours import at
from range_seg_ros.kernels.arrays import (
    ByteImage,
    Bytes,
    FloatImage,
    Ids,
    Ints,
    LabelImage,
    Records,
)
from range_seg_ros.kernels.compiled import (
    Scalar,
    helper,
    kernel,
    routine,
    signed,
    single,
    subroutine,
)
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.scene.creases import Classes, mark_creases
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
_CLASSES = Classes(Edge.OCCLUDED.value, Edge.CONVEX.value, Edge.CONCAVE.value)


def classify_edges(
    observation: Observation,
    labels: LabelImage,
    boundaries: ByteImage,
    found: FoundSurfaces,
    min_step: float,
) -> ByteImage:
    """An image of `Edge` values."""
    seams, scales = found.partition.graph.edges, Scales(float(min_step), observation.camera.fx)
    return _classify(observation.inverse, labels, boundaries, (seams, found.ids), scales)


@routine
def _classify(
    inverse: FloatImage,
    labels: LabelImage,
    boundaries: ByteImage,
    graph: tuple[Records, Ids],
    scales: Scales,
) -> ByteImage:
    edges, width = np.empty(labels.shape, np.uint8), labels.shape[1]
    _mark_rims(inverse, boundaries, edges)
    memory = cleared_flags(width), np.empty(width, np.int32)
    _mark_occluded(inverse, scales.focal, scales.min_step, memory, edges)
    mark_creases(labels, graph[0], graph[1], _CLASSES, edges)
    return edges


@kernel
def _mark_rims(inverse: FloatImage, boundaries: ByteImage, edges: ByteImage) -> None:
    """Fill `edges` with OCCLUDING, MISSING and NONE."""
    height, width = inverse.shape
    for y in range(height):
        above, own, below = inverse[max(y - 1, 0)], inverse[y], inverse[min(y + 1, height - 1)]
        for x in range(width - 2):
            least = min(min(own[x], own[x + 2]), min(above[x + 1], below[x + 1]))
            edges[y, x + 1] = _rim_class(own[x + 1], least, boundaries[y, x + 1])
        for x, inner in ((0, min(1, width - 1)), (width - 1, max(width - 2, 0))):
            edges[y, x] = _rim_class(own[x], min(own[inner], above[x], below[x]), boundaries[y, x])


@helper
def _rim_class(own: Scalar, least_neighbour: Scalar, boundary: Scalar) -> Scalar:
    missing = _MISSING if (own > 0) & (least_neighbour == 0) else np.uint8(0)
    return _OCCLUDING if boundary else missing


@kernel
def _mark_occluded(
    inverse: FloatImage, focal: float, min_step: float, memory: tuple[Bytes, Ints], edges: ByteImage
) -> None:
    (height, width), (flags, columns) = inverse.shape, memory
    for y in range(height):
        for x in range(width):
            flags[x] = edges[y, x] == _OCCLUDING
        for i in range(list_flagged(flags, signed(0), columns, signed(0))):
            x = signed(columns[i])
            left, right = _ahead(inverse, y, x, 0, -1, focal), _ahead(inverse, y, x, 0, 1, focal)
            up, down = _ahead(inverse, y, x, -1, 0, focal), _ahead(inverse, y, x, 1, 0, focal)
            largest = max(left[0], right[0], up[0], down[0])
            least = max(single(min_step) * inverse[y, x], single(_LEAST_SHARE) * largest)
            for step, row, column in (left, right, up, down):
                marks = (step > least) & (edges[row, column] != _OCCLUDING)
                edges[row, column] = _OCCLUDED if marks else edges[row, column]


@helper
def _ahead(
    inverse: FloatImage, y: int, x: int, dy: int, dx: int, focal: float
) -> tuple[Scalar, int, int]:
    """How much deeper the next measured pixel is, and its row and column."""
    other = at(inverse, y + dy, x + dx)
    if other > 0:
        return inverse[y, x] - other, y + dy, x + dx
    return _beyond_shadow(inverse, y, x, signed(dy), signed(dx), focal)


@subroutine
def _beyond_shadow(
    inverse: FloatImage, y: int, x: int, dy: int, dx: int, focal: float
) -> tuple[Scalar, int, int]:
    """The same across a hole. The step is 0 if no shadow is that wide."""
    own, (height, width) = inverse[y, x], inverse.shape
    room = (height - 1 - y if dy > 0 else y) if dy else (width - 1 - x if dx > 0 else x)
    for span in range(2, min(int(widest_shadow(own, focal)), room) + 1):
        row, column = y + span * dy, x + span * dx
        if inverse[row, column] > 0:
            step = own - inverse[row, column]
            return step if span <= widest_shadow(step, focal) else single(0), row, column
    return single(0), y, x
