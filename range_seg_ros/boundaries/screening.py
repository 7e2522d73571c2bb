"""The one pass over the whole frame: it lists the few pixels that may lie on a boundary."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.gaps import DIAGONAL_WEIGHT, FAINTEST, gap_unit
from range_seg_ros.kernels.compiled import Scalar, allocating_kernel, helper
from range_seg_ros.kernels.flags import list_flagged
from range_seg_ros.sensing.noise import Noise, pixel_noise
from range_seg_ros.sensing.observation import is_blank


@allocating_kernel
def screen(
    inverse: NDArray[np.float32],
    noise: Noise,
    min_step: float,
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
) -> int:
    """List, in raster order, the pixels beside a hole or beside a clearly deeper pixel.

    Returns how many entries of `rows` and `columns` were written.
    """
    height, width = inverse.shape
    bits = inverse.view(np.int32)  # positive floats sort like their bits, which vectorise better
    flat = bits.reshape(-1)
    flags = np.zeros((width + 63) // 64 * 64, np.uint8)
    count = 0
    for y in range(height):
        above, row, below = bits[max(y - 1, 0)], bits[y], bits[min(y + 1, height - 1)]
        if is_blank(inverse[y]):
            continue
        # Inner rows run on past both ends, since a loop's odd remainder is not vectorised.
        skip = 0 if 1 < y < height - 2 else 1
        up, middle = np.uint64(max(y - 1, 0) * width + skip), np.uint64(y * width + skip)
        down, one = np.uint64(min(y + 1, height - 1) * width + skip), np.uint64(1)
        for i in range(width - 2 * skip):
            x = np.uint64(i)
            a, b, c = up + x, middle + x, down + x
            straight = min(flat[b - one], flat[b + one], flat[a], flat[c])
            diagonal = min(flat[a - one], flat[a + one], flat[c - one], flat[c + one])
            flags[x + np.uint64(skip)] = _stands_out(flat[b], straight, diagonal, noise, min_step)
        for edge, inner in ((0, min(1, width - 1)), (width - 1, max(width - 2, 0))):
            deepest = min(row[inner], above[edge], below[edge], above[inner], below[inner])
            flags[edge] = _stands_out(row[edge], deepest, deepest, noise, min_step)
        before, count = count, list_flagged(flags, 0, columns, count)
        for i in range(before, count):
            rows[i] = y
    return count


@helper
def _stands_out(pixel: int, straight: int, diagonal: int, noise: Noise, min_step: float) -> bool:
    own: Scalar = np.int32(pixel).view(np.float32)
    least = np.float32(FAINTEST) * gap_unit(own, pixel_noise(noise, own), min_step)
    # Missing depth is 0, so it counts as deeper wherever the noise is less than the depth itself.
    return (np.int32(straight).view(np.float32) < own - least) | (
        np.int32(diagonal).view(np.float32) < own - least * np.float32(1 / DIAGONAL_WEIGHT)
    )
