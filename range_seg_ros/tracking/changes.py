"""The pixels where something has come or gone, for a camera that stands still."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import ByteImage, FloatImage, Floats
from range_seg_ros.kernels.compiled import kernel, single
from range_seg_ros.sensing.noise import Noise
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.background import (
    Background,
    Mixture,
    band_of,
    least_variance,
    match,
    mixture_of,
    variance_of,
)

COME, GONE = 1, 2

_SURE, _LIKELY = 6.0, 1.0  # deviations from the background
_LOWEST = 0.005  # share of the depth; a lower change is never sure
_WAVER = 2  # pixels by which a sensor's outlines move from frame to frame
_CORE = 1  # pixels about a sure one that must be sure too
_REACH = 6  # pixels from those, up to which likely ones join them
_BLUR, _FLANK = 4, 0.18  # within so many pixels, less than this share of a change is its blur
_GAP = 2  # pixels; a gap in a change is closed from either side by so many


class _Comparison(NamedTuple):
    inverse: FloatImage
    usual: FloatImage  # the mean of the component with which a pixel is compared, or 0
    deviation: FloatImage  # of that component


def find_changes(view: View, background: Background) -> ByteImage:
    """COME, GONE or 0 for each of the caller's pixels."""
    inverse = view.working.inverse
    if background.first is inverse:
        return np.zeros(view.given.inverse.shape, np.uint8)
    comparison = _Comparison(inverse, *np.empty((2, *inverse.shape), np.float32))
    for band in range(len(background.bands)):
        pixels = _Comparison(*(band_of(image, band) for image in comparison))
        _compare(mixture_of(background, band), view.cell_map.noise, *pixels)
    changes = np.zeros(inverse.shape, np.uint8)
    for kind, sign in ((COME, 1), (GONE, -1)):
        _mark(comparison, sign, kind, changes)
    if view.reduction.factor == 1:
        return changes
    labels = view.enlarged(changes.astype(np.uint16) + 1)  # a label of 0 would be passed over
    return (labels - (labels > 0)).astype(np.uint8)


def _mark(comparison: _Comparison, sign: int, kind: int, changes: ByteImage) -> None:
    """Mark what has moved towards the camera, or away from it if the sign is negative."""
    import cv2  # slow to import

    beyond = np.empty(changes.shape, np.uint8)
    _exceed(comparison, sign, beyond)
    left, top, width, height = cv2.boundingRect(cv2.erode(beyond, _square(_CORE)))
    if width == 0:
        return
    margin = _REACH + _BLUR
    rows, columns = (
        slice(max(start - margin, 0), start + size + margin)
        for start, size in ((top, height), (left, width))
    )
    inverse, usual, deviation = (image[rows, columns] for image in comparison)
    known = (inverse > 0) & (usual > 0)
    # A wavering outline only shows a depth that the background has close by.
    extreme = cv2.dilate(np.where(usual > 0, sign * usual, -np.inf), _square(_WAVER))
    sure = beyond[rows, columns] & (sign * inverse - extreme > _SURE * deviation)
    rise = sign * (inverse - usual) * known
    likely = (rise > _LIKELY * deviation) & (rise > _FLANK * cv2.dilate(rise, _square(_BLUR)))
    marked = cv2.erode(sure, _square(_CORE))
    for _ in range(_REACH):
        marked = cv2.dilate(marked, _square(1)) & likely
    marked = cv2.morphologyEx(marked, cv2.MORPH_CLOSE, _square(_GAP))
    changes[rows, columns][(marked > 0) & (inverse > 0)] = kind


def _square(reach: int) -> NDArray[np.uint8]:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)


@kernel
def _compare(
    mixture: Mixture, noise: Noise, inverse: Floats, usual: Floats, deviation: Floats
) -> None:
    for i in range(inverse.size):
        least = least_variance(noise, inverse[i])
        found = match(mixture, i, inverse[i], least)
        takes_other = found.is_missed | (found.is_other & found.flickers)
        usual[i] = mixture.other_mean[i] if takes_other else mixture.mean[i]
        variance = mixture.other_variance[i] if takes_other else mixture.variance[i]
        deviation[i] = np.sqrt(variance_of(variance, least))


@kernel
def _exceed(comparison: _Comparison, sign: int, beyond: ByteImage) -> None:
    inverse, usual, deviation = comparison
    for y in range(beyond.shape[0]):
        for x in range(beyond.shape[1]):
            w, mean = inverse[y, x], usual[y, x]
            least = max(single(_SURE) * deviation[y, x], single(_LOWEST) * w)
            beyond[y, x] = (single(sign) * (w - mean) > least) & (w > 0) & (mean > 0)
