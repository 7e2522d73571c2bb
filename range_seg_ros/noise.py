"""The sensor's noise, measured in each frame, by depth and by patch size.

Every threshold is a multiple of it, which is what lets one default serve every camera.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import FIT_LIMIT, LEVELS, MEAN, MISFIT, X_PER_U, Cells, sampling_step
from range_seg_ros.compiled import helper, kernel, signed

# A float32's leading bits are a logarithm for free: shifted so, they count quarter octaves.
DEPTH_SHIFT = 21
_DEPTH_BINS = 1 << (31 - DEPTH_SHIFT)
_MISFIT_SHIFT, _MISFIT_BINS = 21, 256  # quarter octaves of variance, from 2^-60 to 2^4
_LEAST_MISFIT_BIN = (127 - 60) * 4

REFERENCE_LEVEL = 2  # windows of 16 pixels: the largest that clutter leaves many of
_SAMPLES = 1000  # windows per level; the quantile of so many is good to a few per cent
_TRIM = 2.0  # times that quantile; a window with more holds an edge
_QUANTILE = 0.3  # low enough to pass over the windows that hold an edge
_TRUSTED_COUNT = 30.0  # windows at one depth that weigh as much as the trend over all depths
_MOST_OFF_TREND = 0.7  # natural log; a depth noisier than this is full of edges instead
_FAINTEST = 0.45  # of a pixel's width in the scene: the floor for noise-free input
_ROUNDING = 0.29  # 1/sqrt(12), the deviation that rounding to a step of 1 leaves
_COARSEST_TERRACE = 1.2e-3  # 1/m; the deviation of a disparity step half again a Kinect's
_QUIETEST_CELLS = 0.06  # of the windows' noise; even a smooth curve leaves its cells a sixteenth
_OVER_CELLS = 1.5  # the windows' noise over the cells' on a usual camera
_MOST_GROWTH = 0.7  # as on the waviest stereo cameras


class Noise(NamedTuple):
    """Deviation of inverse depth (1/m) from a fitted plane.

    `by_depth[bits of the float32 inverse depth >> DEPTH_SHIFT]` is for a patch of 16 pixels.
    `by_level` are factors on it for patches of 4, 8, 16 and 32. Beyond those it grows as the
    patch's width to the power `growth`.
    """

    by_depth: NDArray[np.float32]
    by_level: NDArray[np.float32]
    growth: float

    def at(self, inverse: NDArray[np.float32]) -> NDArray[np.float32]:
        """The deviation at these inverse depths, for a patch of 16 pixels."""
        return self.by_depth[inverse.view(np.int32) >> DEPTH_SHIFT]


# The inverse depth in the middle of each bin, within the range that frames can hold.
_BIN_CENTRES = (2.0 ** ((np.arange(_DEPTH_BINS) + 0.35) / 4 - 127)).clip(1e-7, 1e7)
_LOG_CENTRES = np.log(_BIN_CENTRES)
_FIRST_BIN, _END_BIN = (127 - 22) * 4, (127 + 22) * 4


def measure_noise(cells: Cells, depth_step: float) -> Noise:
    """Estimate the noise from a low quantile of the windows' residuals."""
    by_depth, by_level = np.ones(_DEPTH_BINS, np.float32), np.ones(LEVELS, np.float32)
    grid, fits = cells.grid, cells.fits
    pitch = abs(
        float(grid.rays[X_PER_U, grid.first + grid.rows // 2 * grid.stride + grid.columns // 2])
    )
    bits = fits.view(np.int32)
    _measure_by_depth(fits, bits, cells.first, cells.end, grid.stride, depth_step, pitch, by_depth)
    growth = _measure_by_level(fits, bits, cells.first, cells.end, grid.stride, by_depth, by_level)
    return Noise(by_depth, by_level, growth)


@helper
def _quantile(histogram: NDArray, start: int, stop: int) -> tuple[float, float]:
    """The position of the low quantile among these bins, and how many samples they hold."""
    total = 0
    for i in range(start, stop):
        total += histogram[i]
    wanted = _QUANTILE * total
    for i in range(start, stop):
        if histogram[i] > wanted:
            return i + wanted / histogram[i], float(total)
        wanted -= histogram[i]
    return 0.0, 0.0


@kernel
def _measure_by_depth(
    fits: NDArray,
    bits: NDArray,
    first: int,
    end: int,
    stride: int,
    depth_step: float,
    pitch: float,
    by_depth: NDArray,
) -> None:
    histograms = np.zeros((_END_BIN - _FIRST_BIN, _MISFIT_BINS), np.uint16)
    counts, levels = np.zeros(_DEPTH_BINS), np.zeros(_DEPTH_BINS)
    for cell in range(first, end, sampling_step(first, end, stride, signed(_SAMPLES))):
        depth_bin = bits[REFERENCE_LEVEL, MEAN, cell] >> DEPTH_SHIFT
        if fits[REFERENCE_LEVEL, MISFIT, cell] < FIT_LIMIT and _FIRST_BIN <= depth_bin < _END_BIN:
            misfit_bin = (bits[REFERENCE_LEVEL, MISFIT, cell] >> _MISFIT_SHIFT) - _LEAST_MISFIT_BIN
            histograms[depth_bin - _FIRST_BIN, min(max(misfit_bin, 0), _MISFIT_BINS - 1)] += 1
            counts[depth_bin] += 1
    terrace_bin = int(4 * (60 + 2 * np.log2(_COARSEST_TERRACE)))
    for i in range(_FIRST_BIN, _END_BIN):
        if counts[i] > 0:
            histogram = histograms[i - _FIRST_BIN]
            position, _ = _quantile(histogram, 0, _MISFIT_BINS)
            if histogram[0] > 0.1 * counts[i]:
                # Windows of one value lie on terraces of quantised depth, or on a noise-free wall.
                # Only those that cross a terrace's low step tell the noise.
                stepped, steps = _quantile(histogram, 1, terrace_bin)
                position = max(position, stepped) if steps > 0.1 * counts[i] else position
            measured = 0.5 * np.log(2.0) * (position / 4 - 60)
            levels[i] = max(measured, np.log(_floor(_BIN_CENTRES[i], depth_step, pitch)))
    intercept, power = _fit_trend(counts, levels)
    for i in range(_FIRST_BIN, _END_BIN):
        trend = intercept + power * _LOG_CENTRES[i]
        own = min(levels[i] - trend, _MOST_OFF_TREND) * counts[i] / (counts[i] + _TRUSTED_COUNT)
        by_depth[i] = max(np.exp(trend + own), _floor(_BIN_CENTRES[i], depth_step, pitch))


@helper
def _floor(inverse: float, depth_step: float, pitch: float) -> float:
    return inverse * min(max(_FAINTEST * pitch, _ROUNDING * depth_step * inverse), 1.0)


@helper
def _fit_trend(counts: NDArray, levels: NDArray) -> tuple[float, float]:
    """Noise as a power of inverse depth: 0 for stereo, 2 for a noise that is even in metres."""
    intercept, power = 0.0, 0.0
    for attempt in range(3):
        total = x = y = xx = xy = 0.0
        for i in range(_FIRST_BIN, _END_BIN):
            excess = max(levels[i] - intercept - power * _LOG_CENTRES[i], 0.0) if attempt else 0.0
            weight = counts[i] / (1 + (4 * excess) ** 2)  # edges only ever add to a residual
            total += weight
            x, y = x + weight * _LOG_CENTRES[i], y + weight * levels[i]
            xx, xy = xx + weight * _LOG_CENTRES[i] ** 2, xy + weight * _LOG_CENTRES[i] * levels[i]
        if total == 0:
            return -30.0, 1.0  # nothing measured: the floor decides
        prior = 0.002 * total  # decides, for the middle power, when all is at one depth
        power = min(max((xy - x * y / total + prior) / (xx - x * x / total + prior), 0.0), 2.0)
        intercept = (y - power * x) / total
    return intercept, power


@kernel
def _measure_by_level(
    fits: NDArray,
    bits: NDArray,
    first: int,
    end: int,
    stride: int,
    by_depth: NDArray,
    by_level: NDArray,
) -> float:
    steps = 128  # histogram bins per unit of deviation
    for level in range(LEVELS):
        histogram = np.zeros(4 * steps, np.uint16)
        for cell in range(first, end, sampling_step(first, end, stride, signed(_SAMPLES))):
            if fits[level, MISFIT, cell] < FIT_LIMIT and fits[level, MEAN, cell] > 0:
                expected = by_depth[bits[level, MEAN, cell] >> DEPTH_SHIFT]
                ratio = np.sqrt(fits[level, MISFIT, cell]) / expected
                if ratio < 4:  # any more is an edge
                    histogram[int(steps * ratio)] += 1
        low = _quantile(histogram, 0, 4 * steps)[0]
        windows, squares = 1e-9, 0.0
        for i in range(min(int(_TRIM * low) + 1, 4 * steps)):
            windows, squares = windows + histogram[i], squares + histogram[i] * (i + 0.5) ** 2
        by_level[level] = np.sqrt(squares / windows) / steps
    # The quantile understates wavy noise, whose residuals vary widely from window to window.
    typical = max(by_level[REFERENCE_LEVEL], 1.0)
    if by_level[0] < _QUIETEST_CELLS * typical:
        # Among many small things every window holds an edge, and only the cells show the noise.
        for i in range(_FIRST_BIN, _END_BIN):
            by_cells = max(_OVER_CELLS * by_level[0] * by_depth[i], _COARSEST_TERRACE)
            by_depth[i] = min(by_depth[i] * typical, by_cells)
        by_level[LEVELS - 1] = typical
    else:
        for i in range(_FIRST_BIN, _END_BIN):
            by_depth[i] *= typical
    for level in range(LEVELS):
        by_level[level] /= typical
    widest = LEVELS - 1
    growth = np.log2(max(by_level[widest], 0.1) / max(by_level[REFERENCE_LEVEL], 1.0))
    growth = min(max(growth, 0.0), _MOST_GROWTH)
    for level in range(REFERENCE_LEVEL):
        least = 2.0 ** (level - REFERENCE_LEVEL)  # terraces leave small windows without residual
        by_level[level] = min(max(by_level[level], least), 1.0)
    by_level[REFERENCE_LEVEL], by_level[widest] = 1.0, 2.0**growth
    return growth
