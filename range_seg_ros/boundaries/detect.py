"""Occlusion boundaries by spectral clustering (Zhang, Yang and Dong, 2018)."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.features import Features, scaled_features
from range_seg_ros.boundaries.histogram import guarded_bins, occupied_bins
from range_seg_ros.boundaries.raw_features import raw_features
from range_seg_ros.boundaries.thinning import draw_thin
from range_seg_ros.clustering.landmarks import choose_landmarks
from range_seg_ros.clustering.nystrom import embed
from range_seg_ros.clustering.two_means import two_means
from range_seg_ros.config import Config
from range_seg_ros.frame import Frame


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
    width = features.affinity_width
    points, weights, candidates = occupied_bins(features.weights, features.candidates, width)
    landmarks = choose_landmarks(candidates, config.boundary_landmarks)
    embedding = embed(points, weights, landmarks, config.boundary_eigenvectors)
    group = two_means(embedding, weights)
    return guarded_bins(features.weights, group, features.least_mean)


def draw(
    features: Features, is_boundary: NDArray[np.bool_], shape: tuple[int, ...]
) -> NDArray[np.uint8]:
    mask = np.zeros(shape, np.uint8)
    draw_thin(
        features.rows, features.columns, features.bins, features.directions, is_boundary, mask
    )
    return mask
