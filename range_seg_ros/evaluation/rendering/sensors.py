"""Models of depth cameras. Each turns an exact view into metres, with 0 for no depth."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.rendering.casting import View

_PROJECTOR_BASELINE = 0.075  # metres, as on a Kinect
_DISPARITY_STEP = 0.003  # 1/m: an eighth of a pixel at that baseline
_SPECKLE = {1.25: 0.00125}  # blur in pixels: noise in 1/m
_STEREO_BASELINE = 0.05  # metres, as on a RealSense D435
_WAVES = {1.2: 0.0011, 3.5: 0.0013, 10.0: 0.0017}  # blur in pixels: noise in 1/m
_MATCHING_BLUR = 0.7  # pixels; stereo matching smears depth across edges
_RAGGEDNESS = 0.45  # pixels by which triangulating cameras misplace an edge
_RANGE_NOISE = (0.001, 0.0011)  # time of flight, seen head-on: metres, and metres per metre
_FLYING_STEP = 0.03  # metres; at a larger step a pixel may mix both sides
_FLYING_SHARE = 0.3
_DROPOUT_SHARE = 0.004
_BLOBS_PER_PIXEL = 6e-5
_GRAZING_COSINE = 0.14  # beyond 82 degrees of incidence too little light returns


def _ideal(view: View, focal: float, rng: Generator) -> NDArray:
    return view.depth


def _structured(view: View, focal: float, rng: Generator) -> NDArray:
    inverse, lost = _triangulated(view, focal * _PROJECTOR_BASELINE, rng)
    inverse += _correlated(rng, inverse.shape, _SPECKLE)
    return ~lost / (np.rint(inverse / _DISPARITY_STEP).clip(1) * _DISPARITY_STEP)


def _stereo(view: View, focal: float, rng: Generator) -> NDArray:
    inverse, lost = _triangulated(view, focal * _STEREO_BASELINE, rng)
    inverse = cv2.GaussianBlur(inverse, (0, 0), _MATCHING_BLUR)
    return ~lost / (inverse + _correlated(rng, inverse.shape, _WAVES))


def _time_of_flight(view: View, focal: float, rng: Generator) -> NDArray:
    shape, square = view.depth.shape, np.ones((3, 3), np.uint8)
    near, far = cv2.erode(view.depth, square), cv2.dilate(view.depth, square)
    chance, mix = rng.random((2, *shape), np.float32)
    flying = (far - near > _FLYING_STEP * near) & (chance < _FLYING_SHARE)
    depth = np.where(flying, near + mix * (far - near), view.depth)
    cosine = _incidence(view)
    sigma = (_RANGE_NOISE[0] + _RANGE_NOISE[1] * depth) / np.sqrt(cosine.clip(_GRAZING_COSINE))
    kept = (cosine > _GRAZING_COSINE) & (chance < 1 - _DROPOUT_SHARE)
    return kept * (depth + sigma * rng.standard_normal(shape, np.float32))


def _triangulated(view: View, disparity_at_1m: float, rng: Generator) -> tuple[NDArray, NDArray]:
    """Inverse depth with ragged edges, and the pixels lost to shadows, grazing light and blobs."""
    shape = view.depth.shape
    rows, columns = np.indices(shape, np.float32)
    x, y = (at + _correlated(rng, shape, {1.5: _RAGGEDNESS}) for at in (columns, rows))

    def ragged(image: NDArray) -> NDArray:
        return cv2.remap(image, x, y, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REPLICATE)

    inverse = ragged(1 / view.depth)
    # The second eye is to the right: it cannot see a pixel if one further right lands left of it.
    lands = columns - disparity_at_1m * inverse
    shadow = lands > np.minimum.accumulate(lands[:, ::-1], axis=1)[:, ::-1] + 0.5
    blobs = np.zeros(shape, np.uint8)
    for _ in range(rng.poisson(_BLOBS_PER_PIXEL * blobs.size)):
        row, column, radius = rng.integers([0, 0, 1], [*shape, 4]).tolist()
        cv2.circle(blobs, (column, row), radius, (1,), cv2.FILLED)
    return inverse, shadow | (blobs > 0) | (ragged(_incidence(view)) < _GRAZING_COSINE)


def _incidence(view: View) -> NDArray:
    """The cosine between each ray and its surface's normal."""
    return -(view.normals * view.directions).sum(0) / np.sqrt((view.directions**2).sum(0))


def _correlated(rng: Generator, shape: tuple[int, ...], scales: dict[float, float]) -> NDArray:
    """The sum of blurred white noises, each given as blur: standard deviation."""
    total = np.zeros(shape, np.float32)
    for blur, sigma in scales.items():
        white = rng.standard_normal(shape, np.float32)
        total += cv2.GaussianBlur(white, (0, 0), blur) * float(sigma * 2 * np.sqrt(np.pi) * blur)
    return total


SENSORS: dict[str, Callable[[View, float, Generator], NDArray]] = {
    "ideal": _ideal,
    "structured": _structured,
    "stereo": _stereo,
    "tof": _time_of_flight,
}
