"""Each listed pixel against its eight neighbours.

Neighbourhoods are first copied side by side, so that the arithmetic runs on many pixels at once.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.gaps import direction_weight, gap_unit, saturated, slope_free_gap
from range_seg_ros.boundaries.neighbours import AXES, DX, DY, at
from range_seg_ros.kernels.compiled import allocating_kernel, helper
from range_seg_ros.sensing.noise import Noise, pixel_noise

_BATCH = 128  # pixels: the copies stay in the first-level cache
# The rows of a batch. Pixels one and two away, and holes, have one per direction.
_OTHER, _BEYOND, _ACROSS = 0, 8, 16
_OWN, _PER_UNIT, _SPREAD, _LARGEST, _DIRECTION, _DEEPER, _TOTAL, _SQUARES, _END = range(24, 33)


@allocating_kernel
def compare_neighbours(
    inverse: NDArray[np.float32],
    noise: Noise,
    min_step: float,
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    across: NDArray[np.float32],
) -> tuple[NDArray[np.float32], NDArray[np.float32], NDArray[np.uint8]]:
    """Per pixel: the largest gap in units, the effective standard deviation, the gap's direction.

    The effective standard deviation is that of the saturated gaps to the deeper neighbours only.
    """
    height, width = inverse.shape
    count = len(rows)
    largest, spreads = np.zeros(count, np.float32), np.zeros(count, np.float32)
    directions = np.zeros(count, np.uint8)
    batch = np.zeros((_END, _BATCH), np.float32)
    for start in range(0, count, _BATCH):
        size = min(_BATCH, count - start)
        for k in range(size):
            i = np.uint64(start + k)
            y, x = rows[i], columns[i]
            batch[_OWN, k] = at(inverse, y, x)
            for d in range(AXES):
                batch[_ACROSS + d, k] = across[d, i]
            if 2 <= y < height - 2 and 2 <= x < width - 2:
                for d in range(8):
                    batch[_OTHER + d, k] = _inside(inverse, y + DY[d], x + DX[d])
                    batch[_BEYOND + d, k] = _inside(inverse, y + 2 * DY[d], x + 2 * DX[d])
            else:
                for d in range(8):
                    batch[_OTHER + d, k] = at(inverse, y + DY[d], x + DX[d])
                    batch[_BEYOND + d, k] = at(inverse, y + 2 * DY[d], x + 2 * DX[d])
        _compare(batch, noise, min_step)
        for k in range(size):
            i = np.uint64(start + k)
            largest[i], spreads[i] = batch[_LARGEST, k], batch[_SPREAD, k]
            directions[i] = np.int32(batch[_DIRECTION, k])
    return largest, spreads, directions


@helper
def _inside(image: NDArray[np.float32], y: int, x: int) -> np.float32:
    return image[np.uint64(y), np.uint64(x)]  # unsigned, which spares the test for negative indices


@helper
def _compare(batch: NDArray[np.float32], noise: Noise, min_step: float) -> None:
    zero, one = np.float32(0), np.float32(1)
    for k in range(_BATCH):
        own = batch[_OWN, k]
        batch[_PER_UNIT, k] = one / gap_unit(own, pixel_noise(noise, own), min_step)
    for row in range(_LARGEST, _END):
        for k in range(_BATCH):
            batch[row, k] = zero
    for d in range(8):
        weight = direction_weight(d)
        for k in range(_BATCH):
            own, other = batch[_OWN, k], batch[_OTHER + d, k]
            gap = slope_free_gap(batch[_OTHER + (d ^ 1), k], own, other, batch[_BEYOND + d, k])
            across = batch[_ACROSS + d, k]
            gap = (gap * weight if other > 0 else across) * batch[_PER_UNIT, k]
            largest, direction = batch[_LARGEST, k], batch[_DIRECTION, k]
            batch[_LARGEST, k] = max(gap, largest)
            batch[_DIRECTION, k] = max(direction, np.float32(d) if gap > largest else zero)
            batch[_DEEPER, k] += one if ((other > 0) & (other < own)) | (across > 0) else zero
            batch[_TOTAL, k] += saturated(gap)
            batch[_SQUARES, k] += saturated(gap) * saturated(gap)
    for k in range(_BATCH):
        deeper, total = max(batch[_DEEPER, k], one), batch[_TOTAL, k]
        batch[_SPREAD, k] = np.sqrt(max(batch[_SQUARES, k] * deeper - total * total, zero)) / deeper
