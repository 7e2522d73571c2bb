"""How far some points reach along a direction, and the turn in which they reach least."""

import math
from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.kernels.compiled import double, helper, single, subroutine
from range_seg_ros.kernels.numbers import bits_of
from range_seg_ros.kernels.vectors import Vector, plus, scaled

_TURNS, _REFINEMENTS = 6, 6  # angles tried in a quarter turn, then halvings of that step


class Cloud(NamedTuple):
    """Points about their centroid."""

    x: Floats
    y: Floats
    z: Floats


@subroutine
def tightest_turn(cloud: Cloud, x: Vector, y: Vector) -> tuple[Vector, float]:
    """The direction in the plane of x and y that gives the least perimeter, and half of that.

    Area cannot tell two visible sides of a box from their diagonal; the perimeter can.
    """
    best, best_angle, least, middle, step = x, 0.0, np.inf, 0.0, math.pi / 2 / _TURNS
    for trial in range(_TURNS + 2 * _REFINEMENTS):
        angle = trial * step
        if trial >= _TURNS:
            if trial % 2 == 0:
                middle, step = best_angle, step / 2
            angle = middle + (step if trial % 2 else -step)
        cos, sin = math.cos(angle), math.sin(angle)
        along = plus(scaled(cos, x), sin, y)
        around = perimeter(cloud, along, plus(scaled(cos, y), -sin, x))
        if around < least:
            best, best_angle, least = along, angle, around
    return best, least


@helper
def longer_way(cloud: Cloud, one: Vector, other: Vector) -> Vector:
    """Of two directions, the one along which the points reach farther."""
    (low, high), (other_low, other_high) = span(cloud, one), span(cloud, other)
    return one if high - low >= other_high - other_low else other


@helper
def perimeter(cloud: Cloud, along: Vector, across: Vector) -> float:
    one, other = span(cloud, along), span(cloud, across)
    return one[1] - one[0] + other[1] - other[0]


@subroutine
def span(cloud: Cloud, direction: Vector) -> tuple[float, float]:
    """The cloud holds the origin. Floats of one sign sort like their bits, which vectorise."""
    x, y, z = single(direction[0]), single(direction[1]), single(direction[2])
    ahead = behind = np.int32(0)
    for i in range(cloud.x.size):
        along = x * cloud.x[i] + y * cloud.y[i] + z * cloud.z[i]
        ahead, behind = max(ahead, bits_of(along)), max(behind, bits_of(-along))
    return -double(np.int32(behind).view(np.float32)), double(np.int32(ahead).view(np.float32))
