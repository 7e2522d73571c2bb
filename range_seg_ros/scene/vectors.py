"""Three numbers as a tuple, which kernels keep in registers."""

from numpy.typing import NDArray

from range_seg_ros.compiled import helper

Vector = tuple[float, float, float]


@helper
def vector(values: NDArray) -> Vector:
    return values[0] * 1.0, values[1] * 1.0, values[2] * 1.0


@helper
def store(values: NDArray, v: Vector) -> None:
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
    return plus((0.0, 0.0, 0.0), (dot(a, a) + 1e-30) ** -0.5, a)
