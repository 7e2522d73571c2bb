"""Occlusion boundaries by spectral clustering, after Zhang, Yang and Dong (2018)."""

import numpy as np

from range_seg_ros.boundaries.deciding import Clustering, is_boundary
from range_seg_ros.boundaries.drawing import draw
from range_seg_ros.boundaries.features import measure_features
from range_seg_ros.boundaries.gaps import Scales
from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import ByteImage, FloatImage
from range_seg_ros.kernels.compiled import routine
from range_seg_ros.kernels.flags import marked_places
from range_seg_ros.sensing.noise import Noise
from range_seg_ros.sensing.observation import Observation


def find_boundaries(observation: Observation, noise: Noise, config: Config) -> ByteImage:
    """A mask with 255 on the nearer side of each depth step, one pixel thick."""
    scales, mask = scales_of(observation, config), np.zeros(observation.inverse.shape, np.uint8)
    _find(observation.inverse, noise, scales, clustering_of(config), mask)
    return mask


def scales_of(observation: Observation, config: Config) -> Scales:
    return Scales(float(config.boundary_min_step), observation.camera.fx)


def clustering_of(config: Config) -> Clustering:
    return Clustering(config.boundary_landmarks, config.boundary_eigenvectors)


@routine
def _find(
    inverse: FloatImage, noise: Noise, scales: Scales, clustering: Clustering, mask: ByteImage
) -> None:
    features = measure_features(inverse, noise, scales)
    draw(inverse, features, marked_places(is_boundary(features, clustering)), mask)
