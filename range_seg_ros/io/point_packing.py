"""Interleaves each pixel's coordinates, label and colour into a cloud's points."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.kernels.arrays import Bytes, Floats, Ids
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.numbers import bits_of
from range_seg_ros.scene.points import point_on
from range_seg_ros.sensing.observation import Observation

_Pixels = tuple[Floats, Floats, Floats, Ids]  # inverse depth, the rays' x and y, and labels


def pack_points(
    seen: Observation, turn: NDArray, labels: NDArray, rgb: NDArray, data: Bytes
) -> None:
    """Fill `data` with each pixel's turned point, label and, unless `rgb` is empty, colour."""
    pixels = seen.inverse.ravel(), seen.rays.x.ravel(), seen.rays.y.ravel(), labels.ravel()
    _pack(pixels, turn.astype(np.float32).ravel(), rgb.ravel(), data.view(np.uint32))


def warm_up() -> None:
    """Compile or load the packer, so that the first frame does not wait for it."""
    seen = Observation(np.ones((1, 1), np.float32), Camera(1, 1, 0, 0))
    pack_points(
        seen, np.eye(3), np.zeros(1, np.uint16), np.zeros(0, np.uint8), np.zeros(16, np.uint8)
    )


@kernel
def _pack(pixels: _Pixels, turn: Floats, rgb: Bytes, words: NDArray[np.uint32]) -> None:
    if rgb.size:  # a known stride vectorises
        _pack_by(5, pixels, turn, rgb, words)
    else:
        _pack_by(4, pixels, turn, rgb, words)


@helper
def _pack_by(
    stride: int, pixels: _Pixels, turn: Floats, rgb: Bytes, words: NDArray[np.uint32]
) -> None:
    inverse, ray_x, ray_y, labels = pixels
    for i in range(labels.size):
        x, y, z = point_on(inverse[i], ray_x[i], ray_y[i])
        for axis in range(3):
            turned = turn[3 * axis] * x + turn[3 * axis + 1] * y + turn[3 * axis + 2] * z
            words[stride * i + axis] = bits_of(turned)
        words[stride * i + 3] = labels[i]
        if stride > 4:
            words[stride * i + 4] = rgb[3 * i] << 16 | rgb[3 * i + 1] << 8 | rgb[3 * i + 2]
