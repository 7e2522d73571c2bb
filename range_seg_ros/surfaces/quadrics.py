"""Least-squares fits of cylinders, spheres and other smooth patches to points.

In a frame (u, v, h) with h along the mean normal and v across the bend, all of them are
h = c0 + c1*u + c2*v + k*(v*v + h*h) + s*u*v + t*u*h + m*u*u. A cylinder has m = 0 once s and t have
turned u onto its axis; a sphere has m = k. Unlike the general quadric, this family holds no pair
of planes, so it cannot fit a crease.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper
from range_seg_ros.surfaces.models import CURVED, CYLINDER, KIND, RADIUS, SPHERE

# A point is one column: position, normal, and the weight of its distance from a surface.
PX, PY, PZ, QX, QY, QZ, TRUST = range(7)
# A frame is four rows of three.
ALONG, ACROSS, UP, ORIGIN = range(4)
TERMS = 7


@helper
def _normalise(frame: NDArray, row: int) -> None:
    length = np.sqrt(frame[row, 0] ** 2 + frame[row, 1] ** 2 + frame[row, 2] ** 2) + 1e-30
    for i in range(3):
        frame[row, i] /= length


@helper
def _cross(frame: NDArray, target: int, a: int, b: int) -> None:
    for i in range(3):
        j, k = (i + 1) % 3, (i + 2) % 3
        frame[target, i] = frame[a, j] * frame[b, k] - frame[a, k] * frame[b, j]
    _normalise(frame, target)


@helper
def place_frame(points: NDArray, count: int, frame: NDArray) -> None:
    """Set the frame from the points' normals."""
    for i in range(3):
        position = normal = 0.0
        for p in range(count):
            position, normal = position + points[PX + i, p], normal + points[QX + i, p]
        frame[ORIGIN, i], frame[UP, i], frame[ALONG, i] = position / count, normal, 0.0
    _normalise(frame, UP)
    frame[ALONG, 0 if abs(frame[UP, 0]) < 0.7 else 1] = 1.0
    _cross(frame, np.int64(ACROSS), np.int64(UP), np.int64(ALONG))
    _cross(frame, np.int64(ALONG), np.int64(ACROSS), np.int64(UP))
    uu = uv = vv = 0.0
    for p in range(count):
        x, y, z = points[QX, p], points[QY, p], points[QZ, p]
        u = x * frame[ALONG, 0] + y * frame[ALONG, 1] + z * frame[ALONG, 2]
        v = x * frame[ACROSS, 0] + y * frame[ACROSS, 1] + z * frame[ACROSS, 2]
        uu, uv, vv = uu + u * u, uv + u * v, vv + v * v
    gap = np.sqrt((uu - vv) ** 2 + 4 * uv * uv)
    keep, turn = (gap + vv - uu, -2 * uv) if vv > uu else (-2 * uv, gap + uu - vv)
    turn_axis(frame, keep + 1e-30, turn, 0.0)


@helper
def turn_axis(frame: NDArray, along: float, across: float, up: float) -> None:
    """Point u in this direction of the present frame."""
    for i in range(3):
        frame[ALONG, i] = along * frame[ALONG, i] + across * frame[ACROSS, i] + up * frame[UP, i]
    _normalise(frame, np.int64(ALONG))
    _cross(frame, np.int64(ACROSS), np.int64(UP), np.int64(ALONG))
    _cross(frame, np.int64(UP), np.int64(ALONG), np.int64(ACROSS))


