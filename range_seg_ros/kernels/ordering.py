"""The one order in which steps take things: the largest first, and equal ones as they come."""

import numpy as np
from numba.extending import overload
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Doubles, Ints
from range_seg_ros.kernels.compiled import routine


def largest_first(sizes: NDArray) -> Ints:
    return (-sizes).argsort(kind="stable").astype(np.int32)


@overload(largest_first)
def _largest_first_in_routines(sizes):  # type: ignore[no-untyped-def]  # as the inner one's
    def order(sizes):  # type: ignore[no-untyped-def]
        keys = np.empty(sizes.size)
        for i in range(sizes.size):
            keys[i] = -sizes[i]
        return _ascending(keys)

    return order


@routine
def _ascending(keys: Doubles) -> Ints:
    return np.argsort(keys, kind="mergesort").astype(np.int32)
