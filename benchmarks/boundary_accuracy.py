"""The ways to find boundaries that `python benchmarks/accuracy.py boundaries` compares."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from range_seg_ros.frame import read_frame

from range_seg_ros.boundaries.detect import draw, find_boundaries, measure_features
from range_seg_ros.boundaries.histogram import BIN_FEATURES
from range_seg_ros.config import Config
from range_seg_ros.evaluation.sample import Sample

Method = Callable[[Sample], NDArray[np.uint8]]


def clustered(config: Config) -> Method:
    return lambda sample: find_boundaries(read_frame(sample.depth, sample.camera, config), config)


def thresholded(config: Config, level: float) -> Method:
    """The same features and thinning, with a fixed cut in place of clustering and guard."""

    def method(sample: Sample) -> NDArray[np.uint8]:
        features = measure_features(read_frame(sample.depth, sample.camera, config), config)
        return draw(features, BIN_FEATURES[0] > level, sample.depth.shape)

    return method
