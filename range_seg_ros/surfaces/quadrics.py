"""Least-squares fits of cylinders, spheres and other smooth patches to points.

In a frame (u, v, h) with h along the mean normal and v across the bend, all of them are
h = c0 + c1*u + c2*v + k*(v*v + h*h) + s*u*v + t*u*h + m*u*u. A cylinder has m = 0 once s and t have
turned u onto its axis; a sphere has m = k. Unlike the general quadric, this family holds no pair
of planes, so it cannot fit a crease.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper
from range_seg_ros.surfaces.models import ONE, XX, XY, XZ, YY, YZ, ZZ, X, Y, Z
from range_seg_ros.surfaces.planes import AXIS, CENTRE, CURVED, CYLINDER, KIND, RADIUS, SPHERE

TERMS = 7
# A point is one column: position, normal, the weight of its distance from a surface, and then its
# weighted terms of the equation and its weighted h.
PX, PY, PZ, QX, QY, QZ, TRUST, _TERM = range(8)
POINT_ROWS = _TERM + TERMS + 1
# Rows of `work`: the normal equations, whose last column becomes the solution, and then the frame.
_C0, _C1, _C2, _K, _S, _T, _M, _ALONG, _ACROSS, _UP, _ORIGIN = range(TERMS + 4)
_GRAZING = 0.3  # cosine by which a point near a silhouette may seem to face away
_AXIS_TURNS = 3  # each leaves about the square of the error before it


@helper
def fit_patch(points: NDArray, count: int, kind: int, work: NDArray, trial: NDArray) -> float:
    """Fit a patch of this kind into row 0 of `trial`.

    Returns the spread of its normals over the points in radians, or 0 if there is no such patch.
    """
    _place_frame(points, count, work)
    for turn in range(_AXIS_TURNS + 1 if kind == CYLINDER else 1):
        if turn:
            half = -0.5 / (work[_K, TERMS] + 1e-30)
            _turn_axis(work, 1.0, half * work[_S, TERMS], half * work[_T, TERMS])
        _solve(points, count, kind, work)
    if kind == CYLINDER:
        work[_C1, TERMS] = work[_S, TERMS] = work[_T, TERMS] = 0.0
    _write_quadric(work, trial)
    trial[0, KIND] = kind
    if kind != CURVED and not _write_measures(work, kind, trial):
        return 0.0
    k, s, m, total = work[_K, TERMS], work[_S, TERMS], work[_M, TERMS], 0.0
    for p in range(count):
        u, v = points[_TERM + _C1, p], points[_TERM + _C2, p]
        total += ((2 * k * v + s * u) ** 2 + (2 * m * u + s * v) ** 2) / points[TRUST, p] ** 2
    return np.sqrt(total / count) if total < np.inf else 0.0


@helper
def misfit(points: NDArray, start: int, stop: int, r: NDArray, i: int, cap: float) -> float:
    """The mean squared distance of these points from a quadric, over the noise's variance."""
    total = 0.0
    for j in range(stop - start):
        p = np.uint64(start) + np.uint64(j)
        x, y, z = points[PX, p], points[PY, p], points[PZ, p]
        gx = 2 * r[i, XX] * x + r[i, XY] * y + r[i, XZ] * z + r[i, X]
        gy = 2 * r[i, YY] * y + r[i, XY] * x + r[i, YZ] * z + r[i, Y]
        gz = 2 * r[i, ZZ] * z + r[i, XZ] * x + r[i, YZ] * y + r[i, Z]
        value = 0.5 * (x * (gx + r[i, X]) + y * (gy + r[i, Y]) + z * (gz + r[i, Z])) + r[i, ONE]
        squared = (value * points[TRUST, p]) ** 2 / (gx * gx + gy * gy + gz * gz)
        # The inside of a mug lies on the same cylinder as its outside, but faces the other way.
        hidden = gx * x + gy * y + gz * z > _GRAZING * z * np.sqrt(gx * gx + gy * gy + gz * gz)
        total += squared if squared < cap and not hidden else cap
    return total / (stop - start)


@helper
def _turn_axis(work: NDArray, along: float, across: float, up: float) -> None:
    """Point u in this direction of the present frame, and keep the frame orthonormal."""
    for i in range(3):
        work[_ALONG, i] = along * work[_ALONG, i] + across * work[_ACROSS, i] + up * work[_UP, i]
    for target, a, b in ((_ACROSS, _UP, _ALONG), (_UP, _ALONG, _ACROSS), (_ALONG, _ACROSS, _UP)):
        x = work[a, 1] * work[b, 2] - work[a, 2] * work[b, 1]
        y = work[a, 2] * work[b, 0] - work[a, 0] * work[b, 2]
        z = work[a, 0] * work[b, 1] - work[a, 1] * work[b, 0]
        scale = 1 / np.sqrt(x * x + y * y + z * z + 1e-200)
        work[target, 0], work[target, 1], work[target, 2] = x * scale, y * scale, z * scale


