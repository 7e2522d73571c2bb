"""Two-means on a spectral embedding of (dimensions, points), with weights of (points,).

Points are compared by direction (Ng, Jordan and Weiss): their length only tells the degree.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.clustering.nystrom import Columns
from range_seg_ros.kernels.arrays import Doubles
from range_seg_ros.kernels.compiled import kernel, routine

_ROUNDS = 50  # it settles in about three


@routine
def two_means(embedding: Columns, weights: Doubles) -> NDArray[np.bool_]:
    """(points,): which end in the second group. At first it holds all but the first point."""
    in_second = np.empty(weights.size, np.bool_)
    _regroup(embedding.copy(), weights, np.empty((2, len(embedding))), in_second)
    return in_second


@kernel
def _regroup(rows: Columns, weights: Doubles, means: Columns, in_second: NDArray[np.bool_]) -> None:
    dimensions, count = rows.shape
    for i in range(count):
        squares, in_second[i] = 1e-300, i > 0
        for k in range(dimensions):
            squares += rows[k, i] * rows[k, i]
        for k in range(dimensions):
            rows[k, i] /= np.sqrt(squares)

    for _ in range(_ROUNDS):
        for group in range(2):
            for k in range(dimensions):
                total = mass = 0.0
                for i in range(count):
                    weight = weights[i] * (in_second[i] == group)
                    total, mass = total + weight * rows[k, i], mass + weight
                means[group, k] = total / mass
        changed = False
        for i in range(count):
            lead = 0.0
            for k in range(dimensions):
                lead += (means[1, k] - means[0, k]) * (2 * rows[k, i] - means[0, k] - means[1, k])
            changed |= in_second[i] != (lead > 0)
            in_second[i] = lead > 0
        if not changed:
            break
