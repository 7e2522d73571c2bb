"""A picture of the result for people: shaded surfaces in steady colours, boundaries on top."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import ByteImage, FloatImage
from range_seg_ros.kernels.compiled import Scalar, helper, kernel
from range_seg_ros.scene.fitted_surfaces import FLAT, FittedSurfaces

_UNLABELLED = 70  # grey; no depth is black, and the boundary mask sets every bit to give white
_LIGHT = np.array([-0.35, -0.5, -0.79], np.float32)  # towards a lamp above and left of the camera
_AMBIENT = 0.45  # brightness of a face turned from the lamp, so that its colour still shows
_BRIGHTEST = 240  # below the boundaries
# Irrational steps through hue and paleness keep ids that are close apart in colour.
HUE_STEP, _PALENESS_STEP = 0.6180339887, 0.4142135624
_LEAST_PALE, _MOST_PALE = 0.15, 0.5


def draw_preview(
    inverse: FloatImage,
    surfaces: FittedSurfaces,
    normals: NDArray[np.float32],
    boundaries: ByteImage,
) -> NDArray[np.uint8]:
    """H x W x 3, RGB. A label's colour depends on nothing but its number."""
    height, width = inverse.shape
    picture = np.empty((height, width, 3), np.uint8)
    rows = (height, 3 * width)
    _paint(inverse, surfaces, normals.reshape(rows), boundaries, picture.reshape(rows))
    return picture


@kernel
def _paint(
    inverse: FloatImage,
    surfaces: FittedSurfaces,
    normals: NDArray[np.float32],
    boundaries: ByteImage,
    picture: NDArray[np.uint8],
) -> None:
    for run in surfaces.runs.table:
        y, start, end, label = run.row, run.start, run.end, surfaces.shapes[run.surface].label
        if label == 0:
            for x in range(start, end):
                grey = boundaries[y, x] | (_UNLABELLED if inverse[y, x] > 0 else 0)
                picture[y, 3 * x] = picture[y, 3 * x + 1] = picture[y, 3 * x + 2] = grey
            continue
        red, green, blue = _channel(label, 0), _channel(label, 1), _channel(label, 2)
        if surfaces.shapes[run.surface].form == FLAT:
            shade = _shade(
                normals[y, 3 * start], normals[y, 3 * start + 1], normals[y, 3 * start + 2]
            )
            r, g, b = np.uint8(red * shade), np.uint8(green * shade), np.uint8(blue * shade)
            for x in range(start, end):
                mark = boundaries[y, x]
                picture[y, 3 * x], picture[y, 3 * x + 1], picture[y, 3 * x + 2] = (
                    r | mark,
                    g | mark,
                    b | mark,
                )
            continue
        for x in range(start, end):
            shade, mark = (
                _shade(normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2]),
                boundaries[y, x],
            )
            picture[y, 3 * x] = np.int32(red * shade) | mark
            picture[y, 3 * x + 1] = np.int32(green * shade) | mark
            picture[y, 3 * x + 2] = np.int32(blue * shade) | mark


@helper
def _shade(x: Scalar, y: Scalar, z: Scalar) -> Scalar:
    lit = x * _LIGHT[0] + y * _LIGHT[1] + z * _LIGHT[2]
    return np.float32(_AMBIENT) + np.float32(1 - _AMBIENT) * (lit if lit > 0 else np.float32(0))


@helper
def _channel(label: int, channel: int) -> Scalar:
    turn = label * HUE_STEP - channel / 3
    pure = min(max(abs(6 * (turn - np.floor(turn)) - 3) - 1, 0.0), 1.0)
    share = label * _PALENESS_STEP - np.floor(label * _PALENESS_STEP)
    pale = _LEAST_PALE + (_MOST_PALE - _LEAST_PALE) * share
    return np.float32(_BRIGHTEST * (pale + (1 - pale) * pure))
