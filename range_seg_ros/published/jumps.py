"""Jump pixels: set aside first, and labelled last."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.published.pixels import FOUR_NEIGHBOUR_PAIRS, eight_neighbours


def find_jumps(depth: NDArray[np.float32], t_jump: float) -> NDArray[np.bool_]:
    """(H, W): pixels whose depth differs from a 4-neighbour's by more than `t_jump` metres.

    A hole has the depth 0, as in the paper's range images, so its rim is a jump.
    """
    jumps = np.zeros(depth.shape, np.bool_)
    for one, other in FOUR_NEIGHBOUR_PAIRS:
        apart = abs(depth[one] - depth[other]) > t_jump
        jumps[one] |= apart
        jumps[other] |= apart
    return jumps & (depth > 0)


def label_jumps(labels: NDArray[np.int32], jumps: NDArray[np.bool_]) -> NDArray[np.int32]:
    """(H, W): the labels, with each jump given the commonest among its eight neighbours, if any."""
    around = np.array([neighbours[jumps] for neighbours in eight_neighbours(labels)])
    votes = np.array([(around == label).sum(axis=0) * (label > 0) for label in around])
    filled = labels.copy()
    filled[jumps] = around[votes.argmax(axis=0), np.arange(around.shape[1])]
    return filled
