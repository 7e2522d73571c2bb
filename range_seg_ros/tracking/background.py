"""What a camera that stands still usually sees: two Gaussians in inverse depth for each pixel.

The image is cut into bands, which take turns to learn from a frame. A band is replaced and never
written to, so a result can keep the model of its own frame for nothing.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import FloatImage, Floats
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, single
from range_seg_ros.sensing.cells import LEVELS
from range_seg_ros.sensing.noise import Noise, patch_noise

_BANDS = 8
_TURN = 1 / 30  # seconds from one band's turn to the next one's
_SHOWN = 5.0  # seconds for which a new depth is a change; then it is the background
_RESTED = 0.55  # seconds after which it is missed when it goes; less is something passing by
_MEMORY = 3.0  # seconds over which means, variances and flickers are averaged
_FASTEST = 0.3  # the largest weight of one frame in them
_YOUNG = 3.0  # times the least variance, about a mean that is a single measurement
_GATE = 3.5  # deviations within which a depth belongs to a component
_LOOSE = 0.3  # or, for the second, this share of its distance from the first
_FLICKERING = 1.3  # recent returns to the background, from which both components are background


class Mixture(NamedTuple):
    """For each pixel of a band. A mean of 0 is a component that has seen nothing."""

    mean: Floats  # of the background
    variance: Floats
    other_mean: Floats  # of the last depth that did not belong to it
    other_variance: Floats
    stay: Floats  # seconds for which that depth has been seen without a break
    returns: Floats  # how often it has lately given way to the background


class Band(NamedTuple):
    mixture: Mixture | None  # None until its first turn
    learnt: float  # the time of its last turn


class Pace(NamedTuple):
    elapsed: float  # seconds since the band's last turn
    rate: float  # the weight of this frame in means and variances


class Background(NamedTuple):
    first: FloatImage  # the frame from which it started
    started: float  # seconds
    turns: int  # that the bands have had
    bands: tuple[Band, ...]


def start_background(inverse: FloatImage, now: float) -> Background:
    return Background(inverse, now, 0, (Band(None, now),) * _BANDS)


def learnt(background: Background, inverse: FloatImage, noise: Noise, now: float) -> Background:
    """The model after the bands whose turn has come have seen this frame."""
    turns, bands = round((now - background.started) / _TURN), list(background.bands)
    for turn in range(max(background.turns, turns - _BANDS), turns):
        band = turn % _BANDS
        pixels, elapsed = band_of(inverse, band), now - bands[band].learnt
        before, after = mixture_of(background, band), _empty_mixture(pixels.size)
        rate = min(elapsed / min(now - background.started + elapsed, _MEMORY), _FASTEST)
        _learn(before, pixels, noise, Pace(elapsed, rate), after)
        bands[band] = Band(after, now)
    return Background(background.first, background.started, turns, tuple(bands))


def band_of(image: NDArray, band: int) -> NDArray:
    return image.reshape(-1)[band * image.size // _BANDS : (band + 1) * image.size // _BANDS]


def mixture_of(background: Background, band: int) -> Mixture:
    if mixture := background.bands[band].mixture:
        return mixture
    first = band_of(background.first, band)
    nothing = np.zeros_like(first)
    return Mixture(first, nothing, nothing, nothing, nothing, nothing)


def _empty_mixture(pixels: int) -> Mixture:
    return Mixture(*np.empty((len(Mixture._fields), pixels), np.float32))


class Match(NamedTuple):
    """How a depth stands to a pixel's mixture."""

    is_background: bool
    is_other: bool
    is_missed: bool  # the background is back, after the other depth had come to rest
    flickers: bool


@helper
def least_variance(noise: Noise, inverse: Scalar) -> Scalar:
    """Of a pixel over time. A stereo camera's long waves come and go too."""
    return (single(noise.by_level[LEVELS - 1]) * patch_noise(noise, inverse)) ** 2


@helper
def variance_of(learnt: Scalar, least: Scalar) -> Scalar:
    return max(learnt, least) if learnt > 0 else single(_YOUNG) * least


@helper
def match(mixture: Mixture, i: int, inverse: Scalar, least: Scalar) -> Match:
    mean, other = mixture.mean[i], mixture.other_mean[i]
    gate = single(_GATE**2) * variance_of(mixture.variance[i], least)
    other_gate = max(single(_GATE**2) * least, (single(_LOOSE) * (other - mean)) ** 2)
    off, other_off = (inverse - mean) ** 2, (inverse - other) ** 2
    rested = mixture.stay[i] > single(_RESTED)
    is_background = (off < gate) & ~(rested & (other_off < off))
    is_other = ~is_background & (other_off < other_gate) & (other > 0)
    flickers = mixture.returns[i] > single(_FLICKERING)
    return Match(is_background, is_other, is_background & rested & ~flickers, flickers)


@kernel
def _learn(before: Mixture, inverse: Floats, noise: Noise, pace: Pace, after: Mixture) -> None:
    zero, seconds = single(0), single(pace.elapsed)
    rate, fading = single(pace.rate), single(np.exp(-pace.elapsed / _MEMORY))
    for i in range(inverse.size):
        w, least = inverse[i], least_variance(noise, inverse[i])
        mean, variance = before.mean[i], variance_of(before.variance[i], least)
        other, other_variance = before.other_mean[i], before.other_variance[i]
        stay, returns = before.stay[i], before.returns[i] * fading
        is_background, is_other, is_missed, _ = match(before, i, w, least)
        if is_missed:
            mean, variance, other, other_variance = other, other_variance, mean, variance
            stay = single(0.5) * seconds
        elif is_background:
            mean, variance = (
                mean + rate * (w - mean),
                variance + rate * ((w - mean) ** 2 - variance),
            )
            stay, returns = zero, returns + single(stay > 0)
        elif is_other:
            other_variance += single(_FASTEST) * ((w - other) ** 2 - other_variance)
            other, stay = other + single(_FASTEST) * (w - other), stay + seconds
        else:
            other, other_variance, stay, returns = (
                w,
                single(_YOUNG) * least,
                single(0.5) * seconds,
                zero,
            )
        if (is_other & (stay > single(_SHOWN))) | (mean == 0):
            mean, variance, other, stay, returns = other, other_variance, zero, zero, zero
        seen = w > 0  # a hole or a mask hides the pixel, and its clock stops
        after.mean[i] = mean if seen else before.mean[i]
        after.variance[i] = variance if seen else before.variance[i]
        after.other_mean[i] = other if seen else before.other_mean[i]
        after.other_variance[i] = other_variance if seen else before.other_variance[i]
        after.stay[i] = stay if seen else before.stay[i]
        after.returns[i] = returns if seen and returns > single(0.01) else zero
