"""The two occlusion features of a pixel, and their normalisation."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from range_seg_ros.published.pixels import eight_neighbours

_LOCAL_WINDOW = 5  # pixels a side; the least in which a boundary and its rim are a minority
_SMOOTH, _SHEER = 3.0, 12.0  # ordinary differences; what is normalised to 0, and to 1
_TALLEST_TERRACE = 0.003  # share of the depth; the most that rounding of depths is taken to explain
_LEAST_ORDINARY = 2.5  # deviations of white noise, whose differences stay under three times that
_MEDIAN_BEND = 1.65  # the median size of the second differences of white noise, in deviations
_LEVELS = 32  # to which a normalised feature is rounded


class Features(NamedTuple):
    """Two (H, W) images. Only the 8-neighbours that are deeper count."""

    largest_difference: NDArray[np.float32]
    effective_deviation: NDArray[np.float32]


class Points(NamedTuple):
    """The distinct pairs of features, in rising order. Clustering them clusters their pixels."""

    points: NDArray[np.float64]  # (2, points)
    pixels: NDArray[np.float64]  # (points,) how many have each
    point_of: NDArray[np.intp]  # (measured pixels,) in the image's order


def occlusion_features(depth: NDArray[np.float32]) -> Features:
    """Both features in metres. A pixel of depth 0 has none, and is deeper than no other."""
    largest, total, squares, deeper = np.zeros((4, *depth.shape), np.float32)
    own = np.where(depth > 0, depth, np.float32(np.inf))
    for neighbours in eight_neighbours(depth):
        difference = np.maximum(neighbours - own, 0)
        np.maximum(largest, difference, out=largest)
        total += difference
        squares += difference**2
        deeper += difference > 0
    deviation = np.sqrt(np.maximum(squares * deeper - total**2, 0)) / np.maximum(deeper, 1)
    return Features(largest, deviation)


def normalised(features: Features, depth: NDArray[np.float32]) -> Features:
    """Both features from 0 to 1, by local scaling: against the ordinary difference at each pixel.

    That is the mean of two medians of the largest difference, the frame's and the neighbourhood's.
    It is never so small that the frame's noise would get features above 0.
    """
    largest = features.largest_difference
    in_frame = np.median(largest[depth > 0])
    if in_frame == 0:  # mostly level: what differences there are, are rounding or true steps
        tallest = _TALLEST_TERRACE * np.median(depth[depth > 0])
        in_frame = min(np.median(largest[largest > 0]), tallest)
    ordinary = (in_frame + cv2.medianBlur(largest, _LOCAL_WINDOW)) / 2
    ordinary = np.maximum(ordinary, _LEAST_ORDINARY * _white_noise(depth))
    return Features._make(
        np.clip((image / ordinary - _SMOOTH) / (_SHEER - _SMOOTH), 0, 1) for image in features
    )


def _white_noise(depth: NDArray[np.float32]) -> float:
    """Its deviation, from second differences along the rows, which a slope does not raise."""
    left, middle, right = depth[::2, :-2], depth[::2, 1:-1], depth[::2, 2:]
    bends = np.abs(left - 2 * middle + right)[(left > 0) & (middle > 0) & (right > 0)]
    return float(np.median(bends)) / _MEDIAN_BEND if bends.size else 0.0


def distinct_points(features: Features, measured: NDArray[np.bool_]) -> Points:
    """Pool the measured pixels whose normalised features are equal after rounding."""
    first, second = (np.rint(image[measured] * (_LEVELS - 1)).astype(np.intp) for image in features)
    cells = first * _LEVELS + second
    pixels = np.bincount(cells)
    occupied = np.flatnonzero(pixels)
    points = np.array(np.divmod(occupied, _LEVELS)) / (_LEVELS - 1)
    return Points(points, pixels[occupied].astype(np.float64), (np.cumsum(pixels > 0) - 1)[cells])
