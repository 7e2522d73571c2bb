"""Boundaries that were found on a reduced image, one pixel thick on the caller's."""

import numpy as np

from range_seg_ros.boundaries.neighbours import AXES, DX, DY, at
from range_seg_ros.kernels.arrays import ByteImage, FloatImage, Ints
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed, single
from range_seg_ros.kernels.flags import marked_places
from range_seg_ros.sensing.resolution import Reduction

_LEAST_SHARE = 0.4  # of a block's largest step; a smaller one stays on its own surface


@routine
def enlarged_boundaries(
    mask: ByteImage, small: FloatImage, inverse: FloatImage, reduction: Reduction
) -> ByteImage:
    """`mask` was found on `small`, to which `inverse` was reduced."""
    if reduction.factor == 1:
        return mask
    large = np.zeros(inverse.shape, np.uint8)
    _enlarge(marked_places(mask), small, inverse, reduction, large)
    return large


@kernel
def _enlarge(
    marked: Ints, small: FloatImage, inverse: FloatImage, reduction: Reduction, large: ByteImage
) -> None:
    if reduction.factor == 2:  # a known factor unrolls the loops
        _enlarge_by(2, marked, small, inverse, reduction, large)
    else:
        _enlarge_by(reduction.factor, marked, small, inverse, reduction, large)


@helper
def _enlarge_by(
    factor: int,
    marked: Ints,
    small: FloatImage,
    inverse: FloatImage,
    reduction: Reduction,
    large: ByteImage,
) -> None:
    (_, top, left), (rows, columns) = reduction, small.shape
    for place in marked:
        row = signed(np.uint32(place) // np.uint32(columns))
        column = place - row * columns
        own, largest = small[row, column], 0.0
        for d in range(2 * AXES):
            other = at(small, row + DY[d], column + DX[d])
            largest = max(largest, own - other if other > 0 else 0.0)
        drawn = False
        for d in range(2 * AXES):
            dy, dx = DY[d], DX[d]
            if d == AXES and drawn:  # only a block that has no such side is marked at a corner
                break
            inside = 0 <= row + dy < rows and 0 <= column + dx < columns
            if inside and own - at(small, row + dy, column + dx) > _LEAST_SHARE * largest:
                for k in range(factor if d < AXES else 1):  # each line through it, from its back
                    y = top + row * factor + ((factor - 1) * (dy < 0) if dy else k)
                    x = left + column * factor + ((factor - 1) * (dx < 0) if dx else k)
                    drawn |= _mark_steepest(inverse, (y, x), (dy, dx), factor, large)
        if not drawn:  # the lines have missed the samples of sparse depth
            for k in range(factor * factor):
                y, x = top + row * factor + k // factor, left + column * factor + k % factor
                if inverse[y, x] >= own:
                    large[y, x] = 255
                    break


@helper
def _mark_steepest(
    inverse: FloatImage, start: tuple[int, int], step: tuple[int, int], size: int, large: ByteImage
) -> bool:
    """On a line through two blocks, mark the pixel with the largest drop to the next measured one.

    If the second block is all shadow, that is the last pixel of the first.
    """
    (y, x), (dy, dx) = start, step
    last, best, most, own = -1, -1, single(0), single(0)
    for k in range(2 * size):
        other = at(inverse, y + k * dy, x + k * dx)
        is_steeper = (other > 0) & (own - other > most)
        best, most = last if is_steeper else best, own - other if is_steeper else most
        last, own = k if other > 0 else last, other if other > 0 else own
    best = last if last < size else best
    if best >= 0:
        large[y + best * dy, x + best * dx] = 255
    return best >= 0
