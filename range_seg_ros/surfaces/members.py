"""The cells of each region, as a linked list of runs along the rows."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import CellInts, Ints
from range_seg_ros.kernels.blocks import BLOCK, changing_bits, lowest_bit
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed


class Members(NamedTuple):
    """Run i holds the cells from `starts[i]` up to `starts[i + 1]`. Run 0 ends a list."""

    starts: Ints
    following: Ints  # for each run, the next in its list
    first: Ints  # for each region, its first run
    last: Ints
    cells: Ints  # and how many cells it has


@routine
def members_of(owner: CellInts, numbers: Ints, count: int) -> Members:
    """For the `count` regions that result if each owner takes its number."""
    runs, regions = np.empty((2, owner.size + 1), np.int32), np.zeros((3, count), np.int32)
    members = Members(runs[0], runs[1], regions[0], regions[1], regions[2])
    _list(owner, numbers, members)
    return members


@helper
def hand_over(members: Members, taker: int, giver: int) -> None:
    """Append one region's cells to another's. Both must have some."""
    members.following[members.last[taker]] = members.first[giver]
    members.last[taker] = members.last[giver]
    members.cells[taker] += members.cells[giver]


@kernel
def _list(owner: CellInts, numbers: Ints, members: Members) -> None:
    starts, following, first, last, cells = members
    runs, start = 1, signed(1)
    while start + BLOCK <= owner.size:
        changes = changing_bits(owner, start)
        while changes:
            starts[runs], runs = start + lowest_bit(changes), runs + 1
            changes &= changes - 1
        start += BLOCK
    for cell in range(start, owner.size):
        starts[runs], runs = cell, runs + (owner[cell] != owner[cell - 1])
    for run in range(runs - 2, 0, -1):
        region = numbers[owner[starts[run]]]
        following[run], first[region] = first[region], run
        last[region] = max(last[region], run)
        cells[region] += starts[run + 1] - starts[run]
