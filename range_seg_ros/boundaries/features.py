"""Two features for each drop: its gap from one pixel to the next, and its gap at any scale."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.boundaries.drops import find_drops
from range_seg_ros.boundaries.gaps import (
    BATCH,
    SIDE,
    WAVE_WEIGHT,
    Profile,
    Scales,
    blurred_gap,
    gap_unit,
    nearer,
    sharp_gap,
)
from range_seg_ros.boundaries.holes import gap_across_hole
from range_seg_ros.boundaries.neighbours import at
from range_seg_ros.kernels.arrays import FloatImage, Floats, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed, single
from range_seg_ros.sensing.noise import Noise, patch_noise, pixel_noise

# The unit of a blurred gap is larger, since it spans more pixels.
_BLURRED_STEPS = 1.65  # times the smallest step
_BLURRED_NOISE = 1.55  # times the noise


class Features(NamedTuple):
    """Gaps are in units of the smallest step, or of the noise if that is larger."""

    drops: Records  # of drops.DROP
    sharp: Floats
    tallest: Floats  # the larger of the sharp and the blurred gap


class _Batch(NamedTuple):
    profiles: Floats  # as gaps.Profile says
    spans: Floats
    waves: Floats  # the noise of a patch


@routine
def measure_features(inverse: FloatImage, noise: Noise, scales: Scales) -> Features:
    drops = find_drops(inverse, noise, scales)
    sharp, tallest = (
        np.empty(len(drops) + BATCH, np.float32),
        np.empty(len(drops) + BATCH, np.float32),
    )
    batch = _Batch(
        np.zeros(2 * SIDE * BATCH, np.float32),
        np.zeros(BATCH, np.float32),
        np.zeros(BATCH, np.float32),
    )
    _measure(inverse, noise, scales, batch, Features(drops, sharp, tallest))
    return Features(drops, sharp[: len(drops)], tallest[: len(drops)])


@kernel
def _measure(
    inverse: FloatImage, noise: Noise, scales: Scales, batch: _Batch, found: Features
) -> None:
    (min_step, focal), drops = scales, found.drops
    for start in range(0, len(drops), BATCH):
        for i in range(min(BATCH, len(drops) - start)):
            drop = drops[start + i]
            _copy_profile(inverse, drop, batch.profiles[i:])
            batch.spans[i], batch.waves[i] = drop.span, patch_noise(noise, inverse[drop.y, drop.x])
        for i in range(BATCH):
            profile, span, wave = Profile(batch.profiles, i), batch.spans[i], batch.waves[i]
            own = nearer(profile, 0)
            sigma = pixel_noise(noise, own)
            wavering = max(sigma, single(WAVE_WEIGHT) * wave)
            across = gap_across_hole(profile, span, single(focal))
            sharp = sharp_gap(profile, sigma, wave)
            gap = (across if span > 1 else sharp) / gap_unit(own, wavering, min_step)
            unit = gap_unit(own, single(_BLURRED_NOISE) * wavering, _BLURRED_STEPS * min_step)
            blurred = blurred_gap(profile) / unit
            found.sharp[start + i] = gap
            found.tallest[start + i] = gap if span > 1 else max(gap, blurred)


@helper
def _copy_profile(inverse: FloatImage, drop: Record, profile: Floats) -> None:
    y, x, dy, dx = signed(drop.y), signed(drop.x), signed(drop.dy), signed(drop.dx)
    (height, width), span = inverse.shape, signed(drop.span)
    along, length = (y, height) if dy else (x, width)
    if span + SIDE <= along < length - span - SIDE:
        for k in range(SIDE):
            profile[k * BATCH] = inverse[y - k * dy, x - k * dx]
            profile[(SIDE + k) * BATCH] = inverse[y + (span + k) * dy, x + (span + k) * dx]
    else:
        for k in range(SIDE):
            profile[k * BATCH] = at(inverse, y - k * dy, x - k * dx)
            profile[(SIDE + k) * BATCH] = at(inverse, y + (span + k) * dy, x + (span + k) * dx)
