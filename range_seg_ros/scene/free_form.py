"""Surfaces that no one plane or quadric fits, as local planes that blend into each other.

Each has a square grid of knots over its part of the image. A knot holds the plane that fits the
surface's own pixels in the four squares about it, so nothing leaks in from its neighbours.
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import FloatImage, LabelImage, Record, Records
from range_seg_ros.kernels.compiled import Scalar, double, helper, kernel, routine, signed, single
from range_seg_ros.kernels.records import add_record
from range_seg_ros.kernels.solvers import MOMENTS, Moments, add_sample, fit_plane, pooled
from range_seg_ros.scene.runs import Runs
from range_seg_ros.sensing.rays import Rays
from range_seg_ros.surfaces.regions import inverse_on

# Knot (row, column) of a surface is at `first + row * columns + column`, and lies at the top left
# corner of pixel (top + row * spacing, left + column * spacing). Other surfaces have no spacing.
KNOT_GRID = np.dtype(
    [(name, np.int32) for name in ("spacing", "top", "left", "bottom", "right", "columns", "first")]
)
# The plane 1/z = a*x + b*y + c, times the weight.
KNOT = np.dtype([(name, np.float32) for name in ("a", "b", "c", "weight")])

_STRAY = 0.02  # share of the depth; a pixel farther from its facet is left to the facet
_SAMPLED_AT = (0.21, 0.79)  # shares of a stretch; samples there have the spread of all its pixels


class Measured(NamedTuple):
    inverse: FloatImage
    rays: Rays
    facet_image: LabelImage
    facets: Records  # of REGION


@routine
def fit_knots(measured: Measured, runs: Runs, grids: Records) -> Records:
    """The knots of all grids. These need only their spacings, and get the rest."""
    count = _lay_out(runs, grids)
    knots = np.zeros(count, KNOT)
    _fit(measured, runs, grids, np.zeros(count + 1, MOMENTS), knots)
    return knots


@kernel
def _lay_out(runs: Runs, grids: Records) -> int:
    for run in runs.table:
        grid = grids[run.surface]
        if grid.spacing:
            if grid.bottom == 0:
                grid.top, grid.left = run.row, run.start
            grid.left, grid.right = min(grid.left, run.start), max(grid.right, run.end)
            grid.bottom = run.row + 1
    count = 0
    for grid in grids:
        if grid.spacing:
            grid.columns, grid.first = (grid.right - grid.left) // grid.spacing + 2, count
            count += grid.columns * ((grid.bottom - grid.top) // grid.spacing + 2)
    return count


@helper
def square_at(grid: Record, y: int, x: int) -> tuple[int, int, int]:
    """The knot at the top left of a pixel's square, and how far below and right of it that is."""
    row, column = np.uint32(y - grid.top), np.uint32(x - grid.left)
    spacing = np.uint32(grid.spacing)
    knot = grid.first + signed(row // spacing) * grid.columns + signed(column // spacing)
    return knot, signed(row % spacing), signed(column % spacing)


@helper
def plane_between(
    grid: Record, knots: Records, knot: int, below: int, share: Scalar
) -> tuple[Scalar, Scalar, Scalar]:
    """The blend in a pixel row of a knot's square, at a share of the way across it."""
    down = (single(below) + single(0.5)) / single(grid.spacing)
    p, q = knots[knot], knots[knot + 1]
    r, s = knots[knot + grid.columns], knots[knot + grid.columns + 1]
    of_s = down * share
    of_q, of_r, of_p = share - of_s, down - of_s, single(1) - share - down + of_s
    scale = single(1) / (of_p * p.weight + of_q * q.weight + of_r * r.weight + of_s * s.weight)
    return (
        scale * (of_p * p.a + of_q * q.a + of_r * r.a + of_s * s.a),
        scale * (of_p * p.b + of_q * q.b + of_r * r.b + of_s * s.b),
        scale * (of_p * p.c + of_q * q.c + of_r * r.c + of_s * s.c),
    )


@kernel
def _fit(measured: Measured, runs: Runs, grids: Records, sums: Records, knots: Records) -> None:
    """`sums[i + 1]` is for the square whose top left corner is knot i."""
    for run in runs.table:
        grid = grids[run.surface]
        if grid.spacing:
            knot, _, into = square_at(grid, run.row, run.start)
            x = signed(run.start)
            while x < run.end:
                length = min(grid.spacing - into, run.end - x)
                for share in _SAMPLED_AT:
                    _sample(measured, run.row, x + int(share * length), length / 2, sums[knot + 1])
                x, knot, into = x + length, knot + 1, 0
    for i in range(len(knots)):  # the last square of each row is empty
        add_record(sums[i], sums[i + 1], 1.0)
    for grid in grids:
        if grid.spacing:
            rows = (grid.bottom - grid.top) // grid.spacing + 2
            for i in range(grid.first, grid.first + rows * grid.columns):
                above = i - grid.columns if i >= grid.first + grid.columns else len(knots)
                moments = pooled(sums[i], sums[above])
                if moments.n > 0:
                    plane, weight, knot = fit_plane(moments), _sureness(moments), knots[i]
                    knot.a, knot.b, knot.c = weight * plane.a, weight * plane.b, weight * plane.c
                    knot.weight = weight


@helper
def _sureness(m: Moments) -> float:
    """Of a plane's slopes. Pixels in one line leave it free to turn, however many they are."""
    xx, xy, yy = m.xx - m.x * m.x / m.n, m.xy - m.x * m.y / m.n, m.yy - m.y * m.y / m.n
    return max(xx * yy - xy * xy, 1e-20)


@helper
def _sample(measured: Measured, row: int, column: int, weight: float, sums: Record) -> None:
    x, y = double(measured.rays.x[row, column]), double(measured.rays.y[row, column])
    own = double(measured.inverse[row, column])
    fitted = inverse_on(measured.facets[measured.facet_image[row, column]], x, y)
    add_sample(sums, x, y, own if abs(own - fitted) < _STRAY * own else fitted, weight)