@helper
def _place_frame(points: NDArray, count: int, work: NDArray) -> None:
    """Centre the frame on the points, with v the way in which their normals vary most."""
    for i in range(3):
        position = normal = 0.0
        for p in range(count):
            position, normal = position + points[PX + i, p], normal + points[QX + i, p]
        work[_ORIGIN, i], work[_UP, i] = position / count, normal / count
        work[_ALONG, i] = work[_ACROSS, i] = 0.0
    start = 0 if abs(work[_UP, 0]) < abs(work[_UP, 1]) else 1
    work[_ALONG, start] = 1.0
    lean = work[_UP, start] / (work[_UP, 0] ** 2 + work[_UP, 1] ** 2 + work[_UP, 2] ** 2 + 1e-200)
    _turn_axis(work, 1.0, 0.0, -lean)
    uu = uv = vv = 0.0
    for p in range(count):
        x, y, z = points[QX, p], points[QY, p], points[QZ, p]
        u = x * work[_ALONG, 0] + y * work[_ALONG, 1] + z * work[_ALONG, 2]
        v = x * work[_ACROSS, 0] + y * work[_ACROSS, 1] + z * work[_ACROSS, 2]
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
    gap = np.sqrt((uu - vv) ** 2 + 4 * uv * uv)
    along, across = (gap + vv - uu, -2 * uv) if vv > uu else (-2 * uv, gap + uu - vv)
    _turn_axis(work, along + 1e-30, across, 0.0)


@helper
def _solve(points: NDArray, count: int, kind: int, work: NDArray) -> None:
    ball = 1.0 if kind == SPHERE else 0.0
    ox, oy, oz = work[_ORIGIN, 0], work[_ORIGIN, 1], work[_ORIGIN, 2]
    for p in range(count):
        x, y, z, trust = (
            points[PX, p] - ox,
            points[PY, p] - oy,
            points[PZ, p] - oz,
            points[TRUST, p],
        )
        u = x * work[_ALONG, 0] + y * work[_ALONG, 1] + z * work[_ALONG, 2]
        v = x * work[_ACROSS, 0] + y * work[_ACROSS, 1] + z * work[_ACROSS, 2]
        h = x * work[_UP, 0] + y * work[_UP, 1] + z * work[_UP, 2]
        points[_TERM + _C0, p], points[_TERM + TERMS, p] = trust, trust * h
        points[_TERM + _C1, p], points[_TERM + _C2, p] = trust * u, trust * v
        points[_TERM + _K, p] = trust * (v * v + h * h + ball * u * u)
        points[_TERM + _S, p], points[_TERM + _T, p] = trust * u * v, trust * u * h
        points[_TERM + _M, p] = trust * u * u
    used = TERMS if kind == CURVED else (_M if kind == CYLINDER else _S)
    for i in range(used):
        for j in range(i, TERMS + 1):
            total = 0.0
            for p in range(count):
                total += points[np.uint64(_TERM + i), p] * points[np.uint64(_TERM + j), p]
            work[i, j] = total
        work[i, i] = work[i, i] * (1 + 1e-9) + 1e-30
    for i in range(used):  # Gaussian elimination on the upper triangle
        for j in range(i + 1, used):
            factor = work[i, j] / work[i, i]
            for k in range(j, TERMS + 1):
                work[j, k] -= factor * work[i, k]
    for i in range(TERMS - 1, -1, -1):
        for j in range(i + 1, used):
            work[i, TERMS] -= work[i, j] * work[j, TERMS]
        work[i, TERMS] = work[i, TERMS] / work[i, i] if i < used else 0.0
    work[_M, TERMS] += ball * work[_K, TERMS]


@helper
def _write_quadric(work: NDArray, trial: NDArray) -> None:
    """Expand a fit into the camera's coordinates."""
    k, s, t, m = work[_K, TERMS], work[_S, TERMS], work[_T, TERMS], work[_M, TERMS]
    constant = -work[_C0, TERMS]
    for i in range(3):
        u, v, h = work[_ALONG, i], work[_ACROSS, i], work[_UP, i]
        linear = h - work[_C1, TERMS] * u - work[_C2, TERMS] * v
        constant -= linear * work[_ORIGIN, i]
        for j in range(3):
            uj, vj, hj = work[_ALONG, j], work[_ACROSS, j], work[_UP, j]
            entry = -k * (v * vj + h * hj) - m * u * uj
            entry -= 0.5 * (s * (u * vj + v * uj) + t * (u * hj + h * uj))
            linear -= 2 * entry * work[_ORIGIN, j]
            constant += entry * work[_ORIGIN, i] * work[_ORIGIN, j]
            trial[0, XX + i if i == j else XY + i + j - 1] = entry if i == j else 2 * entry
        trial[0, X + i] = linear
    trial[0, ONE] = constant if constant != 0 else 1e-12


@helper
def _write_measures(work: NDArray, kind: int, trial: NDArray) -> bool:
    """Write radius, centre and axis, if the fit has real ones."""
    h = 0.5 / (work[_K, TERMS] + 1e-30)
    u, v = -h * work[_C1, TERMS], -h * work[_C2, TERMS]
    squared = u * u + v * v + h * h - 2 * h * work[_C0, TERMS]
    trial[0, RADIUS] = np.sqrt(abs(squared))
    for i in range(3):
        offset = u * work[_ALONG, i] + v * work[_ACROSS, i] + h * work[_UP, i]
        trial[0, CENTRE + i] = work[_ORIGIN, i] + offset
        trial[0, AXIS + i] = work[_ALONG, i] if kind == CYLINDER else np.nan
    return squared > 0
