"""How much the step between neighbouring pixels wavers on a smooth surface, at each depth.

Surfaces are judged by the noise of whole patches. Steps need the noise from pixel to pixel, which
also holds the camera's quantisation, so it is sampled here.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel

# A float's leading bits are its logarithm: shifting them out gives two bins per octave.
BAND_SHIFT = 22
BANDS = 512
_SIZE_SHIFT = 21  # four bins per octave for the size of a kink
_SIZES = 68  # 17 octaves, up to a kink as large as the depth itself
_SMALLEST_SIZE = (127 << 2) - _SIZES  # the bin of 2**-17: anything less is rounding
_STEP_SIZE = _SIZES - 15  # the bin of 8% of the depth: a larger kink is a step, not noise

_SAMPLES = 3000  # per frame; a band with a tenth of them gets its noise to about 8%
_FEWEST_SAMPLES = 40  # per band; a band with fewer borrows from the nearest that has enough
_QUANTILE = 0.75  # high enough to see quantisation, low enough to miss creases
_SIGMAS_AT_QUANTILE = 1.15 * 1.58  # Gaussian noise at that quantile, times the kink's gain
_FEWEST_KINKED = 0.08  # share of samples; fewer are the edges of a noise-free scene
_MOST_STEPS = 0.6  # share of samples; more are a camera that delivers nothing but noise
_GOLDEN = 0.6180339887  # spreads samples evenly without falling into step with any pattern


@kernel
def step_noise(inverse: NDArray[np.float32]) -> tuple[NDArray[np.float32], float, float]:
    """The noise of one pixel as a share of its depth, for each band of inverse depth.

    Also returns the least noise of any measured band: as a share, and in 1/m.
    """
    height, width = inverse.shape
    bits = inverse.view(np.int32)
    sample_count = min(_SAMPLES, (height * width) // 2) if min(height, width) > 3 else 0
    bands = np.zeros(sample_count, np.int32)
    kinks = np.zeros(sample_count, np.float32)
    taken = 0
    lowest, highest = BANDS, -1
    for i in range(sample_count):
        y = i * (height - 3) // sample_count
        x = int((i * _GOLDEN - int(i * _GOLDEN)) * (width - 3))
        dy, dx = i & 1, 1 - (i & 1)
        a, b = inverse[y, x], inverse[y + dy, x + dx]
        c, d = inverse[y + 2 * dy, x + 2 * dx], inverse[y + 3 * dy, x + 3 * dx]
        if min(a, b, c, d) > 0:
            # The middle step, less the slope on either side of it.
            kinks[taken] = abs(b - c - np.float32(0.5) * (a - b + c - d)) / b
            band = bits[y + dy, x + dx] >> BAND_SHIFT
            bands[taken] = band
            lowest, highest = min(lowest, band), max(highest, band)
            taken += 1

    counts = np.zeros(max(highest - lowest + 1, 0) * _SIZES, np.int32)
    sizes = kinks.view(np.int32)
    for i in range(taken):
        size = min(max((sizes[i] >> _SIZE_SHIFT) - _SMALLEST_SIZE, 0), _SIZES - 1)
        counts[(bands[i] - lowest) * _SIZES + size] += 1

    noise = np.zeros(BANDS, np.float32)
    last = -1
    least_share = least = np.inf
    for band in range(lowest, highest + 1):
        level = _band_noise(counts, (band - lowest) * _SIZES, min(_FEWEST_SAMPLES, taken // 4 + 1))
        if level >= 0:
            for other in range((last + band + 1) // 2 if last >= 0 else 0, BANDS):
                noise[other] = level
            last = band
            least_share = min(least_share, level)
            least = min(least, level * np.int32(band << BAND_SHIFT).view(np.float32))
    return (noise, least_share, least) if last >= 0 else (noise, 0.0, 0.0)


@helper
def _band_noise(counts: NDArray[np.int32], start: int, fewest: int) -> float:
    """The noise shown by one band's histogram of kinks, or -1 if it holds too few."""
    total = steps = 0
    for size in range(_SIZES):
        total += counts[start + size]
        steps += counts[start + size] * (size >= _STEP_SIZE)
    if total < fewest:
        return -1.0
    # Samples without any kink are left out: between its steps, quantised depth has none.
    kinked = total - counts[start] - (steps if steps < _MOST_STEPS * total else 0)
    if kinked <= _FEWEST_KINKED * total:
        return 0.0
    remaining = _QUANTILE * kinked
    size = 1
    while remaining > counts[start + size]:
        remaining -= counts[start + size]
        size += 1
    kink = 2.0 ** (size // 4 - _SIZES // 4) * (
        1 + (size % 4 + remaining / counts[start + size]) / 4
    )
    return kink / _SIGMAS_AT_QUANTILE
