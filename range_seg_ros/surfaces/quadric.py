"""A surface's shape, flat or curved, and where a ray meets it."""

from typing import NamedTuple

from range_seg_ros.kernels.arrays import Doubles
from range_seg_ros.kernels.compiled import Scalar, helper
from range_seg_ros.kernels.lanes import root_or_zero
from range_seg_ros.kernels.vectors import Vector


class Quadric(NamedTuple):
    """The coefficients of its equation in metres. On the visible side, the gradient faces us."""

    xx: float
    yy: float
    zz: float
    xy: float
    xz: float
    yz: float
    x: float
    y: float
    z: float
    one: float


TERMS = len(Quadric._fields)


@helper
def quadric_in(q: Doubles) -> Quadric:
    """A stored quadric, in registers: loops that read it from an array do not vectorise."""
    return Quadric(q[0], q[1], q[2], q[3], q[4], q[5], q[6], q[7], q[8], q[9])


@helper
def plane_as_quadric(a: float, b: float, c: float) -> Quadric:
    """The plane 1/z = a*x + b*y + c."""
    return Quadric(0.0, 0.0, 0.0, 0.0, 0.0, 0.0, -a, -b, -c, 1.0)


@helper
def inverse_on_quadric(q: Quadric, x: Scalar, y: Scalar) -> Scalar:
    """Where a ray, or a cell's lanes of rays, meets the visible side or passes closest to it."""
    linear = q.x * x + q.y * y + q.z
    square = x * (q.xx * x + q.xy * y + q.xz) + y * (q.yy * y + q.yz) + q.zz
    return (root_or_zero(linear * linear - 4 * q.one * square) - linear) * (0.5 / q.one)


@helper
def gradient_at(q: Quadric, point: Vector) -> Vector:
    x, y, z = point
    return (
        2 * q.xx * x + q.xy * y + q.xz * z + q.x,
        2 * q.yy * y + q.xy * x + q.yz * z + q.y,
        2 * q.zz * z + q.xz * x + q.yz * y + q.z,
    )
