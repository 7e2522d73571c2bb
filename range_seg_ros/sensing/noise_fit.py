"""Measuring the noise in a frame, which is what lets one default serve every camera.

Residuals are sampled about planes and between neighbouring pixels. Either kind gives a quantile at
each depth, and a trend over all depths.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Doubles, FloatImage, Floats
from range_seg_ros.kernels.compiled import (
    double,
    helper,
    kernel,
    preparer,
    routine,
    signed,
    single,
    subroutine,
)
from range_seg_ros.kernels.numbers import bits_of, clamp, sample_position
from range_seg_ros.sensing.cells import FIT_LIMIT, LEVELS, Cells, Windows, sampling_step
from range_seg_ros.sensing.grid import Grid
from range_seg_ros.sensing.noise import DEPTH_BINS, DEPTH_SHIFT, REFERENCE_LEVEL, Noise
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.sensing.quantisation import Quantisation, find_quantisation

# About planes
_WINDOW_SAMPLES = 1000  # per level; the quantile of so many is good to a few per cent
_WINDOW_QUANTILE = 0.3  # low enough to pass over the windows that hold an edge
_TRIM = 2.0  # times that quantile; a window with more holds an edge
_TRUSTED_COUNT = 30.0  # windows at one depth that weigh as much as the trend over all depths
_MOST_OFF_TREND = 1.0  # octaves; a depth noisier than this is full of edges instead
_FAINTEST = 0.45  # of a pixel's width in the scene: the floor for noise-free input
_LOUDEST = 0.06  # share of the depth; what scatters more is no surface
_HOPELESS = 0.25  # the same, from which no allowance is made: chance would fit faces to the noise
_COARSEST_TERRACE = 1.2e-3  # 1/m; the deviation of a disparity step half again a Kinect's
_QUIETEST_CELLS = 0.06  # of the windows' noise; even a smooth curve leaves its cells a sixteenth
_OVER_CELLS = 1.5  # the windows' noise over the cells' on a usual camera
_MOST_GROWTH = 0.7  # as on the waviest stereo cameras
# Between pixels
_KINK_SAMPLES = 1500
_KINK_QUANTILE = 0.75  # high enough to see quantisation, low enough to miss creases
_SIGMAS_AT_QUANTILE = 1.15 * 1.58  # Gaussian noise at that quantile, times the kink's gain
_TALLEST_KINK = 0.08  # share of the depth: a larger kink is a step, not noise
_MOST_STEPS = 0.6  # share of samples; more are a camera that delivers nothing but noise
# Both
_EXACT = 2.0**-17  # share of the depth; a smaller residual is the rounding of floats
_FEWEST_ROUGH = 0.09  # share of samples that are not exact; fewer are edges of a noise-free scene
_ROUNDING = 0.29  # 1/sqrt(12), the deviation that rounding to a step of 1 leaves
_TERRACED = 0.5  # share of exact cells from which coarse steps are looked for
_SOMEWHAT_TERRACED = 0.03  # the same, if most other cells are rougher than the coarsest terrace
_GRADES = 16  # per octave. Estimates are rounded to them, so that one pixel seldom moves any

_FIRST_BIN, _END_BIN = (127 - 14) * 4, (127 + 20) * 4  # of the inverse depths that frames can hold
_OCTAVES = (np.arange(DEPTH_BINS) + 0.35) / 4 - 127  # of the inverse depth in the middle of each
_CENTRES = 2.0**_OCTAVES
_SIZE_SHIFT, _SIZES = 20, 256  # residuals count in eighths of an octave, up to 4/m
_LEAST_OCTAVE = -30
_RATIO_STEPS, _LARGEST_RATIO = 128, 4  # bins per deviation, and the deviations that are an edge

_Histogram = Annotated[NDArray[np.uint16], "bins"]


class _Residuals(NamedTuple):
    """A tally of sampled residuals. Size 0 holds the exact ones."""

    sizes: Annotated[NDArray[np.uint16], "depths, _SIZES"]
    counts: Doubles  # by depth
    levels: Doubles  # by depth: the noise that they show, in octaves


def measure_noise(observation: Observation, grid: Grid, cells: Cells, windows: Windows) -> Noise:
    steps = Quantisation(observation.depth_step, 0.0)
    if _is_terraced(grid, cells):
        steps = find_quantisation(observation)
    return _measure(observation.inverse, grid, cells, windows, steps)


@routine
def _measure(
    inverse: FloatImage, grid: Grid, cells: Cells, windows: Windows, steps: Quantisation
) -> Noise:
    by_depth, by_level = np.ones(DEPTH_BINS, np.float32), np.empty(LEVELS, np.float32)
    _measure_patches(grid, cells, windows, steps, _no_residuals(), by_depth)
    ratios = np.zeros((LEVELS, _LARGEST_RATIO * _RATIO_STEPS), np.uint16)
    growth = _measure_levels(grid, cells, windows, ratios, steps, (by_depth, by_level))
    scale, power = _measure_pixels(inverse, steps, _no_residuals())
    return Noise(by_depth, by_level, growth, scale, power)


@preparer
def _no_residuals() -> _Residuals:
    sizes = np.zeros((_END_BIN - _FIRST_BIN, _SIZES), np.uint16)
    return _Residuals(sizes, np.zeros(DEPTH_BINS), np.zeros(DEPTH_BINS))


@kernel
def _is_terraced(grid: Grid, cells: Cells) -> bool:
    fitted = exact = rough = 0
    for cell in range(cells.first, cells.end, sampling_step(grid, cells, signed(200))):
        fitted += cells.misfit[cell] < FIT_LIMIT
        exact += cells.misfit[cell] == 0
        rough += (1.3 * _COARSEST_TERRACE) ** 2 < cells.misfit[cell] < FIT_LIMIT
    return exact > (_SOMEWHAT_TERRACED if 2 * rough > fitted - exact else _TERRACED) * fitted


@helper
def _tally(residuals: _Residuals, inverse: float, residual: float) -> None:
    depth = bits_of(inverse) >> DEPTH_SHIFT
    if _FIRST_BIN <= depth < _END_BIN:
        size = min(max(_size_of(residual), 1), _SIZES - 1) if residual > _EXACT * inverse else 0
        residuals.sizes[depth - _FIRST_BIN, size] += 1
        residuals.counts[depth] += 1


@helper
def _size_of(residual: float) -> int:
    return (bits_of(residual) >> _SIZE_SHIFT) - (127 + _LEAST_OCTAVE) * 8


@subroutine
def _quantile(histogram: _Histogram, start: int, stop: int, share: float) -> tuple[float, float]:
    """The position of a quantile among these bins, and how many samples they hold."""
    total = 0
    for i in range(start, stop):
        total += histogram[i]
    wanted = share * total
    for i in range(start, stop):
        if histogram[i] > wanted:
            return i + wanted / histogram[i], float(total)
        wanted -= histogram[i]
    return 0.0, 0.0


@helper
def _rough_quantile(residuals: _Residuals, depth: int, tallest: float, share: float) -> float:
    """The quantile of the residuals that are neither exact nor steps, if there are enough.

    Between its steps, quantised depth is exact. Only samples across one tell its noise.
    """
    stop = min(max(_size_of(tallest), 1), _SIZES)
    position, rough = _quantile(residuals.sizes[depth - _FIRST_BIN], signed(1), stop, share)
    return position if rough > _FEWEST_ROUGH * residuals.counts[depth] else 0.0


@helper
def _octaves_at(position: float) -> float:
    return np.floor(position / 8) + np.log2(1 + position / 8 % 1) + _LEAST_OCTAVE


@helper
def _rounding(steps: Quantisation, inverse: float) -> float:
    return _ROUNDING * min(max(steps.depth_step * inverse**2, steps.inverse_step), inverse)


@helper
def _graded(octaves: float) -> float:
    return np.rint(octaves * _GRADES) / _GRADES


@subroutine
def _fit_trend(residuals: _Residuals, caution: float) -> tuple[float, float]:
    """Noise as a power of inverse depth: 0 for stereo, 2 for a noise that is even in metres.

    Edges only ever add to a residual, so depths above the trend count less, by `caution`.
    """
    scale, power = 0.0, 0.0
    for attempt in range(3):
        total = x = y = xx = xy = 0.0
        for i in range(_FIRST_BIN, _END_BIN):
            level, octaves = residuals.levels[i], _OCTAVES[i]
            excess = max(level - scale - power * octaves, 0.0) if attempt else 0.0
            weight = residuals.counts[i] / (1 + (caution * excess) ** 2)
            total, x, y = total + weight, x + weight * octaves, y + weight * level
            xx, xy = xx + weight * octaves**2, xy + weight * octaves * level
        if total == 0:
            return -40.0, 1.0  # nothing measured: the floor decides
        prior = 0.005 * total  # decides, for the middle power, when all is at one depth
        power = clamp((xy - x * y / total + prior) / (xx - x * x / total + prior), -0.5, 2.0)
        scale = (y - power * x) / total
    return scale, power


@kernel
def _measure_patches(
    grid: Grid,
    cells: Cells,
    windows: Windows,
    steps: Quantisation,
    residuals: _Residuals,
    by_depth: Floats,
) -> None:
    for cell in range(cells.first, cells.end, sampling_step(grid, cells, signed(_WINDOW_SAMPLES))):
        misfit = windows.misfit[REFERENCE_LEVEL, cell]
        if misfit < FIT_LIMIT:
            _tally(residuals, windows.mean[REFERENCE_LEVEL, cell], np.sqrt(misfit))
    for i in range(_FIRST_BIN, _END_BIN):
        by_depth[i] = max(_FAINTEST * grid.pitch * _CENTRES[i], _rounding(steps, _CENTRES[i]))
        if residuals.counts[i] > 0:
            sizes = residuals.sizes[i - _FIRST_BIN]
            position = _quantile(sizes, signed(0), signed(_SIZES), _WINDOW_QUANTILE)[0]
            if sizes[0] > _FEWEST_ROUGH * residuals.counts[i]:
                rough = _rough_quantile(residuals, i, _COARSEST_TERRACE, _WINDOW_QUANTILE)
                position = max(position, rough)
            residuals.levels[i] = max(_octaves_at(position), np.log2(by_depth[i] + 1e-30))
    scale, power = _fit_trend(residuals, 2.8)
    for i in range(_FIRST_BIN, _END_BIN):
        trend, count = scale + power * _OCTAVES[i], residuals.counts[i]
        own = min(residuals.levels[i] - trend, _MOST_OFF_TREND) * count / (count + _TRUSTED_COUNT)
        by_depth[i] = max(2.0 ** _graded(trend + own), by_depth[i])


@kernel
def _measure_levels(
    grid: Grid,
    cells: Cells,
    windows: Windows,
    ratios: Annotated[NDArray[np.uint16], "LEVELS, bins"],
    steps: Quantisation,
    outputs: tuple[Floats, Floats],
) -> float:
    """Fill `by_level`, bring `by_depth` from a low quantile to the usual, and give the growth."""
    (by_depth, by_level), step = outputs, sampling_step(grid, cells, signed(_WINDOW_SAMPLES))
    for level in range(LEVELS):
        histogram = ratios[level]
        for cell in range(cells.first, cells.end, step):
            misfit, mean = windows.misfit[level, cell], windows.mean[level, cell]
            if misfit < FIT_LIMIT and mean > 0:
                ratio = np.sqrt(misfit) / by_depth[bits_of(mean) >> DEPTH_SHIFT]
                if ratio < _LARGEST_RATIO:
                    histogram[int(_RATIO_STEPS * ratio)] += 1
        low = _quantile(histogram, signed(0), histogram.size, _WINDOW_QUANTILE)[0]
        count, squares = 1e-9, 1e-18
        for i in range(min(int(_TRIM * low) + 1, histogram.size)):
            count, squares = count + histogram[i], squares + histogram[i] * (i + 0.5) ** 2
        by_level[level] = 2.0 ** _graded(np.log2(np.sqrt(squares / count) / _RATIO_STEPS))
    # The quantile understates wavy noise, whose residuals vary widely from window to window.
    typical, widest = max(by_level[REFERENCE_LEVEL], single(1)), LEVELS - 1
    # Among many small things every window holds an edge, and only the cells show the noise.
    crowded = by_level[0] < _QUIETEST_CELLS * typical and not by_level[REFERENCE_LEVEL] < 0.5
    for i in range(_FIRST_BIN, _END_BIN):
        by_cells = max(_OVER_CELLS * by_level[0] * by_depth[i], _COARSEST_TERRACE)
        noise = min(by_depth[i] * typical, by_cells if crowded else np.inf)
        noise = min(noise, _LOUDEST * _CENTRES[i]) if noise < _HOPELESS * _CENTRES[i] else 0.0
        by_depth[i] = max(noise, _rounding(steps, _CENTRES[i]), _EXACT * _CENTRES[i])
    growth = (
        0.0 if crowded else clamp(np.log2(double(by_level[widest] / typical)), 0.0, _MOST_GROWTH)
    )
    for level in range(REFERENCE_LEVEL):
        least = 2.0 ** (level - REFERENCE_LEVEL)  # terraces leave small windows without residual
        by_level[level] = clamp(by_level[level] / typical, least, 1.0)
    by_level[REFERENCE_LEVEL], by_level[widest] = 1.0, 2.0**growth
    return growth


@kernel
def _measure_pixels(
    inverse: FloatImage, steps: Quantisation, residuals: _Residuals
) -> tuple[float, float]:
    height, width = inverse.shape
    count = min(_KINK_SAMPLES, height * width // 2) if min(height, width) > 3 else 0
    for i in range(count):
        y, x = sample_position(i, count, height - 3, width - 3)
        dy, dx = i & 1, 1 - (i & 1)
        a, b = inverse[y, x], inverse[y + dy, x + dx]
        c, d = inverse[y + 2 * dy, x + 2 * dx], inverse[y + 3 * dy, x + 3 * dx]
        if min(a, b, c, d) > 0:  # the middle step, less the slope on either side of it
            _tally(residuals, b, abs(b - c - single(0.5) * (a - b + c - d)))
    for i in range(_FIRST_BIN, _END_BIN):
        if residuals.counts[i] > 0:
            tallest, sizes = _TALLEST_KINK * _CENTRES[i], residuals.sizes[i - _FIRST_BIN]
            tall = _quantile(sizes, min(max(_size_of(tallest), 1), _SIZES), signed(_SIZES), 0.0)[1]
            tallest = np.inf if tall > _MOST_STEPS * residuals.counts[i] > 10 else tallest
            kink = 2.0 ** _octaves_at(_rough_quantile(residuals, i, tallest, _KINK_QUANTILE))
            least = max(_rounding(steps, _CENTRES[i]), _EXACT * _CENTRES[i])
            residuals.levels[i] = np.log2(clamp(kink / _SIGMAS_AT_QUANTILE, least, _CENTRES[i]))
            # A depth's weight lies between one for each depth and one for each pixel.
            samples = residuals.counts[i]
            residuals.counts[i] = samples**1.5 / (samples + _TRUSTED_COUNT)
    scale, power = _fit_trend(residuals, 0.0)
    return _graded(scale), _graded(power)
