"""Listing the few places that a vectorised loop has flagged."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Bytes, Ints
from range_seg_ros.kernels.blocks import BLOCK, lowest_bit, nonzero_bits
from range_seg_ros.kernels.compiled import helper, kernel, preparer, signed


@preparer
def cleared_flags(count: int) -> Bytes:
    """Flags to set to 0 or 1, padded as `list_flagged` needs."""
    return np.zeros(-(-count // BLOCK) * BLOCK, np.uint8)


@preparer
def marked_places(mask: NDArray) -> Ints:
    """Those of a mask's entries that are set, in the flattened array. Each is one byte."""
    places = np.empty(mask.size, np.int32)
    return places[: _list_marked(mask.reshape(-1).view(np.uint8), places)]


@kernel
def _list_marked(flags: Bytes, places: Ints) -> int:
    count = list_flagged(flags, signed(0), places, signed(0))
    for i in range(flags.size // BLOCK * BLOCK, flags.size):
        places[count], count = i, count + (flags[i] != 0)
    return count


@helper
def list_flagged(flags: Bytes, offset: int, places: Ints, count: int) -> int:
    """Append each flag's place plus `offset` to the first `count` places. Returns their number."""
    for block in range(flags.size // BLOCK):
        listed = nonzero_bits(flags, signed(BLOCK * block))
        while listed:
            places[count] = offset + BLOCK * block + lowest_bit(listed)
            count += 1
            listed &= listed - 1
    return count
