"""Walking over the cells of one facet."""

from typing import NamedTuple

from range_seg_ros.kernels.arrays import CellBytes, CellInts
from range_seg_ros.kernels.compiled import helper, signed

LARGE = 0.03  # share of the cells that a facet must have for its colours to be searched


class Search(NamedTuple):
    owner: CellInts
    state: CellBytes
    queue: CellInts
    stride: int


@helper
def flood(search: Search, seed: int, new: int, diagonally: bool) -> int:
    """Give a new state to the cells of one facet and state that touch a seed, and queue them."""
    owner, state, queue, stride = search
    old, done, count = state[seed], 0, 1
    queue[0], state[seed] = seed, new
    while done < count:
        cell, done = signed(queue[done]), done + 1
        steps = (-1, 1, -stride, stride, -stride - 1, 1 - stride, stride - 1, stride + 1)
        for k in range(8 if diagonally else 4):
            other = cell + steps[k]
            if (state[other] == old) & (owner[other] == owner[seed]):
                queue[count], state[other], count = other, new, count + 1
    return count
