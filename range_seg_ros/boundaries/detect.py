"""Occlusion boundaries by spectral clustering, after Zhang, Yang and Dong (2018)."""

from range_seg_ros.boundaries.deciding import is_boundary
from range_seg_ros.boundaries.drawing import draw
from range_seg_ros.boundaries.features import measure_features
from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import ByteImage
from range_seg_ros.sensing.noise import Noise
from range_seg_ros.sensing.observation import Observation


def find_boundaries(observation: Observation, noise: Noise, config: Config) -> ByteImage:
    """A mask with 255 on the nearer side of each depth step, one pixel thick."""
    features = measure_features(observation, noise, config.boundary_min_step)
    return draw(observation.inverse, features, is_boundary(features, config))
