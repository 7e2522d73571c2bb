"""Quick stand-ins for slow functions, where a few per cent do not matter."""

import numpy as np

from range_seg_ros.kernels.compiled import Scalar, helper, single

OCTAVE = 1 << 23  # a positive float32's bits, read as an integer, rise by this when it doubles
_BITS_OF_ONE = 127 * OCTAVE
_GOLDEN = 0.6180339887  # spreads samples evenly without falling into step with any pattern


@helper
def bits_of(value: Scalar) -> Scalar:
    return np.float32(value).view(np.int32)


@helper
def log2(value: Scalar) -> Scalar:
    """To within 0.09, and exact at powers of two."""
    return single(np.int32(bits_of(value) - np.int32(_BITS_OF_ONE))) * single(1 / OCTAVE)


@helper
def exp2(exponent: Scalar) -> Scalar:
    """The inverse of `log2`."""
    return np.int32(single(exponent) * single(OCTAVE) + single(_BITS_OF_ONE)).view(np.float32)


@helper
def arctan(x: Scalar) -> Scalar:
    """To within 0.2 degrees."""
    size = abs(single(x))
    rise = size * (single(0.596) + size)
    return np.copysign(single(np.pi / 2) * rise / (single(1) + single(0.596) * size + rise), x)


@helper
def squashed(x: Scalar) -> Scalar:
    """x near 0, and never past -1 or 1."""
    return x / (single(1) + abs(x))


@helper
def clamp(value: Scalar, low: Scalar, high: Scalar) -> Scalar:
    """NaN becomes `low`."""
    return min(value if value > low else low, high)


@helper
def chance(log_odds: Scalar) -> Scalar:
    return 1 / (1 + np.exp(-log_odds))


@helper
def scattered(index: int) -> float:
    """A sequence that covers 0 to 1 evenly."""
    return index * _GOLDEN - int(index * _GOLDEN)


@helper
def sample_position(index: int, count: int, height: int, width: int) -> tuple[int, int]:
    """The row and column of one of `count` samples that cover an image evenly."""
    return index * height // count, int(scattered(index) * width)
