"""Two features per pixel: the largest gap to a deeper neighbour, and the spread of those gaps."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.comparison import compare_neighbours
from range_seg_ros.boundaries.gaps import (
    FAINTEST,
    TALLEST_TERRACE,
    direction_weight,
    gap_unit,
    saturated,
    terrace_height,
)
from range_seg_ros.boundaries.holes import gaps_across_holes
from range_seg_ros.boundaries.neighbours import DX, DY, at
from range_seg_ros.boundaries.screening import screen
from range_seg_ros.kernels.compiled import allocating_kernel
from range_seg_ros.sensing.noise import Noise, pixel_noise
from range_seg_ros.sensing.observation import Observation

LEVELS = 32  # per feature; a pixel's bin is largest * LEVELS + spread

_AFFINITY_WIDTH = 0.3  # each end of a feature's range is one group, and the two ends are not
_LEAST_MEAN = 0.4  # of the first feature; a group that is fainter on average is noise


class Features(NamedTuple):
    """The pixels whose features are not zero, and the histogram that is clustered for them."""

    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    bins: NDArray[np.int16]
    directions: NDArray[np.uint8]  # of the largest gap
    weights: NDArray[np.float64]  # per bin
    candidates: NDArray[np.bool_]  # per bin: may it be a landmark?
    affinity_width: float  # the distance between features over which their affinity fades
    least_mean: float  # what the guard asks of the boundary group's first feature


def scaled_features(frame: Observation, noise: Noise, min_step: float) -> Features:
    """Features free of slope, in units of the noise or of `min_step`, whichever is larger."""
    inverse = frame.inverse
    rows, columns = np.empty(inverse.size, np.int32), np.empty(inverse.size, np.int32)
    count = screen(inverse, noise, min_step, rows, columns)
    rows, columns = rows[:count], columns[:count]
    across = gaps_across_holes(inverse, noise, min_step, frame.camera.fx, rows, columns)
    largest, spreads, directions = compare_neighbours(
        inverse, noise, min_step, rows, columns, across
    )
    bins, weights = np.empty(count, np.int16), np.zeros(LEVELS * LEVELS)
    count = _bin(
        inverse, noise, min_step, largest, spreads, rows, columns, directions, bins, weights
    )
    # At their true number, the smooth pixels would push the cut up in frames with few boundaries.
    weights[0] = max(count, 1)
    return Features(
        rows[:count],
        columns[:count],
        bins[:count],
        directions[:count],
        weights,
        weights > 0,
        _AFFINITY_WIDTH,
        _LEAST_MEAN,
    )


@allocating_kernel
def _bin(
    inverse: NDArray[np.float32],
    noise: Noise,
    min_step: float,
    largest: NDArray[np.float32],
    spreads: NDArray[np.float32],
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    directions: NDArray[np.uint8],
    bins: NDArray[np.int16],
    weights: NDArray[np.float64],
) -> int:
    """Discount terraces, and bin the pixels that keep a gap. They move to the front of the lists.

    Returns their number.
    """
    count = 0
    for i in range(len(rows)):
        if largest[i] <= FAINTEST:
            continue
        y, x, d = rows[i], columns[i], directions[i]
        own, other = at(inverse, y, x), at(inverse, y + DY[d], x + DX[d])
        gap = largest[i]
        if own - other < TALLEST_TERRACE * own:
            sigma = pixel_noise(noise, own)
            left = own - other - terrace_height(inverse, y, x, DY[d], DX[d], sigma)
            gap = min(gap, left * direction_weight(d) / gap_unit(own, sigma, min_step))
        first = saturated(gap)
        second = spreads[i] * first / saturated(largest[i])
        index = int(first * (LEVELS - 1) + 0.5) * LEVELS + int(second * (LEVELS - 1) + 0.5)
        if index >= LEVELS:
            rows[count], columns[count], directions[count], bins[count] = y, x, d, index
            weights[index] += 1
            count += 1
    return count
