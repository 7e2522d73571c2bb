"""Three numbers as a tuple, which kernels keep in registers."""

import numpy as np

from range_seg_ros.kernels.arrays import Doubles, Transform
from range_seg_ros.kernels.compiled import helper

Vector = tuple[float, float, float]


@helper
def vector(values: Doubles) -> Vector:
    return values[0] * 1.0, values[1] * 1.0, values[2] * 1.0


@helper
def store(values: Doubles, v: Vector) -> None:
    values[0], values[1], values[2] = v


@helper
def plus(a: Vector, scale: float, b: Vector) -> Vector:
    """a + scale * b"""
    return a[0] + scale * b[0], a[1] + scale * b[1], a[2] + scale * b[2]


@helper
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def unit(a: Vector) -> Vector:
    return scaled(1 / np.sqrt(dot(a, a) + 1e-30), a)


@helper
def scaled(factor: float, a: Vector) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@helper
def length(a: Vector) -> float:
    return np.sqrt(dot(a, a))


@helper
def square_to(a: Vector) -> Vector:
    """Some unit vector at right angles to a unit vector."""
    return unit(cross(a, (1.0, 0.0, 0.0) if abs(a[0]) < 0.7 else (0.0, 1.0, 0.0)))


@helper
def turned(transform: Transform, v: Vector) -> Vector:
    """A direction under a rigid transform."""
    return (
        transform[0, 0] * v[0] + transform[0, 1] * v[1] + transform[0, 2] * v[2],
        transform[1, 0] * v[0] + transform[1, 1] * v[1] + transform[1, 2] * v[2],
        transform[2, 0] * v[0] + transform[2, 1] * v[1] + transform[2, 2] * v[2],
    )


@helper
def moved(transform: Transform, point: Vector) -> Vector:
    return plus(turned(transform, point), 1.0, (transform[0, 3], transform[1, 3], transform[2, 3]))