@helper
def fit_quadric(
    points: NDArray, count: int, frame: NDArray, kind: int, terms: NDArray, system: NDArray
) -> None:
    """Leave (c0, c1, c2, k, s, t, m) in the last column of `system`. `terms` is scratch memory."""
    ball = 1.0 if kind == SPHERE else 0.0
    for p in range(count):
        x, y = points[PX, p] - frame[ORIGIN, 0], points[PY, p] - frame[ORIGIN, 1]
        z, trust = points[PZ, p] - frame[ORIGIN, 2], points[TRUST, p]
        u = x * frame[ALONG, 0] + y * frame[ALONG, 1] + z * frame[ALONG, 2]
        v = x * frame[ACROSS, 0] + y * frame[ACROSS, 1] + z * frame[ACROSS, 2]
        h = x * frame[UP, 0] + y * frame[UP, 1] + z * frame[UP, 2]
        terms[0, p], terms[1, p], terms[2, p] = trust, trust * u, trust * v
        terms[3, p], terms[4, p] = trust * (v * v + h * h + ball * u * u), trust * u * v
        terms[5, p], terms[6, p], terms[7, p] = trust * u * h, trust * u * u, trust * h
    used = TERMS if kind == CURVED else (6 if kind == CYLINDER else 4)
    for i in range(used):
        for j in range(i, TERMS + 1):
            total = 0.0
            for p in range(count):
                total += terms[i, p] * terms[j, p]
            system[i, j] = total
        system[i, i] = system[i, i] * (1 + 1e-9) + 1e-30
    for i in range(used):  # Gaussian elimination on the upper triangle
        for j in range(i + 1, used):
            factor = system[i, j] / system[i, i]
            for k in range(j, TERMS + 1):
                system[j, k] -= factor * system[i, k]
    for i in range(TERMS - 1, -1, -1):
        for j in range(i + 1, used):
            system[i, TERMS] -= system[i, j] * system[j, TERMS]
        system[i, TERMS] = system[i, TERMS] / system[i, i] if i < used else 0.0
    system[6, TERMS] += ball * system[3, TERMS]


@helper
def bend(terms: NDArray, count: int, system: NDArray) -> float:
    """The spread of the fitted patch's normals over the points, in radians."""
    total = 0.0
    for p in range(count):
        u, v = terms[1, p] / terms[0, p], terms[2, p] / terms[0, p]
        total += (2 * system[3, TERMS] * v + system[4, TERMS] * u) ** 2
        total += (2 * system[6, TERMS] * u + system[4, TERMS] * v) ** 2
    return np.sqrt(total / count)


@helper
def write_model(frame: NDArray, system: NDArray, kind: int, models: NDArray, row: int) -> None:
    """Expand a fit into the camera's coordinates."""
    c0, c1, c2 = system[0, TERMS], system[1, TERMS], system[2, TERMS]
    k, s, t, m = system[3, TERMS], system[4, TERMS], system[5, TERMS], system[6, TERMS]
    constant = -c0
    for i in range(3):
        u, v, h = frame[ALONG, i], frame[ACROSS, i], frame[UP, i]
        linear = h - c1 * u - c2 * v
        constant -= linear * frame[ORIGIN, i]
        for j in range(3):
            uj, vj, hj = frame[ALONG, j], frame[ACROSS, j], frame[UP, j]
            entry = -k * (v * vj + h * hj) - m * u * uj
            entry -= 0.5 * (s * (u * vj + v * uj) + t * (u * hj + h * uj))
            linear -= 2 * entry * frame[ORIGIN, j]
            constant += entry * frame[ORIGIN, i] * frame[ORIGIN, j]
            if i <= j:
                models[row, i if i == j else 2 + i + j] = entry if i == j else 2 * entry
        models[row, 6 + i] = linear
    models[row, RADIUS] = 0.0
    models[row, 9], models[row, KIND] = constant if constant != 0 else 1e-12, kind


@helper
def misfit(points: NDArray, start: int, stop: int, models: NDArray, row: int, cap: float) -> float:
    """The mean squared distance of these points from a model, in units of the noise's variance."""
    q = models[row]
    total = 0.0
    for i in range(stop - start):
        p = np.uint64(start + i)
        x, y, z = points[PX, p], points[PY, p], points[PZ, p]
        gx = 2 * q[0] * x + q[3] * y + q[4] * z + q[6]
        gy = 2 * q[1] * y + q[3] * x + q[5] * z + q[7]
        gz = 2 * q[2] * z + q[4] * x + q[5] * y + q[8]
        value = 0.5 * (x * (gx + q[6]) + y * (gy + q[7]) + z * (gz + q[8])) + q[9]
        total += min((value * points[TRUST, p]) ** 2 / (gx * gx + gy * gy + gz * gz + 1e-30), cap)
    return total / (stop - start)
