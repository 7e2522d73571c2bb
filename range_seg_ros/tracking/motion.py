"""The camera's motion between two frames, by point-to-plane alignment of their cells."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Transform
from range_seg_ros.kernels.compiled import (
    Scalar,
    helper,
    kernel,
    routine,
    signed,
    single,
    subroutine,
)
from range_seg_ros.kernels.solvers import solve_symmetric
from range_seg_ros.kernels.vectors import Vector, cross, dot, minus, moved, plus, scaled, unit
from range_seg_ros.sensing.cells import sampling_step
from range_seg_ros.sensing.grid import CELL, Grid
from range_seg_ros.surfaces.normals import CellMap, Normals

_SAMPLES = 300  # cells
# Shares of the depth, by round, at which a cell's distance from its partner halves its weight.
_TOLERANCES = (0.02, 0.01, 0.005, 0.003, 0.002, 0.002, 0.002)
_ALIKE = 0.7  # cosine between partners' normals
_DAMPING = 3e-4  # share of the weight that holds still what the surfaces leave open
_SETTLED = 1e-3  # radians, or shares of the depth; a smaller step ends the search
_FARTHEST = 0.15  # the same; a longer way from the guess is a false match
_STILL = 0.85  # a motion that leaves this share of the cost is noise, and the guess stands

_System = Annotated[NDArray[np.float64], "6, 7"]


@routine
def fit_motion(cell_map: CellMap, before: Normals, guess: Transform, start: Transform) -> Transform:
    """The transform from this frame to an earlier one: the guess, unless another is clearly better.

    That is looked for from `start`.
    """
    motion, system = start.copy(), np.empty((6, 7))
    return motion if _align(cell_map, before, guess, system, motion) else guess


@helper
def cell_seen_at(grid: Grid, cell: int, column: Scalar, x: Scalar, y: Scalar) -> Scalar:
    """The cell whose ray is (x, y), found from a cell nearby. 0 if it is outside the image."""
    dx, dy = single(x) - grid.x[cell], single(y) - grid.y[cell]
    xu, xv, yu, yv = grid.x_per_u[cell], grid.x_per_v[cell], grid.y_per_u[cell], grid.y_per_v[cell]
    scale = single(1 / CELL) / (xu * yv - xv * yu)
    across, down = np.rint((dx * yv - dy * xv) * scale), np.rint((dy * xu - dx * yu) * scale)
    inside = (across + column >= 0) & (across + column < single(grid.columns))
    inside &= abs(down) < single(grid.rows)
    other = cell + np.int32(down if inside else 0) * grid.stride + np.int32(across if inside else 0)
    return other if inside & (other >= grid.first) & (other < grid.end) else 0


@helper
def _surface_at(grid: Grid, normals: Normals, cell: int) -> tuple[Vector, Vector]:
    z = 1.0 / normals.inverse[cell]
    normal = normals.x[cell] * 1.0, normals.y[cell] * 1.0, normals.z[cell] * 1.0
    return (grid.x[cell] * z, grid.y[cell] * z, z), normal


@subroutine
def _gather(
    cell_map: CellMap, before: Normals, motion: Transform, tolerance: float, system: _System
) -> tuple[float, float]:
    """Fill the normal equations of a small turn and shift. Gives the mean cost and depth."""
    grid, cells, _, normals = cell_map
    system[:] = 0
    cost = depth = 0.0
    count = 1e-9
    for cell in range(cells.first, cells.end, sampling_step(grid, cells, signed(_SAMPLES))):
        if normals.level[cell] == 0:
            continue
        point, own_normal = _surface_at(grid, normals, cell)
        point, column = moved(motion, point), single(np.uint32(cell) % np.uint32(grid.stride))
        other = cell_seen_at(grid, cell, column, point[0] / point[2], point[1] / point[2])
        if before.level[other] == 0 or point[2] <= 0:
            continue
        partner, normal = _surface_at(grid, before, other)
        if dot(normal, own_normal) < _ALIKE:
            continue
        normal = unit(plus(normal, 1.0, own_normal))
        off, z = dot(normal, minus(partner, point)), point[2]
        sigma = normals.sigma[cell] * z
        trust = 1 / (1 + (off / z) ** 2 / (tolerance**2 + sigma**2))
        weight = trust**2 / (z * z * (_TOLERANCES[-1] ** 2 + sigma**2))
        terms = (*cross(point, normal), *normal, off)
        for i in range(6):
            for j in range(i, 7):
                system[i, j] += weight * terms[i] * terms[j]
        cost += 1 - 1 / (1 + (off / z) ** 2 / (_TOLERANCES[-1] ** 2 + sigma**2))
        depth, count = depth + z, count + 1
    return cost / count, depth / count + 1e-9


@kernel
def _align(
    cell_map: CellMap, before: Normals, guess: Transform, system: _System, motion: Transform
) -> bool:
    """Improve the motion, and say whether that gained anything."""
    first, cost, way = _gather(cell_map, before, guess, _TOLERANCES[0], system)[0], 0.0, 0.0
    for tolerance in _TOLERANCES:
        cost, depth = _gather(cell_map, before, motion, tolerance, system)
        damping = _DAMPING * (system[3, 3] + system[4, 4] + system[5, 5]) + 1e-9
        for i in range(6):
            system[i, i] += damping * (depth**2 if i < 3 else 1.0)
        solve_symmetric(system, signed(6))
        turn = system[0, 6], system[1, 6], system[2, 6]
        shift = system[3, 6], system[4, 6], system[5, 6]
        change = dot(turn, turn) + dot(shift, shift) / depth**2
        way += np.sqrt(change)
        if not way < _FARTHEST:
            return False
        _compose(turn, shift, motion)
        if change < _SETTLED**2:
            break
    return cost < _STILL * first


@helper
def _compose(turn: Vector, shift: Vector, motion: Transform) -> None:
    """Follow a motion by a small turn and a shift. Cayley's form keeps it exactly rigid."""
    half = scaled(0.5, turn)
    for k in range(4):
        v = motion[0, k], motion[1, k], motion[2, k]
        sideways = cross(half, v)
        v = plus(v, 2 / (1 + dot(half, half)), plus(sideways, 1.0, cross(half, sideways)))
        motion[0, k], motion[1, k], motion[2, k] = plus(v, 1.0 * (k == 3), shift)
