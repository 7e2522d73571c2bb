"""From the histogram of features to the points that are clustered, and back."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.features import LEVELS
from range_seg_ros.kernels.compiled import allocating_kernel

BIN_FEATURES = np.indices((LEVELS, LEVELS)).reshape(2, -1) / (LEVELS - 1)


@allocating_kernel
def occupied_bins(
    weights: NDArray[np.float64], is_candidate: NDArray[np.bool_], width: float
) -> tuple[NDArray[np.float64], NDArray[np.float64], NDArray[np.float64]]:
    """The features of occupied bins as columns, in `width`s; their weights; the candidates."""
    count = candidate_count = 0
    for index in range(len(weights)):
        count += weights[index] > 0
        candidate_count += is_candidate[index] & (weights[index] > 0)
    points, kept, candidates = np.zeros((2, count)), np.zeros(count), np.zeros((2, candidate_count))
    i = j = 0
    for index in range(len(weights)):
        if weights[index] > 0:
            first, second = BIN_FEATURES[0, index] / width, BIN_FEATURES[1, index] / width
            points[0, i], points[1, i], kept[i] = first, second, weights[index]
            i += 1
            if is_candidate[index]:
                candidates[0, j], candidates[1, j] = first, second
                j += 1
    return points, kept, candidates


@allocating_kernel
def guarded_bins(
    weights: NDArray[np.float64], group: NDArray[np.bool_], least_mean: float
) -> NDArray[np.bool_]:
    """The bins of the boundary group, or none if its first feature is faint on average.

    Two-means returns two groups even where nothing occludes.
    """
    is_boundary = np.zeros(len(weights), np.bool_)
    excess, i = 0.0, 0
    for index in range(len(weights)):
        if weights[index] > 0:
            is_boundary[index] = group[i]
            excess += group[i] * weights[index] * (BIN_FEATURES[0, index] - least_mean)
            i += 1
    return is_boundary if excess > 0 else np.zeros(len(weights), np.bool_)
