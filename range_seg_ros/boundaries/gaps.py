"""The gap at a drop: the part of it that the slopes on either side do not explain.

All values are inverse depths, in which a plane's slope is the same everywhere and nearer is larger.
"""

from typing import NamedTuple

from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.kernels.compiled import Scalar, helper, single

SIDE = 10  # pixels of a profile on each side of its drop
BATCH = 64  # profiles that lie side by side, so that the arithmetic runs on many at once

SIGMAS = 6.0  # the unit of a gap, where the noise sets it; its tails are far from Gaussian
WAVE_WEIGHT = 0.5  # of a patch's noise: waves hardly show from one pixel to the next

_SLOPE_WEIGHT = 0.65  # a rounded thing gets steeper up to its outline, so a slope explains a part
_FAR_MARGIN = 0.2  # a further share of the far slope
_WIDEST_MARGIN = 0.005  # share of depth, of that extra: a blurred step must show
_ROUNDING_OFF = 0.006  # share of depth by which a surface that ends at once is taken to fall away

# Matching cameras turn a steep face into terraces, as wide as their matching window.
_TALLEST_TERRACE = 0.035  # share of depth
_WAVES_IN_TERRACE = 12.0  # times a patch's noise, if that is taller
_TERRACE_WEIGHT = 1.25
_TERRACING_NOISE = 0.0015  # share of depth; a quieter camera terraces less, in proportion
_NOISE_IN_TERRACES = 3.0  # sigmas: what noise alone adds to the tallest steps nearby

_RAMP_SIDE = 6  # drops on each side of the steepest that may belong to a blurred step
_PEAK_SIDE = 4  # drops on each side among which it must be the steepest
_FOOT_WEIGHT = 1.6  # of the slope that is left at a ramp's ends: a rounded thing's never dies away
# Blur leaves no kink, but a steep face begins with one. Both are shares of the steepest drop.
_SOFT_KINK, _HARD_KINK = 0.42, 0.78


class Scales(NamedTuple):
    min_step: float  # share of depth
    focal: float  # pixels


class Profile(NamedTuple):
    """The pixels in line with one drop of a batch. Missing ones are 0."""

    batch: Floats  # the nearer side and then the farther, each outwards, with BATCH per pixel
    place: int


@helper
def nearer(profile: Profile, steps: int) -> Scalar:
    return profile.batch[steps * BATCH + profile.place]


@helper
def farther(profile: Profile, steps: int) -> Scalar:
    return profile.batch[(SIDE + steps) * BATCH + profile.place]


@helper
def gap_unit(own: Scalar, noise: Scalar, min_step: float) -> Scalar:
    """The gap at which a pixel is about as likely a boundary as not."""
    return max(single(min_step) * own, single(SIGMAS) * noise)


@helper
def sharp_gap(profile: Profile, sigma: Scalar, wave: Scalar) -> Scalar:
    """From one pixel to the next. It takes one more pixel on either side to tell."""
    own, other, zero = nearer(profile, 0), farther(profile, 0), single(0)
    before, beyond = nearer(profile, 1), farther(profile, 1)
    near = max(before - own, zero)
    far = max(other - beyond, zero) if beyond > 0 else near + single(_ROUNDING_OFF) * own
    margin = min(single(_FAR_MARGIN) * far, single(_WIDEST_MARGIN) * own)
    slope = max(single(_SLOPE_WEIGHT) * max(near, far) + margin, min(near, far))
    explained = max(slope, _terraces(profile, sigma, wave))
    return own - other - explained if max(before, beyond) > 0 else zero


@helper
def _terraces(profile: Profile, sigma: Scalar, wave: Scalar) -> Scalar:
    """How much of a low step the like steps before and after it explain."""
    own = nearer(profile, 0)
    tallest = max(single(_TALLEST_TERRACE) * own, single(_WAVES_IN_TERRACE) * wave)
    rise = fall = zero = single(0)
    for k in range(1, SIDE - 1):
        up = nearer(profile, k + 1) - nearer(profile, k)
        down = farther(profile, k) - farther(profile, k + 1)
        rise, fall = (
            max(rise, up if up < tallest else zero),
            max(fall, down if down < tallest else zero),
        )
    height = single(_TERRACE_WEIGHT) * (rise + fall) - single(_NOISE_IN_TERRACES) * sigma
    share = min(sigma / (single(_TERRACING_NOISE) * own), single(1))
    return height * share if own - farther(profile, 0) < tallest else zero


@helper
def blurred_gap(profile: Profile) -> Scalar:
    """The height of the ramp round the drop, above the slope that is left at its ends."""
    steepest = nearer(profile, 0) - farther(profile, 0)
    near, far, kink = steepest, steepest, single(0)
    for k in range(_RAMP_SIDE):
        next_near, next_far = _slopes(profile, k, near, far)
        near, far, kink = next_near, next_far, max(kink, max(near - next_near, far - next_far))
    foot = single(_FOOT_WEIGHT) * max(near, far)

    near, far, height = steepest, steepest, steepest - foot
    for k in range(_RAMP_SIDE):
        near, far = _slopes(profile, k, near, far)
        height += max(near - foot, single(0)) + max(far - foot, single(0))
    for k in range(_PEAK_SIDE):
        up, down = _drops(profile, k, single(0), single(0))
        height = single(0) if max(up, down) > steepest else height
    softness = (single(_HARD_KINK) - kink / steepest) * single(1 / (_HARD_KINK - _SOFT_KINK))
    return height * min(max(softness, single(0)), single(1))


@helper
def _slopes(profile: Profile, k: int, near: Scalar, far: Scalar) -> tuple[Scalar, Scalar]:
    """The least slope on each side, one pixel farther out. Missing depth leaves it as it was."""
    up, down = _drops(profile, k, near, far)
    return max(min(near, up), single(0)), max(min(far, down), single(0))


@helper
def _drops(profile: Profile, k: int, near: Scalar, far: Scalar) -> tuple[Scalar, Scalar]:
    """Those beyond pixel `k` of each side, or the given ones where depth is missing."""
    a, b = nearer(profile, k + 1), nearer(profile, k)
    c, d = farther(profile, k), farther(profile, k + 1)
    return a - b if min(a, b) > 0 else near, c - d if min(c, d) > 0 else far
