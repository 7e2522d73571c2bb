"""Boundaries that were found on a reduced image, one pixel thick on the caller's."""

import numpy as np

from range_seg_ros.boundaries.neighbours import AXES, DX, DY, at
from range_seg_ros.kernels.arrays import ByteImage, FloatImage, Ints
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.sensing.resolution import Reduction

_LEAST_SHARE = 0.5  # of a block's largest step; a smaller one stays on its own surface


def enlarged_boundaries(
    mask: ByteImage, small: FloatImage, inverse: FloatImage, reduction: Reduction
) -> ByteImage:
    if reduction.factor == 1:
        return mask
    large = np.zeros(inverse.shape, np.uint8)
    _enlarge(np.flatnonzero(mask.view(bool)).astype(np.int32), small, inverse, reduction, large)
    return large


@kernel
def _enlarge(
    marked: Ints, small: FloatImage, inverse: FloatImage, reduction: Reduction, large: ByteImage
) -> None:
    factor, top, left = reduction
    for place in marked:
        row, column = signed(place) // small.shape[1], signed(place) % small.shape[1]
        own, largest = small[row, column], 0.0
        for d in range(AXES):
            other = at(small, row + DY[d], column + DX[d])
            largest = max(largest, own - other if other > 0 else 0.0)
        for d in range(AXES):
            y, x = row + DY[d], column + DX[d]
            inside = 0 <= y < small.shape[0] and 0 <= x < small.shape[1]
            if inside and own - at(small, y, x) > _LEAST_SHARE * largest:
                for k in range(factor):  # each line through the block, from its back
                    y = top + row * factor + (k if DX[d] else (factor - 1) * (DY[d] < 0))
                    x = left + column * factor + (k if DY[d] else (factor - 1) * (DX[d] < 0))
                    _mark_drop(inverse, y, x, d, 2 * factor, large)


@helper
def _mark_drop(inverse: FloatImage, y: int, x: int, d: int, reach: int, large: ByteImage) -> None:
    """Mark the pixel of a line from which the depth drops most, to the next measured one."""
    last, best, most, own = -1, -1, 0.0, 0.0
    for k in range(reach + 1):
        other = at(inverse, y + k * DY[d], x + k * DX[d]) if k < reach else 0.0
        ends = k == reach and last < reach // 2  # in a shadow
        if other > 0 or ends:
            if own - other > most:
                best, most = last, own - other
            last, own = k, other
    if best >= 0:
        large[y + best * DY[d], x + best * DX[d]] = 255
