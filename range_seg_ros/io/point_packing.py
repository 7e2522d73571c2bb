"""Interleaves the images of coordinates, labels and colours into a cloud's points."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import allocating_kernel


def pack_points(
    xyz: NDArray, turn: NDArray, labels: NDArray, rgb: NDArray, data: NDArray[np.uint8]
) -> None:
    """Fill `data` with each pixel's `turn @ xyz`, label and, unless `rgb` is empty, colour."""
    views = data.view(np.float32), data.view(np.uint32)
    _pack(xyz.ravel(), turn.astype(np.float32).ravel(), labels.ravel(), rgb.ravel(), *views)


def warm_up() -> None:
    """Compile or load the packer, so that the first frame does not wait for it."""
    none = np.zeros(0, np.uint8)
    pack_points(np.zeros(0, np.float32), np.eye(3), np.zeros(0, np.uint16), none, none)


@allocating_kernel
def _pack(
    xyz: NDArray, turn: NDArray, labels: NDArray, rgb: NDArray, floats: NDArray, words: NDArray
) -> None:
    xx, xy, xz, yx, yy, yz, zx, zy, zz = turn
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    stride = np.uint64(5 if rgb.size else 4)
    for pixel in range(labels.size):
        source, point = three * np.uint64(pixel), stride * np.uint64(pixel)
        x, y, z = xyz[source], xyz[source + one], xyz[source + two]
        floats[point] = xx * x + xy * y + xz * z
        floats[point + one] = yx * x + yy * y + yz * z
        floats[point + two] = zx * x + zy * y + zz * z
        words[point + three] = labels[pixel]
        if rgb.size:
            red, green = np.uint32(rgb[source]), np.uint32(rgb[source + one])
            words[point + four] = red << 16 | green << 8 | rgb[source + two]
