"""Gaps across missing depth: many cameras leave a shadow between an object and its background."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.gaps import FAINTEST, gap_unit
from range_seg_ros.boundaries.neighbours import AXES, DX, DY, LEFT, UP, at
from range_seg_ros.kernels.compiled import allocating_kernel, helper
from range_seg_ros.sensing.noise import Noise, pixel_noise

_SLOPE_RUN = 2  # pixels over which a slope is measured to carry it across a hole
_DOUBT_PER_PIXEL = 0.1  # by which each pixel of a hole raises the gap that is needed
_DOUBT_AT_HOLE = 0.7  # so that a hole of two pixels asks as much as no hole
# A shadow is focal length * baseline * step wide. A hole far wider hides something else.
_WIDEST_BASELINE = 0.4  # metres: three times a wide camera's, since grazing faces go missing too
_SHADOW_MARGIN = 4  # pixels
_WIDEST_SHADOW = 0.3  # focal lengths


@helper
def widest_shadow(step: float, focal: float) -> float:
    """The most pixels that may be missing beside a step of this size, given in 1/m."""
    return _SHADOW_MARGIN + focal * min(step * _WIDEST_BASELINE, _WIDEST_SHADOW)


@allocating_kernel
def gaps_across_holes(
    inverse: NDArray[np.float32],
    noise: Noise,
    min_step: float,
    focal: float,
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
) -> NDArray[np.float32]:
    """Per axis and listed pixel, the gap to the deeper pixel beyond the hole beside it, else 0.

    The list is in raster order and holds every pixel beside a hole. So a hole's other side is the
    previous entry of the same row or column, and no hole needs to be walked.
    """
    gaps = np.zeros((AXES, len(rows)), np.float32)
    last_in_column = np.full(inverse.shape[1], -1, np.int32)
    for i in range(len(rows)):
        y, x = rows[i], columns[i]
        for back in (LEFT, UP):
            j = last_in_column[x] if back == UP else i - 1
            if j < 0 or at(inverse, y + DY[back], x + DX[back]) > 0:
                continue
            if back == LEFT and rows[j] != y:
                continue
            here, there = at(inverse, y, x), at(inverse, rows[j], columns[j])
            own, step = max(here, there), abs(here - there)
            if step <= FAINTEST * gap_unit(own, pixel_noise(noise, own), min_step):
                continue
            span = y - rows[j] + x - columns[j]
            if span > widest_shadow(step, focal):
                continue
            near, d = (i, back) if here > there else (j, back + 1)
            dy, dx = DY[d], DX[d]
            before = at(inverse, rows[near] - _SLOPE_RUN * dy, columns[near] - _SLOPE_RUN * dx)
            reach = span + _SLOPE_RUN
            beyond = at(inverse, rows[near] + reach * dy, columns[near] + reach * dx)
            slopes = max(before - own, 0.0) + (max(own - step - beyond, 0.0) if beyond > 0 else 0.0)
            doubt = _DOUBT_AT_HOLE + _DOUBT_PER_PIXEL * span
            gaps[d, near] = (step - span * slopes / _SLOPE_RUN) / doubt
        last_in_column[x] = i
    return gaps
