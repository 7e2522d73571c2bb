"""Union-find: `parent[i]` leads towards the member that stands for i's set."""

import numpy as np

from range_seg_ros.kernels.arrays import Ints
from range_seg_ros.kernels.compiled import helper, preparer, signed


@preparer
def forest(count: int) -> Ints:
    """So many sets of one member each."""
    return np.arange(count, dtype=np.int32)


@helper
def root(parent: Ints, i: int) -> int:
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = signed(parent[i])
    return i
