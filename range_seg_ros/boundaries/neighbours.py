"""The eight directions in which a pixel has neighbours."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import Scalar, helper

AXES = 4  # the directions before the diagonals
DY = np.array([0, 0, -1, 1, -1, 1, -1, 1])
DX = np.array([-1, 1, 0, 0, -1, 1, 1, -1])


@helper
def at(image: NDArray, y: int, x: int) -> Scalar:
    """The pixel's value, or 0 outside the image."""
    row, column = np.uint64(y), np.uint64(x)
    if row < np.uint64(image.shape[0]) and column < np.uint64(image.shape[1]):
        return np.float32(image[row, column])
    return np.float32(0)
