"""A picture of the result for people: shaded surfaces in steady colours, boundaries on top."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import ByteImage, FloatImage
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, single
from range_seg_ros.scene.fitted_surfaces import FLAT, FittedSurfaces, Planes, scratch_planes
from range_seg_ros.scene.normals import curved_planes, flat_normal, normal_at

_UNLABELLED = 70  # grey; no depth is black, and the boundary mask sets every bit to give white
_LIGHT = np.array([-0.35, -0.5, -0.79], np.float32)  # towards a lamp above and left of the camera
_AMBIENT = 0.45  # brightness of a face turned from the lamp, so that its colour still shows
_BRIGHTEST = 240  # below the boundaries
# Irrational steps through hue and paleness keep ids that are close apart in colour.
HUE_STEP, _PALENESS_STEP = 0.6180339887, 0.4142135624
_LEAST_PALE, _MOST_PALE = 0.15, 0.5


def draw_preview(
    inverse: FloatImage, surfaces: FittedSurfaces, boundaries: ByteImage
) -> NDArray[np.uint8]:
    """H x W x 3, RGB. A label's colour depends on nothing but its number."""
    height, width = inverse.shape
    picture = np.empty((height, width, 3), np.uint8)
    _paint(inverse, surfaces, scratch_planes(width), boundaries, picture.reshape(height, -1))
    return picture


@kernel
def _paint(
    inverse: FloatImage,
    surfaces: FittedSurfaces,
    planes: Planes,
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
            shade = _shade(flat_normal(surfaces.shapes[run.surface]))
            r, g, b = np.uint8(red * shade), np.uint8(green * shade), np.uint8(blue * shade)
            for x in range(start, end):
                mark = boundaries[y, x]
                picture[y, 3 * x], picture[y, 3 * x + 1], picture[y, 3 * x + 2] = (
                    r | mark,
                    g | mark,
                    b | mark,
                )
            continue
        curved_planes(surfaces, run, planes)
        for x in range(start, end):
            shade, mark = _shade(normal_at(planes, x)), boundaries[y, x]
            picture[y, 3 * x] = np.int32(red * shade) | mark
            picture[y, 3 * x + 1] = np.int32(green * shade) | mark
            picture[y, 3 * x + 2] = np.int32(blue * shade) | mark


@helper
def _shade(normal: tuple[Scalar, Scalar, Scalar]) -> Scalar:
    x, y, z = single(normal[0]), single(normal[1]), single(normal[2])
    lit = x * _LIGHT[0] + y * _LIGHT[1] + z * _LIGHT[2]
    return np.float32(_AMBIENT) + np.float32(1 - _AMBIENT) * (lit if lit > 0 else np.float32(0))


@helper
def _channel(label: int, channel: int) -> Scalar:
    turn = label * HUE_STEP - channel / 3
    pure = min(max(abs(6 * (turn - np.floor(turn)) - 3) - 1, 0.0), 1.0)
    share = label * _PALENESS_STEP - np.floor(label * _PALENESS_STEP)
    pale = _LEAST_PALE + (_MOST_PALE - _LEAST_PALE) * share
    return np.float32(_BRIGHTEST * (pale + (1 - pale) * pure))
