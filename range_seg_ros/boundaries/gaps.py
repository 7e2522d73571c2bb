"""The gap towards one neighbour: the part of the step that the surfaces' slopes do not explain.

All values are inverse depths, in which a plane's slope is the same everywhere and nearer is larger.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.neighbours import AXES, at
from range_seg_ros.kernels.compiled import Scalar, helper

_SIGMAS = 6.0  # the unit of a gap, where the noise sets it; its tails are far from Gaussian
FAINTEST = 0.75  # units: a gap up to here has the feature 0
_CLEAREST = 1.3  # units: from here on it has the feature 1, so the deepest step sets no scale
DIAGONAL_WEIGHT = 0.75  # a diagonal neighbour is farther, so a fold falls more on the way to it

# A rounded object gets steeper up to its outline, so its slope explains less than the far side's.
_NEAR_SLOPE_WEIGHT = np.float32(0.65)
_FAR_SLOPE_WEIGHT = np.float32(0.4)  # on top of the larger of the two slopes
_WIDEST_MARGIN = np.float32(0.01)  # share of depth, of that extra: a blurred step must show
# The share of depth by which a surface that ends after one more pixel is taken to fall away.
_ROUNDING_OFF = np.float32(0.004)

# Matching cameras turn a steep face into terraces, as wide as their matching window.
_TERRACE_WIDTH = 9  # pixels
TALLEST_TERRACE = 0.035  # share of depth
_TERRACING_NOISE = 0.001  # share of depth; a quieter camera terraces less, in proportion
_NOISE_IN_TERRACES = 2.0  # sigmas: what noise alone adds to the tallest steps nearby


@helper
def gap_unit(own: Scalar, noise: Scalar, min_step: float) -> Scalar:
    """The gap at which a pixel is as likely a boundary as not."""
    return max(np.float32(min_step) * own, np.float32(_SIGMAS) * noise)


@helper
def direction_weight(direction: int) -> Scalar:
    return np.float32(1 if direction < AXES else DIAGONAL_WEIGHT)


@helper
def saturated(gap: float) -> Scalar:
    """A gap, given in units, as a feature from 0 to 1."""
    feature = (np.float32(gap) - np.float32(FAINTEST)) * np.float32(1 / (_CLEAREST - FAINTEST))
    return min(max(feature, np.float32(0)), np.float32(1))


@helper
def slope_free_gap(before: Scalar, own: Scalar, other: Scalar, beyond: Scalar) -> Scalar:
    """The gap in the middle of four pixels in a line. It takes one of the outer two to tell."""
    near = max(before - own, np.float32(0))
    far = max(other - beyond, np.float32(0)) if beyond > 0 else near + _ROUNDING_OFF * own
    margin = min(_FAR_SLOPE_WEIGHT * far, _WIDEST_MARGIN * own)
    gap = own - other - max(_NEAR_SLOPE_WEIGHT * near, far) - margin
    return gap if max(before, beyond) > 0 else np.float32(0)


@helper
def terrace_height(
    inverse: NDArray[np.float32], y: int, x: int, dy: int, dx: int, noise: float
) -> Scalar:
    """How much of a low step the like steps before and after it explain."""
    own = at(inverse, y, x)
    tallest = np.float32(TALLEST_TERRACE * own)
    rise = fall = none = np.float32(0)
    near, far = at(inverse, y - dy, x - dx), at(inverse, y + 2 * dy, x + 2 * dx)
    for k in range(2, _TERRACE_WIDTH + 1):
        nearer = at(inverse, y - k * dy, x - k * dx)
        farther = at(inverse, y + (k + 1) * dy, x + (k + 1) * dx)
        rise = max(rise, nearer - near if nearer - near < tallest else none)
        fall = max(fall, far - farther if far - farther < tallest else none)
        near, far = nearer, farther
    return (rise + fall - _NOISE_IN_TERRACES * noise) * min(noise / (_TERRACING_NOISE * own), 1.0)
