"""The normal of the fitted surface at each pixel."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.frame import Frame
from range_seg_ros.scene.fitted_surfaces import (
    FittedSurfaces,
    Quadric,
    coefficients,
    inverse_on_quadric,
    is_plane,
)


def fitted_normals(frame: Frame, surfaces: FittedSurfaces) -> NDArray[np.float32]:
    """H x W x 3 unit vectors that face the camera, NaN where there is no surface."""
    height, width = frame.inverse.shape
    normals = np.empty((height, width, 3), np.float32)
    _fill(frame.inverse, *frame.rays, *surfaces, normals.reshape(height, 3 * width))
    return normals


@kernel
def _fill(
    inverse: NDArray[np.float32],
    ray_x: NDArray[np.float32],
    ray_y: NDArray[np.float32],
    runs: NDArray[np.uint32],
    owners: NDArray[np.int32],
    quadrics: NDArray[np.float64],
    normals: NDArray[np.float32],
) -> None:
    for i in range(len(runs)):
        y, start, end = runs[i, 0], runs[i, 1], runs[i, 2]
        if owners[i] < 0:
            for x in range(start, end):
                normals[y, 3 * x] = normals[y, 3 * x + 1] = normals[y, 3 * x + 2] = np.nan
            continue
        q = coefficients(quadrics, owners[i])
        if is_plane(q):
            nx, ny, nz = _normal(q, ray_x[y, start], ray_y[y, start], 1.0)
            for x in range(start, end):
                normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = nx, ny, nz
        else:
            for x in range(start, end):
                hit = inverse_on_quadric(q, ray_x[y, x], ray_y[y, x], inverse[y, x])
                normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = _normal(
                    q, ray_x[y, x], ray_y[y, x], hit
                )


@helper
def _normal(q: Quadric, x: float, y: float, inverse: float) -> tuple[float, float, float]:
    nx = 2 * q[0] * x + q[3] * y + q[4] + q[6] * inverse
    ny = 2 * q[1] * y + q[3] * x + q[5] + q[7] * inverse
    nz = 2 * q[2] + q[4] * x + q[5] * y + q[8] * inverse
    length = np.sqrt(nx * nx + ny * ny + nz * nz)
    scale = (-1 if nx * x + ny * y + nz > 0 else 1) / length
    return nx * scale, ny * scale, nz * scale
