"""Listing the few pixels of a row that a vectorised loop has flagged."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from range_seg_ros.compiled import helper

_GATHER_BITS = np.uint64(0x0102040810204080)  # a product with it has 8 flag bytes as its top bits


@helper
def row_of_flags(width: int) -> tuple[NDArray[np.uint8], NDArray[np.uint64]]:
    """Cleared flags to set to 0 or 1, and the same memory as words, for `list_flagged`."""
    flags = np.zeros((width + 63) // 64 * 64, np.uint8)
    return flags, flags.view(np.uint64)


@helper
def list_flagged(
    words: NDArray[np.uint64],
    y: int,
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    count: int,
) -> int:
    """Append the flagged pixels of row `y` to the first `count` entries. Returns the new count."""
    for block in range(len(words) // 8):
        listed = np.uint64(0)
        for k in range(8):
            listed |= (words[8 * block + k] * _GATHER_BITS >> np.uint64(56)) << np.uint64(8 * k)
        while listed:
            bit = np.int64(trailing_zeros(listed))  # type: ignore[call-arg]
            rows[count], columns[count] = y, 64 * block + bit
            count += 1
            listed &= listed - np.uint64(1)
    return count
