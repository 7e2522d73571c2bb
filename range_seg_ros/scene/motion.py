"""The camera's motion between two frames, from the surfaces that they share."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.scene.vectors import Vector, cross, dot, minus, plus, store, unit, vector

_MOST_PAIRS = 24  # the largest surfaces fix the motion; more would only cost time
_DEPTH_ERROR = 0.004  # share of the depth, for the place of a whole surface
_TILT_ERROR = 0.01  # radians, however large a plane is
_SLIP = 0.25  # share of its size by which a centroid moves as parts come into view
_REWEIGHTINGS = 4


@kernel
def follow_camera(old: NDArray, new: NDArray, partners: NDArray) -> None:
    """Move all `old` tracks by the small rigid motion that best puts them on their partners."""
    equations = np.zeros((7 * _MOST_PAIRS, 8))  # turn (3), shift (3), target; then a weight
    count = signed(0)
    for row in range(len(partners)):
        if partners[row] < 0 or count + 7 > len(equations):
            continue
        before, after = old[partners[row]], new[row]
        centroid, normal = vector(before.centroid), vector(before.normal)
        moved = minus(vector(after.centroid), centroid)
        error = _DEPTH_ERROR * abs(centroid[2]) + 1e-6
        for k in range(7):
            equations[count + k, 7] = (
                after.size / centroid[2]
            )  # the larger, the likelier to stand still
        slip = error + _SLIP * max(before.size, after.size)
        for axis in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)):
            count = _add(equations, count, cross(centroid, axis), axis, dot(moved, axis), slip)
            if before.flat and after.flat:
                turned = dot(minus(vector(after.normal), normal), axis)
                tilt = _TILT_ERROR + error / (after.size + 1e-6)
                count = _add(equations, count, cross(normal, axis), (0.0, 0.0, 0.0), turned, tilt)
        if before.flat and after.flat:
            across = vector(after.normal)
            count = _add(
                equations, count, cross(centroid, across), across, dot(moved, across), error
            )
    motion = _solve_robustly(equations, count)
    turn, shift = (motion[0], motion[1], motion[2]), (motion[3], motion[4], motion[5])
    for row in range(len(old)):
        track = old[row]
        store(track.centroid, plus(_turned(vector(track.centroid), turn), 1.0, shift))
        store(track.normal, unit(_turned(vector(track.normal), turn)))


@helper
def _add(equations: NDArray, row: int, turn: Vector, shift: Vector, to: float, error: float) -> int:
    for k in range(3):
        equations[row, k], equations[row, 3 + k] = turn[k] / error, shift[k] / error
    equations[row, 6] = to / error
    return row + 1


@helper
def _solve_robustly(equations: NDArray, count: int) -> NDArray:
    """Least squares with Cauchy weights, so that things which move by themselves count little."""
    motion = np.zeros(6)
    for attempt in range(_REWEIGHTINGS):
        system = np.zeros((6, 7))
        for row in range(count):
            residual = equations[row, 6]
            for i in range(6):
                residual -= equations[row, i] * motion[i]
            weight = equations[row, 7] / (1 + residual**2 if attempt else 1.0)
            for i in range(6):
                for j in range(7):
                    system[i, j] += weight * equations[row, i] * equations[row, j]
        for i in range(6):
            system[i, i] += 0.1  # no motion where the surfaces leave it open
        for i in range(6):
            for other in range(6):
                factor = system[other, i] / system[i, i] * (other != i)
                for j in range(7):
                    system[other, j] -= factor * system[i, j]
        for i in range(6):
            motion[i] = system[i, 6] / system[i, i]
    return motion


@helper
def _turned(v: Vector, turn: Vector) -> Vector:
    """To second order in the angle."""
    sideways = cross(turn, v)
    return plus(plus(v, 1.0, sideways), 0.5, cross(turn, sideways))
