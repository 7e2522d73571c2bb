"""Occlusion boundaries by spectral clustering (Zhang, Yang and Dong, 2018)."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.features import Features, scaled_features
from range_seg_ros.boundaries.histogram import guarded_bins, occupied_bins
from range_seg_ros.boundaries.thinning import draw_thin
from range_seg_ros.clustering.landmarks import choose_landmarks
from range_seg_ros.clustering.nystrom import embed
from range_seg_ros.clustering.two_means import two_means
from range_seg_ros.config import Config
from range_seg_ros.sensing.noise import Noise
from range_seg_ros.sensing.observation import Observation


def find_boundaries(frame: Observation, noise: Noise, config: Config) -> NDArray[np.uint8]:
    """A mask with 255 on the nearer side of each depth step, one pixel thick."""
    features = scaled_features(frame, noise, config.boundary_min_step)
    return draw(features, cluster(features, config), frame.inverse.shape)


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
