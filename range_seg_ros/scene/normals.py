"""The normal of the fitted surface at each pixel."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.frame import Frame
from range_seg_ros.scene.fitted_surfaces import (
    FittedSurfaces,
    Quadric,
    inverse_on_curved,
    is_plane,
    quadric_of,
)
from range_seg_ros.scene.vectors import Vector

_LEAST_FACING = 1e-3  # cosine between a normal and the way back to the camera


def fitted_normals(frame: Frame, surfaces: FittedSurfaces) -> NDArray[np.float32]:
    """H x W x 3 unit vectors that face the camera, NaN where there is no surface."""
    height, width = frame.inverse.shape
    normals = np.empty((height, width, 3), np.float32)
    _fill(frame.rays.x, frame.rays.y, *surfaces, normals.reshape(height, 3 * width))
    return normals


@kernel
def _fill(
    ray_x: NDArray[np.float32],
    ray_y: NDArray[np.float32],
    runs: NDArray[np.uint32],
    owners: NDArray[np.int32],
    quadrics: NDArray[np.float64],
    normals: NDArray[np.float32],
) -> None:
    for i in range(len(runs)):
        y, start, end, owner = runs[i, 0], runs[i, 1], runs[i, 2], owners[i]
        nx = ny = nz = np.nan
        if owner >= 0:
            q = quadric_of(quadrics, owner)
            if not is_plane(q):
                for x in range(start, end):
                    nx, ny, nz = _curved_normal(q, ray_x[y, x], ray_y[y, x])
                    normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = nx, ny, nz
                continue
            nx, ny, nz = _unit(q[6], q[7], q[8])
        for x in range(start, end):
            normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = nx, ny, nz


@helper
def _curved_normal(q: Quadric, x: float, y: float) -> Vector:
    inverse = inverse_on_curved(q, x, y)
    nx = 2 * q[0] * x + q[3] * y + q[4] + q[6] * inverse
    ny = 2 * q[1] * y + q[3] * x + q[5] + q[7] * inverse
    nz = 2 * q[2] + q[4] * x + q[5] * y + q[8] * inverse
    # Where a ray passes the surface's outline, its normal is square to the ray: tip it over.
    excess = max(nx * x + ny * y + nz + _LEAST_FACING * (abs(nx) + abs(ny) + abs(nz)), 0.0)
    return _unit(nx - excess * x, ny - excess * y, nz - excess)


@helper
def _unit(x: float, y: float, z: float) -> Vector:
    scale = 1 / np.sqrt(x * x + y * y + z * z)
    return x * scale, y * scale, z * scale
