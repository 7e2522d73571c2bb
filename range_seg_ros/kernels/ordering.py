"""The one order in which steps take things: the largest first, and equal ones as they come."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Ints


def largest_first(sizes: NDArray) -> Ints:
    return (-sizes).argsort(kind="stable").astype(np.int32)
