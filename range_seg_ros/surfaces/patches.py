"""Least-squares fits of cylinders, spheres and other smooth patches to a sample of cells.

In a frame (u, v, h) with h along the mean normal and v across the bend, all of them are
h = c0 + c1*u + c2*v + k*(v*v + h*h) + s*u*v + t*u*h + m*u*u. A cylinder has m = 0 once s and t have
turned u onto its axis; a sphere has m = k. Unlike the general quadric, this family holds no pair
of planes, so it cannot fit a crease.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Doubles
from range_seg_ros.kernels.compiled import helper, routine, subroutine
from range_seg_ros.kernels.solvers import solve_symmetric
from range_seg_ros.kernels.vectors import Vector, cross, dot, minus, plus, scaled, square_to, unit
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.quadric import Quadric, gradient_at

PLANE, CYLINDER, SPHERE, CURVED = range(4)  # in the order of table.KINDS
PARAMETERS = 7
MOST_POINTS = 96

_LEAST_FACING = 0.35  # cosine; sideways error keeps grazing points from being exact
_GRAZING = 0.3  # cosine by which a point near a silhouette may seem to face away
_AXIS_TURNS = 3  # each leaves about the square of the error before it


class PatchPoints(NamedTuple):
    """The points of a fit, and the memory in which it is solved."""

    position: Annotated[NDArray[np.float64], "3, MOST_POINTS"]
    normal: Annotated[NDArray[np.float64], "3, MOST_POINTS"]
    trust: Doubles  # one over the deviation of a point's distance from the surface
    design: Annotated[NDArray[np.float64], "PARAMETERS + 1, MOST_POINTS"]
    system: Annotated[NDArray[np.float64], "PARAMETERS, PARAMETERS + 1"]


class Patch(NamedTuple):
    quadric: Quadric
    bend: float  # radians of spread in its normals over the points; 0 if there is no such patch
    radius: float  # these three are of a cylinder or a sphere
    center: Vector
    axis: Vector


class _Frame(NamedTuple):
    origin: Vector
    along: Vector  # u
    across: Vector  # v
    up: Vector  # h


class _Fit(NamedTuple):
    c0: float
    c1: float
    c2: float
    k: float
    s: float
    t: float
    m: float


@routine
def patch_points() -> PatchPoints:
    rows = np.empty((PARAMETERS + 8, MOST_POINTS))
    return PatchPoints(
        rows[:3], rows[3:6], rows[6], rows[7:], np.empty((PARAMETERS, PARAMETERS + 1))
    )


@helper
def put_cell(points: PatchPoints, p: int, cell_map: CellMap, cell: int) -> None:
    """Make a cell the point number p."""
    grid, cells, _, normals = cell_map
    x, y, z = grid.x[cell], grid.y[cell], 1 / max(cells.mean[cell], 1e-7)
    nx, ny, nz = normals.x[cell], normals.y[cell], normals.z[cell]
    points.position[0, p], points.position[1, p], points.position[2, p] = x * z, y * z, z
    points.normal[0, p], points.normal[1, p], points.normal[2, p] = nx, ny, nz
    facing = max(abs(nx * x + ny * y + nz), _LEAST_FACING)
    points.trust[p] = 1 / (normals.sigma[cell] * z * z * facing)


@subroutine
def fit_patch(points: PatchPoints, count: int, kind: int) -> Patch:
    """The patch of this kind that is nearest to the first `count` points."""
    frame = _place_frame(points, count)
    fit = _solve(points, count, kind, frame)
    for _ in range(_AXIS_TURNS if kind == CYLINDER else 0):
        half = -0.5 / (fit.k + 1e-30)
        frame = _turned(frame, 1.0, half * fit.s, half * fit.t)
        fit = _solve(points, count, kind, frame)
    if kind == CYLINDER:
        fit = _Fit(fit.c0, 0.0, fit.c2, fit.k, 0.0, 0.0, 0.0)
    total = 0.0
    for p in range(count):
        u, v, _ = _in_frame(frame, points, p)
        total += (2 * fit.k * v + fit.s * u) ** 2 + (2 * fit.m * u + fit.s * v) ** 2
    h = 0.5 / (fit.k + 1e-30)
    u, v = -h * fit.c1, -h * fit.c2
    squared = u * u + v * v + h * h - 2 * h * fit.c0
    center = plus(plus(plus(frame.origin, u, frame.along), v, frame.across), h, frame.up)
    bend = np.sqrt(total / count) if total < np.inf and (kind == CURVED or squared > 0) else 0.0
    return Patch(_as_quadric(frame, fit), bend, np.sqrt(abs(squared)), center, frame.along)


@subroutine
def misfit(points: PatchPoints, start: int, stop: int, q: Quadric, cap: float) -> float:
    """The mean squared distance of these points from a quadric, over the noise's variance."""
    total = 0.0
    for p in range(start, stop):
        point = _column(points.position, p)
        gradient = gradient_at(q, point)
        slope, facing = dot(gradient, gradient), dot(gradient, point)
        value = 0.5 * (facing + dot((q.x, q.y, q.z), point)) + q.one
        squared = (value * points.trust[p]) ** 2 / slope
        # The inside of a mug lies on the same cylinder as its outside, but faces the other way.
        hidden = facing * abs(facing) > (_GRAZING * point[2]) ** 2 * slope
        total += squared if (squared < cap) & ~hidden else cap
    return total / (stop - start)


