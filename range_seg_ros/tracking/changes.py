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

_SURE, _PROBABLE, _LIKELY = 6.0, 3.0, 0.5  # deviations from the background
_LOWEST = 0.005  # share of the depth; a lower change is never sure
_WAVER = 2  # pixels by which a sensor's outlines move from frame to frame
_CORE = 1  # pixels about a sure one that must be sure too
_REACH = 4  # pixels from a change, up to which likely ones join it
_BLUR = 4  # pixels within which a small share of a change is only its blur
_SHARP_FLANK, _SMOOTH_FLANK = 0.1, 0.22  # that share, by the kind of camera
_FLYING = 0.33  # share of its neighbour's change, under which a pixel hangs between the two sides
_SMOOTH = 0.3  # the growth of the noise from which a camera smooths its depth
_GAP = 2  # pixels; a gap in a change is closed from either side by so many
_IS_SURE = 2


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
    is_smooth = view.reduction.factor > 1 or view.cell_map.noise.growth > _SMOOTH
    flank = _SMOOTH_FLANK if is_smooth else _SHARP_FLANK
    for kind, sign in ((COME, 1), (GONE, -1)):
        changes[_moved(comparison, sign, flank)] = kind
    if view.reduction.factor == 1:
        return changes
    labels = view.enlarged(changes.astype(np.uint16) + 1)  # a label of 0 would be passed over
    return (labels - (labels > 0)).astype(np.uint8)


def _moved(comparison: _Comparison, sign: int, flank: float) -> NDArray[np.bool_]:
    """What has moved towards the camera, or away from it if the sign is negative."""
    import cv2  # slow to import

    grades: NDArray = np.empty(comparison.inverse.shape, np.uint8)
    _grade(comparison, sign, grades)
    grades = cv2.erode(grades, _square(_CORE))
    moved = np.zeros(grades.shape, bool)
    if grades.max() < _IS_SURE:
        return moved
    left, top, width, height = cv2.boundingRect(grades)
    margin = _REACH + _BLUR
    window = tuple(
        slice(max(start - margin, 0), start + size + margin)
        for start, size in ((top, height), (left, width))
    )
    inverse, usual, deviation = (image[window] for image in comparison)
    # A wavering outline only shows a depth that the background has close by.
    extreme = cv2.dilate(np.where(usual > 0, sign * usual, -np.inf), _square(_WAVER))
    # Its scatter is learnt from few frames, so the neighbours' counts too.
    scatter = np.maximum(cv2.blur(deviation * (usual > 0), _square(_WAVER).shape), deviation)
    is_new = (sign * inverse - extreme > _SURE * scatter).view(np.uint8)
    sure = (grades[window] == _IS_SURE) & (cv2.erode(is_new, _square(_CORE)) > 0)
    count, patches = cv2.connectedComponents(grades[window])
    is_kept = np.zeros(count, np.uint8)
    is_kept[patches[sure]] = 1
    marked, rise = (
        is_kept.take(np.asarray(patches, np.int32)),
        sign * (inverse - usual) * ((inverse > 0) & (usual > 0)),
    )
    likely = (rise > _LIKELY * deviation) & (rise > flank * cv2.dilate(rise, _square(_BLUR)))
    likely &= rise > _FLYING * cv2.dilate(rise, _square(1))
    marked &= likely
    for _ in range(_REACH):
        marked = (likely & (cv2.dilate(marked, _square(1)) > 0)).view(np.uint8)
    moved[window] = (cv2.morphologyEx(marked, cv2.MORPH_CLOSE, _square(_GAP)) > 0) & (inverse > 0)
    return moved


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
        # What is missed was seen too briefly to know its own variance.
        is_flicker = takes_other & ~found.is_missed
        variance = mixture.other_variance[i] if is_flicker else mixture.variance[i]
        deviation[i] = np.sqrt(variance_of(variance, least))


@kernel
def _grade(comparison: _Comparison, sign: int, grades: ByteImage) -> None:
    """0 for each pixel, 1 if it has probably moved that way, and _IS_SURE if surely."""
    inverse, usual, deviation = comparison
    for y in range(grades.shape[0]):
        for x in range(grades.shape[1]):
            w, mean = inverse[y, x], usual[y, x]
            rise = single(sign) * (w - mean) if (w > 0) & (mean > 0) else single(0)
            unit = max(deviation[y, x], single(_LOWEST / _SURE) * w)
            grades[y, x] = (rise > single(_PROBABLE) * unit) + (rise > single(_SURE) * unit)
