"""Occlusion boundaries by spectral clustering: the flow chart of Zhang, Yang and Dong (2018)."""

import cv2
import numpy as np
from numpy.typing import NDArray

from range_seg_ros.clustering.landmarks import choose_landmarks
from range_seg_ros.clustering.nystrom import embed
from range_seg_ros.clustering.two_means import two_means
from range_seg_ros.config import Config
from range_seg_ros.published.features import distinct_points, normalised, occlusion_features
from range_seg_ros.published.pixels import depth_of

_AFFINITY_WIDTH = 0.1  # the Gaussian's deviation, as a share of the features' range
_FAST_THRESHOLD = 5  # grey levels, of the 255 that span the frame's depths


def published_boundaries(inverse: NDArray[np.float32], config: Config) -> NDArray[np.uint8]:
    """An (H, W) mask from inverse depth, with 255 on the nearer side of each depth step."""
    depth = depth_of(inverse)
    features = occlusion_features(depth)
    if not features.largest_difference.any():
        return np.zeros(inverse.shape, np.uint8)
    measured = depth > 0
    points, pixels, point_of = distinct_points(normalised(features, depth), measured)
    points = points / _AFFINITY_WIDTH

    at_corner = np.zeros(pixels.size, np.bool_)
    at_corner[point_of[fast_corners(depth)[measured]]] = True
    landmarks = _landmarks(points, at_corner, config.boundary_landmarks)

    embedding = embed(points, pixels, landmarks, config.boundary_eigenvectors)
    is_boundary = two_means(embedding, pixels)  # the first point is the smooth pixels'

    mask = np.zeros(inverse.shape, np.uint8)
    mask[measured] = 255 * is_boundary[point_of]
    return mask


def fast_corners(depth: NDArray[np.float32]) -> NDArray[np.bool_]:
    """(H, W): the corners of the depth image drawn in grey, with nearer pixels brighter."""
    nearness = np.where(depth > 0, depth.max() - depth, 0)
    grey = np.rint(nearness / nearness.max() * 255).astype(np.uint8)
    corners = np.zeros(depth.shape, np.bool_)
    for corner in cv2.FastFeatureDetector.create(_FAST_THRESHOLD, False).detect(grey):
        corners[round(corner.pt[1]), round(corner.pt[0])] = True
    return corners


def _landmarks(
    points: NDArray[np.float64], at_corner: NDArray[np.bool_], wanted: int
) -> NDArray[np.float64]:
    """From the corners, and from the other points if those run out: a straight step has none."""
    corners = choose_landmarks(points.compress(at_corner, axis=1), wanted)
    others = choose_landmarks(points.compress(~at_corner, axis=1), wanted - corners.shape[1])
    return np.hstack([corners, others])
