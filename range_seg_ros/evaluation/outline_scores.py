"""Whether boundaries follow the outlines of true objects, where the depth leaves no doubt."""

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from range_seg_ros.evaluation.sample import NOT_SCORED
from range_seg_ros.evaluation.tally import Ratio

_NEAR, _FAR = 4, 8  # pixels; true masks are trusted only this far from their outlines
_SURE_STEP = 1.04  # depth outside over depth inside


def sure_outlines(objects: NDArray, metres: NDArray) -> NDArray[np.bool_]:
    """The outline pixels of objects that clearly stand in front of what surrounds them."""
    sure = np.zeros(objects.shape, bool)
    for label, box in enumerate(find_objects(objects * (objects != NOT_SCORED)), 1):
        if box is None:
            continue
        window = tuple(slice(max(side.start - _FAR, 0), side.stop + _FAR) for side in box)
        own, depth = objects[window] == label, metres[window]
        inward, outward = _distance(own), _distance(~own)
        inside, outside = (
            (distance >= _NEAR) & (distance <= _FAR) & (depth > 0) for distance in (inward, outward)
        )
        farthest = cv2.dilate(np.where(inside, depth, 0), _square(_FAR))
        nearest = cv2.erode(np.where(outside, depth, np.inf), _square(_FAR))
        both_seen = (farthest > 0) & (nearest < np.finfo(np.float32).max)
        sure[window] |= (inward == 1) & (depth > 0) & both_seen & (nearest > _SURE_STEP * farthest)
    return sure


def outline_marked(objects: NDArray, metres: NDArray, boundaries: NDArray) -> Ratio:
    """The sure outline pixels that have a boundary nearby."""
    near = cv2.dilate((boundaries > 0).view(np.uint8), _square(_NEAR))[
        sure_outlines(objects, metres)
    ]
    return Ratio(int(near.sum()), near.size)


def _distance(mask: NDArray) -> NDArray:
    """From each pixel of the mask to the nearest one outside it."""
    return cv2.distanceTransform(mask.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE)


def _square(reach: int) -> NDArray:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)
