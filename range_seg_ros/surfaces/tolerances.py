"""How the measured noise changes with a surface's size and with the angle at which it is seen."""

import numpy as np

from range_seg_ros.compiled import Scalar, helper
from range_seg_ros.surfaces.sheet import Waves

_SLANT = 0.17  # variance gained per squared tangent of the viewing angle, alike on all sensor types
_MOST_SLANT = 8.0  # cap on that gain, or a jump would pass for a steep surface
_AVERAGED = 0.8  # share of the noise within cells that their means lose
_REFERENCE_PIXELS = 256  # of the patch for which noise is tabled


@helper
def slant_gain(squared_tangent: Scalar) -> Scalar:
    """The factor on the noise's variance for a surface seen at this angle; 1 at 45 degrees."""
    gain = np.float32(1 - _SLANT) + np.float32(_SLANT) * np.float32(squared_tangent)
    return gain if gain < np.float32(_MOST_SLANT) else np.float32(_MOST_SLANT)


@helper
def waviness(pixels: float, waves: Waves) -> float:
    """The variance of cells' means about a flat patch of this area, as a share of the noise's."""
    growth, grain = waves
    return max(pixels / _REFERENCE_PIXELS, 1.0) ** growth - _AVERAGED * grain
