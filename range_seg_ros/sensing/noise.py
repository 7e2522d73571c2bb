"""The one model of the sensor's noise: by depth, by the size of a patch, and by slant.

All values are deviations of inverse depth, in 1/m. noise_fit.py measures them in each frame.
"""

from typing import NamedTuple

from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.kernels.compiled import Scalar, helper, single
from range_seg_ros.kernels.numbers import bits_of, exp2, log2

DEPTH_SHIFT = 21  # a positive float32's bits, shifted so, count quarter octaves
DEPTH_BINS = 1 << (31 - DEPTH_SHIFT)
REFERENCE_LEVEL = 2  # windows of 16 pixels: the largest that clutter leaves many of

_REFERENCE_PIXELS = 256  # in such a window
_SLANT = 0.17  # variance gained per squared tangent of the viewing angle, alike on all sensor types
_MOST_SLANT = 8.0  # cap on that gain, or a jump would pass for a steep surface
_AVERAGED = 0.8  # share of the noise within cells that their means lose
_QUIETEST = -50.0  # octaves; smaller floats can be slow to work with


class Noise(NamedTuple):
    by_depth: Floats  # about a plane 16 pixels wide, for each quarter octave of inverse depth
    by_level: Floats  # factors on that for patches 4, 8, 16 and 32 pixels wide
    growth: float  # beyond those, it grows as the patch's width to this power
    # From one pixel to the next it is 2**pixel_scale * inverse**pixel_power.
    pixel_scale: float
    pixel_power: float


@helper
def patch_noise(noise: Noise, inverse: Scalar) -> Scalar:
    """For a patch 16 pixels wide, at an inverse depth that is not negative."""
    return noise.by_depth[(bits_of(inverse) >> DEPTH_SHIFT) & (DEPTH_BINS - 1)]


@helper
def pixel_noise(noise: Noise, inverse: Scalar) -> Scalar:
    """How much the step between neighbouring pixels wavers. Loops over this vectorise."""
    octaves = single(noise.pixel_power) * log2(inverse) + single(noise.pixel_scale)
    return exp2(octaves if octaves > single(_QUIETEST) else single(_QUIETEST))


@helper
def slant_gain(squared_tangent: Scalar) -> Scalar:
    """The factor on the noise's variance for a surface seen at this angle; 1 at 45 degrees."""
    gain = single(1 - _SLANT) + single(_SLANT) * single(squared_tangent)
    return gain if gain < single(_MOST_SLANT) else single(_MOST_SLANT)


@helper
def waviness(noise: Noise, pixels: float) -> float:
    """The variance of cells' means about a flat patch of this area, over that of `patch_noise`."""
    grown = exp2(noise.growth * log2(max(pixels / _REFERENCE_PIXELS, 1.0)))
    return grown - _AVERAGED * noise.by_level[0] ** 2
