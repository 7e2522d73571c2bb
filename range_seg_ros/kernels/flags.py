"""Listing the few places that a vectorised loop has flagged."""

import numpy as np

from range_seg_ros.kernels.arrays import ByteImage, Bytes, Ints, Places
from range_seg_ros.kernels.blocks import BLOCK, lowest_bit, nonzero_bits
from range_seg_ros.kernels.compiled import helper, signed


def cleared_flags(count: int) -> Bytes:
    """Flags to set to 0 or 1, padded as `list_flagged` needs."""
    return np.zeros(-(-count // BLOCK) * BLOCK, np.uint8)


def marked_places(mask: ByteImage) -> Places:
    """Those of a mask's pixels that are set, in the flattened image."""
    return mask.reshape(-1).view(np.bool_).nonzero()[0]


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
