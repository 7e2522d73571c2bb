"""The octagon round a node in the image. That of two nodes together follows from theirs."""

import numpy as np

from range_seg_ros.kernels.arrays import Doubles
from range_seg_ros.kernels.compiled import helper

SIDES = 8  # side k faces k eighths of a turn from the x axis
_OFFSET = 128.0  # added to each side's distance from the middle, so that all 0 holds no ray
_X, _Y = np.cos(np.arange(SIDES) * np.pi / 4), np.sin(np.arange(SIDES) * np.pi / 4)


@helper
def add_ray(hull: Doubles, x: float, y: float, margin: float) -> None:
    for k in range(SIDES):
        hull[k] = max(hull[k], _X[k] * x + _Y[k] * y + margin + _OFFSET)


@helper
def add_hull(hull: Doubles, other: Doubles) -> None:
    for k in range(SIDES):
        hull[k] = max(hull[k], other[k])


@helper
def hull_area(hull: Doubles) -> float:
    """The box of the even sides, less the corners that the odd ones cut off."""
    area = (hull[0] + hull[4] - 2 * _OFFSET) * (hull[2] + hull[6] - 2 * _OFFSET)
    for k in range(1, SIDES, 2):
        leg = hull[k - 1] + hull[(k + 1) % SIDES] - 2 * _OFFSET - np.sqrt(2) * (hull[k] - _OFFSET)
        area -= leg * leg / 2
    return max(area, 1e-12)


@helper
def hull_gaps(large: Doubles, small: Doubles) -> tuple[float, float]:
    """How far the small one stands out of the large one, and how far apart they are.

    Either is negative where there is room to spare.
    """
    out = apart = -np.inf
    for k in range(SIDES):
        out = max(out, small[k] - large[k])
        apart = max(apart, 2 * _OFFSET - large[k] - small[(k + SIDES // 2) % SIDES])
    return out, apart
