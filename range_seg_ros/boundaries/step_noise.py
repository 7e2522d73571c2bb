"""How much the step between neighbouring pixels wavers on a smooth surface, at each depth.

Surfaces are judged by the noise of whole patches. Steps need the noise from pixel to pixel, which
also holds the camera's quantisation, so it is sampled here.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import Scalar, helper, kernel

# A positive float's bits, read as an integer, are its logarithm to within 6%.
_BAND_SHIFT = 22  # two bands of depth per octave
_BANDS = 512
_SIZE_SHIFT = 21  # four bins per octave for the size of a kink
_SIZES = 68  # 17 octaves, up to a kink as large as the depth itself
_SMALLEST_SIZE = (127 << 2) - _SIZES  # the bin of 2**-17: anything less is rounding
_STEP_SIZE = _SIZES - 15  # the bin of 8% of the depth: a larger kink is a step, not noise

_SAMPLES = 1500  # per frame; a band with a tenth of them gets its noise to about 10%
_FEWEST_SAMPLES = 40  # per band; a band with fewer is left out
_QUANTILE = 0.75  # high enough to see quantisation, low enough to miss creases
_SIGMAS_AT_QUANTILE = 1.15 * 1.58  # Gaussian noise at that quantile, times the kink's gain
_ROUNDING = 12**-0.5  # the deviation that rounding to a step of 1 leaves
_FEWEST_KINKED = 0.08  # share of samples; fewer are the edges of a noise-free scene
_MOST_STEPS = 0.6  # share of samples; more are a camera that delivers nothing but noise
# Stereo noise is even in inverse depth (power 0); noise that is even in depth has power 2.
_LOWEST_POWER, _USUAL_POWER, _HIGHEST_POWER = -1.0, 0.5, 2.0
_PRIOR = (0.1 * 2**23) ** 2  # over less than a tenth of an octave, the usual power prevails
_QUIETEST = np.float32(77 << 23)  # the logarithm of 1e-15: smaller floats can be slow to work with
_GOLDEN = 0.6180339887  # spreads samples evenly without falling into step with any pattern


StepNoise = tuple[float, float]  # the slope and intercept of log noise over log inverse depth


@helper
def noise_at(noise: StepNoise, inverse: float) -> Scalar:
    """The noise of one pixel, in 1/m."""
    power, scale = np.float32(noise[0]), np.float32(noise[1])
    logarithm = np.float32(np.float32(inverse).view(np.int32))
    return np.int32(max(power * logarithm + scale, _QUIETEST)).view(np.float32)


@helper
def sample_position(index: int, count: int, height: int, width: int) -> tuple[int, int]:
    """The row and column of one of `count` samples that cover an image evenly."""
    return index * height // count, int((index * _GOLDEN - int(index * _GOLDEN)) * width)


@kernel
def fit_step_noise(inverse: NDArray[np.float32], depth_step: float) -> StepNoise:
    """Sample the frame's kinks, and fit their size as a power of the inverse depth.

    The noise is never less than what rounding to `depth_step` metres leaves.
    """
    height, width = inverse.shape
    bits = inverse.view(np.int32)
    sample_count = min(_SAMPLES, (height * width) // 2) if min(height, width) > 3 else 0
    bands = np.zeros(sample_count, np.int32)
    kinks = np.zeros(sample_count, np.float32)
    taken = 0
    lowest, highest = _BANDS, -1
    for i in range(sample_count):
        y, x = sample_position(i, sample_count, height - 3, width - 3)
        dy, dx = i & 1, 1 - (i & 1)
        a, b = inverse[y, x], inverse[y + dy, x + dx]
        c, d = inverse[y + 2 * dy, x + 2 * dx], inverse[y + 3 * dy, x + 3 * dx]
        if min(a, b, c, d) > 0:
            # The middle step, less the slope on either side of it.
            kinks[taken] = abs(b - c - np.float32(0.5) * (a - b + c - d)) / b
            band = bits[y + dy, x + dx] >> _BAND_SHIFT
            bands[taken] = band
            lowest, highest = min(lowest, band), max(highest, band)
            taken += 1

    counts = np.zeros(max(highest - lowest + 1, 0) * _SIZES, np.int32)
    sizes = kinks.view(np.int32)
    for i in range(taken):
        size = min(max((sizes[i] >> _SIZE_SHIFT) - _SMALLEST_SIZE, 0), _SIZES - 1)
        counts[(bands[i] - lowest) * _SIZES + size] += 1

    weight = sum_x = sum_y = sum_xx = sum_xy = 0.0
    for band in range(lowest, highest + 1):
        share, samples = _band_noise(counts, (band - lowest) * _SIZES)
        middle = (2 * band + 1) << (_BAND_SHIFT - 1)
        typical: Scalar = np.int32(middle).view(np.float32)
        share = min(max(share, _ROUNDING * depth_step * typical), 1.0)
        if share > 0 and samples > min(_FEWEST_SAMPLES, taken // 4):
            noise = np.float32(share * typical)
            log_x, log_y = float(middle), float(noise.view(np.int32))
            vote = np.sqrt(samples)  # between one per band and one per pixel
            weight += vote
            sum_x += vote * log_x
            sum_y += vote * log_y
            sum_xx += vote * log_x * log_x
            sum_xy += vote * log_x * log_y
    if weight == 0:
        return 0.0, 0.0
    mean_x, mean_y = sum_x / weight, sum_y / weight
    power = (sum_xy / weight - mean_x * mean_y + _PRIOR * _USUAL_POWER) / (
        sum_xx / weight - mean_x * mean_x + _PRIOR
    )
    power = min(max(power, _LOWEST_POWER), _HIGHEST_POWER)
    return power, mean_y - power * mean_x


@helper
def _band_noise(counts: NDArray[np.int32], start: int) -> tuple[float, int]:
    """From one band's histogram of kinks: its noise as a share of depth, and its samples."""
    total = steps = 0
    for size in range(_SIZES):
        total += counts[start + size]
        steps += counts[start + size] * (size >= _STEP_SIZE)
    # Samples without any kink are left out: between its steps, quantised depth has none.
    kinked = total - counts[start] - (steps if steps < _MOST_STEPS * total else 0)
    if kinked <= _FEWEST_KINKED * total:
        return 0.0, total
    remaining = _QUANTILE * kinked
    size = 1
    while remaining > counts[start + size]:
        remaining -= counts[start + size]
        size += 1
    kink = 2.0 ** (size // 4 - _SIZES // 4) * (
        1 + (size % 4 + remaining / counts[start + size]) / 4
    )
    return kink / _SIGMAS_AT_QUANTILE, total
