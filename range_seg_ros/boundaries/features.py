"""Two features per pixel: the largest gap to a deeper neighbour, and the spread of those gaps."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from range_seg_ros.boundaries.gaps import gap_across_hole, gap_to_neighbour
from range_seg_ros.boundaries.neighbours import AXES, DX, DY, at, spans_across_holes
from range_seg_ros.boundaries.screening import screen
from range_seg_ros.boundaries.step_noise import BAND_SHIFT, step_noise
from range_seg_ros.compiled import kernel
from range_seg_ros.frame import Frame

LEVELS = 32  # per feature; a pixel's bin is largest * LEVELS + spread

_SIGMAS = 6.5  # the unit of a gap, where the noise sets it; its tails are far from Gaussian
_FAINTEST = 0.7  # units: a gap up to here has the feature 0
_CLEAREST = 1.35  # units: from here on it has the feature 1, so the deepest step sets no scale
_DIAGONAL_WEIGHT = 0.75  # a diagonal neighbour is farther, so a fold falls more on the way to it
_LEAST_MEAN = 0.4  # of the first feature; a group that is fainter on average is noise


class Features(NamedTuple):
    """The pixels whose features are not zero, and the histogram that is clustered for them."""

    rows: NDArray[np.int32]
    columns: NDArray[np.int32]
    bins: NDArray[np.int16]
    directions: NDArray[np.uint8]  # of the largest gap
    weights: NDArray[np.float64]  # per bin
    candidates: NDArray[np.bool_]  # per bin: may it be a landmark?
    least_mean: float  # what the guard asks of the boundary group's first feature


def scaled_features(frame: Frame, min_step: float) -> Features:
    """Features free of slope, in units of the noise or of `min_step`, whichever is larger."""
    inverse = frame.inverse
    noise, share, floor = step_noise(inverse)
    rows, columns = np.empty((2, inverse.size), np.int32)
    count = screen(
        inverse,
        _FAINTEST * max(min_step, _SIGMAS * share),
        _FAINTEST * _SIGMAS * floor,
        rows,
        columns,
    )
    rows, columns = rows[:count], columns[:count]
    spans = spans_across_holes(inverse, rows, columns)
    bins, directions = np.empty(count, np.int16), np.empty(count, np.uint8)
    weights = np.zeros(LEVELS * LEVELS)
    count = _measure(
        inverse, noise, min_step, frame.camera.fx, spans, rows, columns, bins, directions, weights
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
        _LEAST_MEAN,
    )


@kernel
def _measure(
    inverse: NDArray[np.float32],
    noise_by_band: NDArray[np.float32],
    min_step: float,
    focal: float,
    spans: NDArray[np.int32],
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    bins: NDArray[np.int16],
    directions: NDArray[np.uint8],
    weights: NDArray[np.float64],
) -> int:
    """Bin the listed pixels. Those with a gap move to the front; returns their number."""
    count = 0
    for i in range(len(rows)):
        y, x = rows[i], columns[i]
        own = inverse[y, x]
        noise = noise_by_band[np.float32(own).view(np.int32) >> BAND_SHIFT]
        unit = own * max(min_step, _SIGMAS * noise)
        stepped = own - _FAINTEST * unit
        deeper = steps = 0
        for d in range(8):
            other = at(inverse, y + DY[d], x + DX[d])
            measured = other > 0
            across = d < AXES and spans[i, d] > 0
            deeper += (measured & (other < own)) | across
            steps |= ((measured & (other < stepped)) | across) << d

        largest = total = squares = 0.0
        direction = 0
        per_unit = 1 / unit
        while steps:
            d = trailing_zeros(steps)
            steps &= steps - 1
            if d < AXES and spans[i, d] > 0:
                gap = gap_across_hole(inverse, y, x, DY[d], DX[d], spans[i, d], focal)
            else:
                gap = gap_to_neighbour(inverse, y, x, DY[d], DX[d], noise)
            gap *= per_unit * (1.0 if d < AXES else _DIAGONAL_WEIGHT)
            direction = d if gap > largest else direction
            largest = max(largest, gap)
            value = min(max((gap - _FAINTEST) / (_CLEAREST - _FAINTEST), 0.0), 1.0)
            total += value
            squares += value * value

        if largest > _FAINTEST:
            first = min((largest - _FAINTEST) / (_CLEAREST - _FAINTEST), 1.0)
            spread = np.sqrt(max(squares * deeper - total * total, 0.0)) / deeper
            index = int(first * (LEVELS - 1) + 0.5) * LEVELS + int(spread * (LEVELS - 1) + 0.5)
            rows[count], columns[count] = y, x
            bins[count], directions[count] = index, direction
            weights[index] += 1
            count += 1
    return count
