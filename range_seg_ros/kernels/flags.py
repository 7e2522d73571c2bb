"""Listing the few places that a vectorised loop has flagged."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from range_seg_ros.kernels.arrays import Bytes, Ints
from range_seg_ros.kernels.compiled import helper

_GATHER_BITS = np.uint64(0x0102040810204080)  # a product with it has 8 flag bytes as its top bits


def cleared_flags(count: int) -> Bytes:
    """Flags to set to 0 or 1, padded as `list_flagged` needs."""
    return np.zeros((count + 63) // 64 * 64, np.uint8)


@helper
def list_flagged(flags: Bytes, offset: int, places: Ints, count: int) -> int:
    """Append each flag's place plus `offset` to the first `count` places. Returns their number."""
    words = flags.view(np.uint64)
    for block in range(len(words) // 8):
        listed = np.uint64(0)
        for k in range(8):
            listed |= (words[8 * block + k] * _GATHER_BITS >> np.uint64(56)) << np.uint64(8 * k)
        while listed:
            places[count] = offset + 64 * block + np.int64(trailing_zeros(listed))  # type: ignore[call-arg]
            count += 1
            listed &= listed - np.uint64(1)
    return count
