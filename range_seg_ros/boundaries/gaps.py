"""The gap towards one neighbour: the part of the step that the surfaces' slopes do not explain.

All values are inverse depths, in which a plane's slope is the same everywhere and nearer is larger.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.neighbours import at
from range_seg_ros.compiled import helper

# A rounded object gets steeper up to its outline, so its slope explains less than the far side's.
_NEAR_SLOPE_WEIGHT = 0.8
_FAR_SLOPE_WEIGHT = 0.4  # on top of the larger of the two slopes
_ROUNDING_OFF = 0.004  # share of depth by which a surface that ends after one pixel falls away

# Matching cameras turn a steep face into terraces, as wide as their matching window.
_TERRACE_WIDTH = 9  # pixels
_TALLEST_TERRACE = 0.035  # share of depth
_TERRACING_NOISE = 0.001  # share of depth; a quieter camera terraces less, in proportion
_NOISE_IN_TERRACES = 2.0  # sigmas: what noise alone adds to the tallest steps nearby

_SLOPE_RUN = 3  # pixels over which a slope is measured to carry it across a hole
_DOUBT_PER_PIXEL = 0.1  # by which each pixel of a hole raises the gap that is needed
_DOUBT_AT_HOLE = 0.7  # where that starts: slopes over a longer run are less noisy
# A shadow is focal length * baseline * step wide. A hole far wider hides something else.
_WIDEST_BASELINE = 0.4  # metres: three times a wide camera's, since grazing faces go missing too
_SHADOW_MARGIN = 4  # pixels
_WIDEST_SHADOW = 0.3  # focal lengths


@helper
def gap_to_neighbour(
    inverse: NDArray[np.float32], y: int, x: int, dy: int, dx: int, noise: float
) -> float:
    """The gap to the adjacent, measured pixel. `noise` is a share of depth."""
    own, other = at(inverse, y, x), at(inverse, y + dy, x + dx)
    step = own - other
    near = max(at(inverse, y - dy, x - dx) - own, 0.0)
    beyond = at(inverse, y + 2 * dy, x + 2 * dx)
    far = max(other - beyond, 0.0) if beyond > 0 else near + _ROUNDING_OFF * own
    explained = max(_NEAR_SLOPE_WEIGHT * near, far) + _FAR_SLOPE_WEIGHT * far
    tallest = _TALLEST_TERRACE * own
    if explained < step < tallest:
        before = after = 0.0
        for k in range(1, _TERRACE_WIDTH):
            rise = at(inverse, y - (k + 1) * dy, x - (k + 1) * dx) - at(
                inverse, y - k * dy, x - k * dx
            )
            fall = at(inverse, y + (k + 1) * dy, x + (k + 1) * dx) - at(
                inverse, y + (k + 2) * dy, x + (k + 2) * dx
            )
            before = max(before, rise if rise < tallest else 0.0)
            after = max(after, fall if fall < tallest else 0.0)
        terraces = before + after - _NOISE_IN_TERRACES * noise * own
        explained = max(explained, terraces * min(noise / _TERRACING_NOISE, 1.0))
    return step - explained


@helper
def gap_across_hole(
    inverse: NDArray[np.float32], y: int, x: int, dy: int, dx: int, span: int, focal: float
) -> float:
    """The gap to the pixel `span` away, beyond a band of missing depth."""
    own, other = at(inverse, y, x), at(inverse, y + span * dy, x + span * dx)
    step = own - other
    if step <= 0 or span > _SHADOW_MARGIN + focal * min(step * _WIDEST_BASELINE, _WIDEST_SHADOW):
        return 0.0
    before = at(inverse, y - _SLOPE_RUN * dy, x - _SLOPE_RUN * dx)
    beyond = at(inverse, y + (span + _SLOPE_RUN) * dy, x + (span + _SLOPE_RUN) * dx)
    near = max(before - own, 0.0)
    far = max(other - beyond, 0.0) if beyond > 0 else 0.0
    return (step - span * (near + far) / _SLOPE_RUN) / (_DOUBT_AT_HOLE + _DOUBT_PER_PIXEL * span)
