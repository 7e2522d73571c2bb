"""The normal of the fitted surface at each pixel."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.frame import Frame
from range_seg_ros.scene.fitted_surfaces import FittedSurfaces
from range_seg_ros.scene.vectors import Vector, unit
from range_seg_ros.surfaces.models import KIND, PLANE, gradient_at, inverse_depth_on

_FARTHEST = 1e-7  # 1/m; stands in where a ray meets its surface behind the camera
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
    models: NDArray[np.float64],
    normals: NDArray[np.float32],
) -> None:
    for i in range(len(runs)):
        y, start, end, owner = runs[i, 0], runs[i, 1], runs[i, 2], owners[i]
        if owner < 0 or models[owner, KIND] == PLANE:
            nx = ny = nz = np.nan
            if owner >= 0:
                nx, ny, nz = unit(gradient_at(models, owner, 0.0, 0.0, 0.0))
            for x in range(start, end):
                normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = nx, ny, nz
        else:
            for x in range(start, end):
                nx, ny, nz = _normal(models, owner, ray_x[y, x], ray_y[y, x])
                normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = nx, ny, nz


@helper
def _normal(models: NDArray, owner: int, x: float, y: float) -> Vector:
    z = 1 / max(inverse_depth_on(models, owner, x, y), _FARTHEST)
    nx, ny, nz = gradient_at(models, owner, x * z, y * z, z)
    # Where a ray passes a curved surface's outline, its normal is square to the ray: tip it over.
    least = _LEAST_FACING * (abs(nx) + abs(ny) + abs(nz))
    excess = max(nx * x + ny * y + nz + least, 0.0)
    nx, ny, nz = nx - excess * x, ny - excess * y, nz - excess
    scale = 1 / np.sqrt(nx * nx + ny * ny + nz * nz)
    return nx * scale, ny * scale, nz * scale
