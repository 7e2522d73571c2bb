"""A picture of the result for people: shaded surfaces in steady colours, boundaries on top."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel

_UNLABELLED = 70  # grey; no depth is black, and the boundary mask sets every bit to give white
_LIGHT = (-0.35, -0.5, -0.79)  # towards a lamp above and left of the camera
_AMBIENT = 0.45  # brightness of a face turned from the lamp, so that its colour still shows
_BRIGHTEST = 240  # below the boundaries
# Irrational steps through hue and paleness keep ids that are close apart in colour.
_HUE_STEP, _PALENESS_STEP = 0.6180339887, 0.4142135624
_LEAST_PALE, _MOST_PALE = 0.15, 0.5


def draw_preview(
    inverse: NDArray[np.float32],
    runs: NDArray[np.int32],
    normals: NDArray[np.float32],
    boundaries: NDArray[np.uint8],
) -> NDArray[np.uint8]:
    """H x W x 3, RGB. A label's colour depends on nothing but its number."""
    height, width = inverse.shape
    picture = np.empty((height, width, 3), np.uint8)
    rows = (height, 3 * width)
    _paint(inverse, runs, normals.reshape(rows), boundaries, picture.reshape(rows))
    return picture


@kernel
def _paint(
    inverse: NDArray[np.float32],
    runs: NDArray[np.int32],
    normals: NDArray[np.float32],
    boundaries: NDArray[np.uint8],
    picture: NDArray[np.uint8],
) -> None:
    lx, ly, lz = np.float32(_LIGHT[0]), np.float32(_LIGHT[1]), np.float32(_LIGHT[2])
    for i in range(len(runs)):
        y, start, end, label = runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3]
        out, marks = picture[y, 3 * start : 3 * end], boundaries[y, start:end]
        if label == 0:
            measured = inverse[y, start:end]
            for k in range(len(marks)):
                grey = marks[k] | (_UNLABELLED if measured[k] > 0 else 0)
                out[3 * k] = out[3 * k + 1] = out[3 * k + 2] = grey
            continue
        red, green, blue = _channel(label, 0), _channel(label, 1), _channel(label, 2)
        n = normals[y, 3 * start : 3 * end]
        for k in range(len(marks)):
            lit = n[3 * k] * lx + n[3 * k + 1] * ly + n[3 * k + 2] * lz
            shade = np.float32(_AMBIENT) + np.float32(1 - _AMBIENT) * (
                lit if lit > 0 else np.float32(0)
            )
            out[3 * k] = np.int32(red * shade) | marks[k]
            out[3 * k + 1] = np.int32(green * shade) | marks[k]
            out[3 * k + 2] = np.int32(blue * shade) | marks[k]


@helper
def _channel(label: int, channel: int) -> np.float32:
    turn = label * _HUE_STEP - channel / 3
    pure = min(max(abs(6 * (turn - np.floor(turn)) - 3) - 1, 0.0), 1.0)
    share = label * _PALENESS_STEP - np.floor(label * _PALENESS_STEP)
    pale = _LEAST_PALE + (_MOST_PALE - _LEAST_PALE) * share
    return np.float32(_BRIGHTEST * (pale + (1 - pale) * pure))
