"""The eight directions, and how far it is to the next measured pixel along the four axes."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel

LEFT, RIGHT, UP, DOWN = range(4)
AXES = 4  # the directions before the diagonals
DY = np.array([0, 0, -1, 1, -1, -1, 1, 1])
DX = np.array([-1, 1, 0, 0, -1, 1, -1, 1])


@helper
def at(image: NDArray, y: int, x: int) -> np.float32:
    """The pixel's value, or 0 outside the image."""
    row, column = np.uint64(y), np.uint64(x)
    if row < np.uint64(image.shape[0]) and column < np.uint64(image.shape[1]):
        return np.float32(image[row, column])
    return np.float32(0)


@kernel
def spans_across_holes(
    inverse: NDArray[np.float32], rows: NDArray[np.int32], columns: NDArray[np.int32]
) -> NDArray[np.int32]:
    """Per listed pixel and axis, the distance to the far side of the hole beside it, else 0.

    The list is in raster order and holds every pixel beside a hole. So a hole's other side is the
    previous entry of the same row or column, and no hole needs to be walked.
    """
    spans = np.zeros((len(rows), AXES), np.int32)
    last_in_column = np.full(inverse.shape[1], -1, np.int32)
    for i in range(len(rows)):
        y, x = rows[i], columns[i]
        if i > 0 and rows[i - 1] == y and inverse[y, x - 1] == 0:
            spans[i, LEFT] = spans[i - 1, RIGHT] = x - columns[i - 1]
        above = last_in_column[x]
        if above >= 0 and inverse[y - 1, x] == 0:
            spans[i, UP] = spans[above, DOWN] = y - rows[above]
        last_in_column[x] = i
    return spans
