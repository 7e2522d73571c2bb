"""Which drops are boundaries, by spectral clustering of a histogram of their features.

Clustering bins that are weighted by their counts equals clustering the drops in them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.features import Features
from range_seg_ros.clustering.landmarks import choose_landmarks
from range_seg_ros.clustering.nystrom import Columns, embed
from range_seg_ros.clustering.two_means import two_means
from range_seg_ros.kernels.arrays import Bytes, Doubles, Floats
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single

_LEVELS = 16  # of each feature
_FAINTEST = 0.6  # units; a gap up to here has the feature 0
_HALF_WAY = 0.7  # units above that, at which it is one half. It never reaches 1
_AFFINITY_WIDTHS = 0.8, 1.0  # the Gaussian's deviations along the tallest and the sharp feature
_SMOOTH_SHARE = 0.55  # what all smooth pixels weigh together, against all other drops
_HIGHEST_GUARD = 2.0  # units

_FEATURES = np.indices((_LEVELS, _LEVELS)).reshape(2, -1) / (_LEVELS - 1)
_POINTS = _FEATURES / np.array(_AFFINITY_WIDTHS)[:, None]


class Clustering(NamedTuple):
    landmarks: int
    eigenvectors: int


@routine
def is_boundary(features: Features, clustering: Clustering) -> NDArray[np.bool_]:
    """For each drop."""
    bins, counts = binned(features)
    points, weights = weighted_points(counts)
    landmarks = choose_landmarks(points, clustering.landmarks)
    embedding = embed(points, weights, landmarks, clustering.eigenvectors)
    in_group, chosen = np.zeros(counts.size, np.bool_), np.empty(len(bins), np.bool_)
    in_second, point = two_means(embedding, weights), 0
    for i in range(counts.size):
        if counts[i]:
            in_group[i], point = in_second[point], point + 1
    _choose(bins, in_group, features.tallest, guard(features.tallest), chosen)
    return chosen


@kernel
def guard(tallest: Floats) -> float:
    """The least gap, in units. Two-means returns two groups even where nothing occludes.

    Where many gaps fall just short of one unit, they are the tail of the noise, and more is asked.
    """
    above = faint = 0
    for i in range(tallest.size):
        above, faint = above + (tallest[i] > 1), faint + (tallest[i] > single(_FAINTEST))
    return min(1 + (faint - above) / (above + 1), _HIGHEST_GUARD)


@kernel
def _choose(
    bins: Bytes,
    in_group: NDArray[np.bool_],
    tallest: Floats,
    least: float,
    chosen: NDArray[np.bool_],
) -> None:
    for i in range(bins.size):
        chosen[i] = in_group[bins[i]] & (tallest[i] > least)


@routine
def binned(features: Features) -> tuple[Bytes, Doubles]:
    """The bin of each drop, and each bin's weight. The first stands for the smooth pixels."""
    bins, counts = np.empty(len(features.drops), np.uint8), np.zeros(_LEVELS**2)
    _bin(features, bins, counts)
    return bins, counts


@routine
def weighted_points(counts: Doubles) -> tuple[Columns, Doubles]:
    """The bins that are not empty."""
    count = 0
    for weight in counts:
        count += weight > 0
    points, weights, count = np.empty((2, count)), np.empty(count), 0
    for i in range(counts.size):
        if counts[i]:
            points[0, count], points[1, count] = _POINTS[0, i], _POINTS[1, i]
            weights[count], count = counts[i], count + 1
    return points, weights


@kernel
def _bin(features: Features, bins: Bytes, counts: Doubles) -> None:
    for i in range(len(bins)):
        bins[i] = _level(features.tallest[i]) * _LEVELS + _level(features.sharp[i])
    for i in range(len(bins)):
        counts[bins[i]] += 1
    # At their true number, the smooth pixels would push the cut up in frames with few boundaries.
    counts[0] = _SMOOTH_SHARE * max(len(bins) - counts[0], 1)


@helper
def _level(gap: Scalar) -> Scalar:
    excess = gap - single(_FAINTEST) if gap > single(_FAINTEST) else single(0)
    feature = single(1) - single(_HALF_WAY) / (excess + single(_HALF_WAY))
    return np.int32(feature * single(_LEVELS - 1) + single(0.5))
