"""Where a ray meets a region's surface, flat or curved.

A curved region has a quadric: the coefficients of (xx, yy, zz, xy, xz, yz, x, y, z, 1) in metres,
signed so that the gradient points towards the camera on the visible side. Cylinders and spheres
also have RADIUS, CENTRE and AXIS. SCATTER is the variance of a region's cells about its surface, in
units of the noise's, and REACH how many deviations from it a pixel may lie.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import Scalar, helper
from range_seg_ros.surfaces.planes import KIND, PLANE, QUADRIC, A, B, C, steepness_of
from range_seg_ros.surfaces.sheet import HEIGHT, LEVEL, NX, NY, NZ, RAY_X, RAY_Y, SIGMA

XX, YY, ZZ, XY, XZ, YZ, X, Y, Z, ONE = range(QUADRIC, QUADRIC + 10)

_SURE_LEVEL = 2  # a cell whose flat window is smaller may lie on a crease
_WARP_NOISE = 2.0  # deviations from its plane that say nothing of a warp
_WARP_COSINE = 0.95  # 18 degrees; a cell that is turned farther lies on another face


@helper
def ray_equation(r: NDArray, i: int, x: Scalar, y: Scalar) -> tuple[Scalar, Scalar]:
    """The linear term and the discriminant of the quadratic in 1/z where a ray meets a quadric."""
    linear = r[i, X] * x + r[i, Y] * y + r[i, Z]
    square = x * (r[i, XX] * x + r[i, XY] * y + r[i, XZ]) + y * (r[i, YY] * y + r[i, YZ]) + r[i, ZZ]
    return linear, linear * linear - 4 * r[i, ONE] * square


@helper
def inverse_depth_on(r: NDArray, i: int, x: Scalar, y: Scalar) -> float:
    """A ray that misses a curved surface gets about the depth of its silhouette."""
    if r[i, KIND] == PLANE:
        return r[i, A] * x + r[i, B] * y + r[i, C]
    linear, discriminant = ray_equation(r, i, x, y)
    return (np.sqrt(max(discriminant, 0.0)) - linear) / (2 * r[i, ONE])


@helper
def warp_at(r: NDArray, i: int, cells: NDArray, cell: np.uint64) -> float:
    """How far a plane's own cell shows the sensor to bend it there, beyond the noise."""
    if r[i, KIND] != PLANE or cells[LEVEL, cell] < _SURE_LEVEL:
        return 0.0
    off = cells[HEIGHT, cell] - (
        r[i, A] * cells[RAY_X, cell] + r[i, B] * cells[RAY_Y, cell] + r[i, C]
    )
    beyond = abs(off) - _WARP_NOISE * cells[SIGMA, cell]
    if beyond <= 0:
        return 0.0
    along = r[i, A] * cells[NX, cell] + r[i, B] * cells[NY, cell] + r[i, C] * cells[NZ, cell]
    return np.sign(off) * beyond if -along > _WARP_COSINE * steepness_of(r, i) else 0.0


@helper
def write_plane_as_quadric(r: NDArray, i: int) -> None:
    """Make a region flat, in the form that the code for curved ones reads too."""
    for column in range(XX, X):
        r[i, column] = 0.0
    r[i, X], r[i, Y], r[i, Z], r[i, ONE], r[i, KIND] = -r[i, A], -r[i, B], -r[i, C], 1.0, PLANE
