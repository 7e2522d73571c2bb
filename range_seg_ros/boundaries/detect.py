"""Occlusion boundaries by spectral clustering (Zhang, Yang and Dong, 2018)."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.features import LEVELS, Features, scaled_features
from range_seg_ros.boundaries.landmarks import choose_landmarks
from range_seg_ros.boundaries.nystrom import embed
from range_seg_ros.boundaries.raw_features import raw_features
from range_seg_ros.boundaries.thinning import draw_thin
from range_seg_ros.boundaries.two_means import two_means
from range_seg_ros.config import Config
from range_seg_ros.frame import Frame

BIN_FEATURES = np.indices((LEVELS, LEVELS)).reshape(2, -1) / (LEVELS - 1)


def find_boundaries(frame: Frame, config: Config) -> NDArray[np.uint8]:
    """A mask with 255 on the nearer side of each depth step, one pixel thick."""
    features = measure_features(frame, config)
    return draw(features, cluster(features, config), frame.inverse.shape)


def measure_features(frame: Frame, config: Config) -> Features:
    if config.boundary_features == "raw":
        return raw_features(frame)
    return scaled_features(frame, config.boundary_min_step)


def cluster(features: Features, config: Config) -> NDArray[np.bool_]:
    """Which bins hold boundary pixels. Clustering weighted bins equals clustering their pixels."""
    occupied = (features.weights > 0).nonzero()[0]
    points, weights = BIN_FEATURES.take(occupied, axis=1), features.weights[occupied]
    candidates = BIN_FEATURES.compress(features.candidates, axis=1)

    landmarks = choose_landmarks(candidates, config.boundary_landmarks)
    width = features.affinity_width
    embedding = embed(points / width, weights, landmarks / width, config.boundary_eigenvectors)
    group = two_means(embedding, weights)

    # Two-means returns two groups even where nothing occludes.
    is_boundary = np.zeros(LEVELS * LEVELS, np.bool_)
    if (points[0] - features.least_mean).dot(weights * group) > 0:
        is_boundary[occupied] = group
    return is_boundary


def draw(
    features: Features, is_boundary: NDArray[np.bool_], shape: tuple[int, ...]
) -> NDArray[np.uint8]:
    mask = np.zeros(shape, np.uint8)
    draw_thin(
        features.rows, features.columns, features.bins, features.directions, is_boundary, mask
    )
    return mask
