"""The normal of the fitted surface at each pixel."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Floats, Record
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, single
from range_seg_ros.kernels.lanes import LANES, load_lanes, magnitude, store_lanes, where
from range_seg_ros.kernels.vectors import Vector, unit
from range_seg_ros.scene.fitted_surfaces import (
    FLAT,
    FREE_FORM,
    FittedSurfaces,
    Planes,
    local_planes,
    rays_at,
    scratch_planes,
)
from range_seg_ros.surfaces.quadric import inverse_on_quadric, quadric_in

_LEAST_FACING = 1e-3  # cosine between a normal and the way back to the camera
_GROUP = 3 * LANES  # numbers in sixteen normals


def fitted_normals(surfaces: FittedSurfaces) -> Annotated[NDArray[np.float32], "height, width, 3"]:
    """Unit vectors that face the camera, NaN where there is no surface."""
    height, width = len(surfaces.runs.first) - 1, surfaces.runs.width
    # NumPy asks for huge pages, which a routine would not, and a large frame needs them here.
    normals = np.empty(3 * height * width + _GROUP, np.float32)
    groups = np.empty(len(surfaces.shapes) * _GROUP, np.float32)
    _fill(surfaces, groups, scratch_planes(width), normals)
    return normals[:-_GROUP].reshape(height, width, 3)


@kernel
def _fill(surfaces: FittedSurfaces, groups: Floats, planes: Planes, normals: Floats) -> None:
    for i in range(len(surfaces.shapes)):
        normal = flat_normal(surfaces.shapes[i]) if i else (np.nan, np.nan, np.nan)
        for at in range(i * _GROUP, (i + 1) * _GROUP, 3):
            groups[at], groups[at + 1], groups[at + 2] = normal
    for run in surfaces.runs.table:
        form, row = surfaces.shapes[run.surface].form, run.row * surfaces.runs.width
        if form <= FLAT:
            for at in range(3 * (row + run.start), 3 * (row + run.end), _GROUP):
                for part in range(0, _GROUP, LANES):
                    store_lanes(normals, at + part, load_lanes(groups, run.surface * _GROUP + part))
            continue
        curved_planes(surfaces, run, planes)
        for x in range(run.start, run.start + (run.end - run.start + LANES - 1) // LANES * LANES):
            at = 3 * (row + x)
            normals[at], normals[at + 1], normals[at + 2] = normal_at(planes, x)


@helper
def flat_normal(shape: Record) -> Vector:
    q = quadric_in(shape.quadric)
    return unit((q.x * 1.0, q.y * 1.0, q.z * 1.0))


@helper
def curved_planes(surfaces: FittedSurfaces, run: Record, planes: Planes) -> None:
    """Write the tangent plane at each column of a run that is not flat."""
    if surfaces.shapes[run.surface].form == FREE_FORM:
        local_planes(surfaces, run, planes)
    else:
        _tangent_planes(surfaces, run, planes)


@helper
def normal_at(planes: Planes, column: int) -> tuple[Scalar, Scalar, Scalar]:
    a, b, c = planes.a[column], planes.b[column], planes.c[column]
    scale = single(-1) / np.sqrt(a * a + b * b + c * c)
    return scale * a, scale * b, scale * c


@helper
def _tangent_planes(surfaces: FittedSurfaces, run: Record, planes: Planes) -> None:
    """As `local_planes`, on a quadric and up to a positive factor."""
    q = quadric_in(surfaces.shapes[run.surface].quadric)
    for column in range(run.start, run.end, LANES):
        x, y = rays_at(surfaces, run, column)
        w = inverse_on_quadric(q, x, y)
        nx = 2 * q.xx * x + q.xy * y + q.xz + q.x * w
        ny = 2 * q.yy * y + q.xy * x + q.yz + q.y * w
        nz = 2 * q.zz + q.xz * x + q.yz * y + q.z * w
        # Where a ray passes the surface's outline, its normal is square to the ray: tip it over.
        size = magnitude(nx) + magnitude(ny) + magnitude(nz)
        excess = nx * x + ny * y + nz + _LEAST_FACING * size
        excess = where(excess < 0, 0, excess)
        store_lanes(planes.a, column, excess * x - nx)
        store_lanes(planes.b, column, excess * y - ny)
        store_lanes(planes.c, column, excess - nz)
