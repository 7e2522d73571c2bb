"""Rigid transforms. In a frame, these few products are cheaper here than in NumPy."""

import numpy as np

from range_seg_ros.kernels.arrays import Transform
from range_seg_ros.kernels.compiled import kernel, routine

AT_REST = np.eye(4)  # shared: never write to it


@routine
def inverted(transform: Transform) -> Transform:
    rest = np.zeros((4, 4))
    for i in range(4):
        rest[i, i] = 1
    return between(transform, rest)


@routine
def between(first: Transform, second: Transform) -> Transform:
    """The inverse of the first, times the second."""
    product = np.empty((4, 4))
    _between(first, second, product)
    return product


@kernel
def is_at_rest(transform: Transform) -> bool:
    off = 0.0
    for i in range(3):
        for j in range(4):
            off = max(off, abs(transform[i, j] - (i == j)))
    return off < 1e-8


@kernel
def _between(first: Transform, second: Transform, product: Transform) -> None:
    for j in range(4):
        product[3, j] = j == 3
        for i in range(3):
            total = 0.0
            for k in range(3):
                total += first[k, i] * (second[k, j] - first[k, 3] * (j == 3))
            product[i, j] = total
