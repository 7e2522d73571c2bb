"""Numbering pairs of labels as a kernel meets them, in constant time each."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Ints
from range_seg_ros.kernels.compiled import helper, preparer

_SCATTER = 0x9E3779B1  # spreads neighbouring pairs over the slots


class PairTable(NamedTuple):
    """Pairs are numbered from 1, and number 0 takes those for which there is no room."""

    slots: Ints  # a hash table of pair numbers, a power of two long
    first: Ints  # of each pair
    second: Ints
    used: Ints  # one number: the last pair


@preparer
def pair_table(most: int) -> PairTable:
    slots = 2
    while slots <= 2 * most:
        slots *= 2
    memory = np.zeros(slots + 2 * (most + 1) + 1, np.int32)
    middle = slots + most + 1
    return PairTable(memory[:slots], memory[slots:middle], memory[middle:-1], memory[-1:])


@helper
def pair_number(table: PairTable, first: int, second: int) -> int:
    """The number of an ordered pair, which is added if it is new."""
    mask = table.slots.size - 1
    slot = ((first * _SCATTER + second) * _SCATTER >> 24) & mask
    pair = np.int64(table.slots[slot])
    while pair and (table.first[pair] != first or table.second[pair] != second):
        slot = (slot + 1) & mask
        pair = np.int64(table.slots[slot])
    if not pair and table.used[0] + 1 < table.first.size:
        table.used[0] += 1
        pair = np.int64(table.used[0])
        table.slots[slot], table.first[pair], table.second[pair] = pair, first, second
    return int(pair)
