"""The eigenvector method: the plane from which points lie least far, measured at right angles."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import Scalar, allocating_helper, allocating_kernel

# Moments are the sums over some points of 1, x, y, z, xx, xy, xz, yy, yz and zz. They add up.
MOMENTS = 10
_THINNEST = 1e-6  # breadth over length, squared; points closer to a line than this fix no plane
_NEWTON_STEPS = 4


class Plane(NamedTuple):
    """A unit normal that faces the camera, and how well it fits."""

    x: float
    y: float
    z: float
    residual: float  # m^2; the points' mean squared distance along the line of sight


@allocating_helper
def add_point(moments: NDArray[np.float64], x: Scalar, y: Scalar, z: Scalar) -> None:
    for k, term in enumerate((1.0, x, y, z, x * x, x * y, x * z, y * y, y * z, z * z)):
        moments[k] += term


@allocating_kernel
def fit_plane(moments: NDArray[np.float64]) -> Plane:
    """Points that fix no plane get a zero normal and an infinite residual."""
    count, x, y, z, xx, xy, xz, yy, yz, zz = moments
    x, y, z = x / count, y / count, z / count
    xx, xy, xz = xx / count - x * x, xy / count - x * y, xz / count - x * z
    yy, yz, zz = yy / count - y * y, yz / count - y * z, zz / count - z * z

    # The least root of the covariance's characteristic cubic. Newton's method nears it from below.
    trace = xx + yy + zz
    minors = xx * yy + xx * zz + yy * zz - xy * xy - xz * xz - yz * yz
    determinant = xx * (yy * zz - yz * yz) - xy * (xy * zz - yz * xz) + xz * (xy * yz - yy * xz)
    least = 0.0
    for _ in range(_NEWTON_STEPS):
        slope = minors - least * (2 * trace - 3 * least)
        least += (determinant - least * (minors - least * (trace - least))) / slope

    # The adjugate of what is left turns any vector, here the one to the centre, along the normal.
    xx, yy, zz = xx - least, yy - least, zz - least
    for_xy, for_xz, for_yz = xz * yz - xy * zz, xy * yz - yy * xz, xy * xz - xx * yz
    nx = (yy * zz - yz * yz) * x + for_xy * y + for_xz * z
    ny = for_xy * x + (xx * zz - xz * xz) * y + for_yz * z
    nz = for_xz * x + for_yz * y + (xx * yy - xy * xy) * z
    length = np.sqrt(nx * nx + ny * ny + nz * nz)
    if count >= 3 and minors > _THINNEST * trace * trace and length > 0:
        nx, ny, nz = -nx / length, -ny / length, -nz / length
        squared_cosine = (nx * x + ny * y + nz * z) ** 2 / (x * x + y * y + z * z)
        return Plane(nx, ny, nz, max(least, 0.0) / squared_cosine)
    return Plane(0.0, 0.0, 0.0, np.inf)
