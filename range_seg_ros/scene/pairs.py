"""Numbering pairs of surfaces as a kernel meets them, in constant time each."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper

_SPREAD = 40503  # scatters neighbouring pairs over the slots


@helper
def empty_pair_table(most: int) -> tuple[NDArray, NDArray]:
    """Hash slots, and the pairs from row 1 on. `pairs[0, 0]` counts them."""
    return np.zeros(2 * most + 1, np.int32), np.zeros((most + 1, 2), np.int32)


@helper
def pair_index(slots: NDArray, pairs: NDArray, first: int, second: int) -> int:
    """The pair's row in `pairs`, where it is added if new. 0 once the table is full."""
    slot = (first * _SPREAD + second) * _SPREAD % len(slots)
    pair = slots[slot]
    while pair and (pairs[pair, 0] != first or pairs[pair, 1] != second):
        slot = (slot + 1) % len(slots)
        pair = slots[slot]
    if not pair and pairs[0, 0] + 1 < len(pairs):
        pairs[0, 0] += 1
        slots[slot] = pair = pairs[0, 0]
        pairs[pair, 0], pairs[pair, 1] = first, second
    return pair
