"""Two-means on a spectral embedding of (dimensions, points), with weights of (points,).

Points are compared by direction (Ng, Jordan and Weiss): their length only tells the degree.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import allocating_kernel

_ROUNDS = 50  # it settles in about three


@allocating_kernel
def two_means(embedding: NDArray[np.float64], weights: NDArray[np.float64]) -> NDArray[np.bool_]:
    """(points,): which join the group that starts from the last point, and not from the first."""
    return two_means_from(embedding, weights, weights.size - 1)


@allocating_kernel
def two_means_from(
    embedding: NDArray[np.float64], weights: NDArray[np.float64], start: int
) -> NDArray[np.bool_]:
    """The same, with a second group that starts from all points from the index `start` on."""
    dimensions, count = embedding.shape
    unit = np.zeros((count, dimensions))
    for i in range(count):
        squares = 1e-300
        for k in range(dimensions):
            squares += embedding[k, i] * embedding[k, i]
        for k in range(dimensions):
            unit[i, k] = embedding[k, i] / np.sqrt(squares)

    groups = np.zeros(count, np.bool_)
    means, mass = np.zeros((2, dimensions)), 0.0
    for i in range(start, count):
        mass += weights[i]
    for k in range(dimensions):
        means[0, k] = unit[0, k]
        for i in range(start, count):
            means[1, k] += weights[i] / mass * unit[i, k]
    for _ in range(_ROUNDS):
        sums, masses = np.zeros((2, dimensions)), np.zeros(2)
        changed = False
        for i in range(count):
            lead = 0.0
            for k in range(dimensions):
                lead += (means[1, k] - means[0, k]) * (2 * unit[i, k] - means[0, k] - means[1, k])
            group = 1 if lead > 0 else 0
            changed |= groups[i] != (group == 1)
            groups[i] = group == 1
            for k in range(dimensions):
                sums[group, k] += weights[i] * unit[i, k]
            masses[group] += weights[i]
        if not changed:
            break
        for group in range(2):
            for k in range(dimensions):
                means[group, k] = sums[group, k] / masses[group]
    return groups