@helper
def _column(rows: NDArray[np.float64], p: int) -> Vector:
    return rows[0, p], rows[1, p], rows[2, p]


@helper
def _in_frame(frame: _Frame, points: PatchPoints, p: int) -> Vector:
    offset = minus(_column(points.position, p), frame.origin)
    return dot(offset, frame.along), dot(offset, frame.across), dot(offset, frame.up)


@helper
def _turned(frame: _Frame, along: float, across: float, up: float) -> _Frame:
    """Point u in this direction of the present frame, and keep the frame orthonormal."""
    u = unit(plus(plus(scaled(along, frame.along), across, frame.across), up, frame.up))
    v = unit(cross(frame.up, u))
    return _Frame(frame.origin, u, v, cross(u, v))


@helper
def _place_frame(points: PatchPoints, count: int) -> _Frame:
    """Centre the frame on the points, with v the way in which their normals vary most."""
    origin = up = (0.0, 0.0, 0.0)
    for p in range(count):
        origin = plus(origin, 1.0, _column(points.position, p))
        up = plus(up, 1.0, _column(points.normal, p))
    up = unit(up)
    along = square_to(up)
    frame = _Frame(scaled(1 / count, origin), along, cross(up, along), up)
    uu = uv = vv = 0.0
    for p in range(count):
        normal = _column(points.normal, p)
        u, v = dot(normal, frame.along), dot(normal, frame.across)
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
    gap = np.sqrt((uu - vv) ** 2 + 4 * uv * uv)
    u, v = (gap + vv - uu, -2 * uv) if vv > uu else (-2 * uv, gap + uu - vv)
    size = abs(u) + abs(v)
    return _turned(frame, u / size, v / size, 0.0) if size > 0 else frame


@subroutine
def _solve(points: PatchPoints, count: int, kind: int, frame: _Frame) -> _Fit:
    design, system = points.design, points.system
    ball = 1.0 if kind == SPHERE else 0.0
    for p in range(count):
        (u, v, h), trust = _in_frame(frame, points, p), points.trust[p]
        design[0, p], design[1, p], design[2, p] = trust, trust * u, trust * v
        design[3, p], design[4, p] = trust * (v * v + h * h + ball * u * u), trust * u * v
        design[5, p], design[6, p], design[7, p] = trust * u * h, trust * u * u, trust * h
    used = PARAMETERS if kind == CURVED else (6 if kind == CYLINDER else 4)
    for i in range(used):
        for j in range(i, PARAMETERS + 1):
            total = 0.0
            for p in range(count):
                total += design[i, p] * design[j, p]
            system[i, j] = total
        system[i, i] = system[i, i] * (1 + 1e-9) + 1e-30
    solve_symmetric(system, used)
    c = system[:, PARAMETERS]
    return _Fit(c[0], c[1], c[2], c[3], c[4], c[5], c[6] + ball * c[3])


@helper
def _curvature(frame: _Frame, fit: _Fit, a: Vector, b: Vector) -> float:
    """The equation's quadratic part, as a symmetric form on two of the camera's vectors."""
    u, v, h = dot(a, frame.along), dot(a, frame.across), dot(a, frame.up)
    p, q, r = dot(b, frame.along), dot(b, frame.across), dot(b, frame.up)
    mixed = fit.s * (u * q + v * p) + fit.t * (u * r + h * p)
    return -fit.k * (v * q + h * r) - fit.m * u * p - 0.5 * mixed


@helper
def _as_quadric(frame: _Frame, fit: _Fit) -> Quadric:
    """Expand a fit into the camera's coordinates."""
    x, y, z, origin = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0), frame.origin
    linear = plus(plus(frame.up, -fit.c1, frame.along), -fit.c2, frame.across)
    constant = _curvature(frame, fit, origin, origin) - dot(linear, origin) - fit.c0
    return Quadric(
        _curvature(frame, fit, x, x),
        _curvature(frame, fit, y, y),
        _curvature(frame, fit, z, z),
        2 * _curvature(frame, fit, x, y),
        2 * _curvature(frame, fit, x, z),
        2 * _curvature(frame, fit, y, z),
        linear[0] - 2 * _curvature(frame, fit, x, origin),
        linear[1] - 2 * _curvature(frame, fit, y, origin),
        linear[2] - 2 * _curvature(frame, fit, z, origin),
        constant if constant != 0 else 1e-12,
    )
