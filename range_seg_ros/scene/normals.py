"""The normal of the fitted surface at each pixel."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.vectors import Vector, dot, minus, scaled, unit
from range_seg_ros.scene.fitted_surfaces import FittedSurfaces
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.sensing.rays import Rays
from range_seg_ros.surfaces.quadric import (
    Quadric,
    gradient_at,
    inverse_on_quadric,
    is_plane,
    quadric_in,
)

_LEAST_FACING = 1e-3  # cosine between a normal and the way back to the camera

VectorRows = Annotated[NDArray[np.float32], "height, 3 * width"]


def fitted_normals(observation: Observation, surfaces: FittedSurfaces) -> NDArray[np.float32]:
    """H x W x 3 unit vectors that face the camera, NaN where there is no surface."""
    height, width = observation.inverse.shape
    normals = np.empty((height, width, 3), np.float32)
    _fill(observation.rays, surfaces, normals.reshape(height, 3 * width))
    return normals


@kernel
def _fill(rays: Rays, surfaces: FittedSurfaces, normals: VectorRows) -> None:
    for run in surfaces.runs:
        y, q = run.row, quadric_in(surfaces.quadrics[run.label])
        if is_plane(q):
            nx, ny, nz = unit((q.x, q.y, q.z)) if run.label else (np.nan, np.nan, np.nan)
            for x in range(run.start, run.end):
                normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = nx, ny, nz
        else:
            for x in range(run.start, run.end):
                nx, ny, nz = _curved_normal(q, (rays.x[y, x] * 1.0, rays.y[y, x] * 1.0, 1.0))
                normals[y, 3 * x], normals[y, 3 * x + 1], normals[y, 3 * x + 2] = nx, ny, nz


@helper
def _curved_normal(q: Quadric, ray: Vector) -> Vector:
    normal = gradient_at(q, scaled(1 / inverse_on_quadric(q, ray[0], ray[1]), ray))
    # Where a ray passes the surface's outline, its normal is square to the ray: tip it over.
    size = abs(normal[0]) + abs(normal[1]) + abs(normal[2])
    excess = dot(normal, ray) + _LEAST_FACING * size
    return unit(minus(normal, scaled(excess if excess > 0 else 0.0, ray)))
