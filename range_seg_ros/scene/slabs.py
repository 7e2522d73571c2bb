"""A thin box round what is seen of each support and wall."""

import numpy as np

from range_seg_ros.kernels.arrays import Doubles, FloatImage, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.records import zeroed
from range_seg_ros.kernels.vectors import (
    Vector,
    cross,
    minus,
    plus,
    scaled,
    square_to,
    store,
    unit,
    vector,
)
from range_seg_ros.objects.records import BOX
from range_seg_ros.objects.spans import Cloud, longer_way, span, tightest_turn
from range_seg_ros.scene.runs import Runs
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.sensing.rays import Rays
from range_seg_ros.surfaces.patches import PLANE
from range_seg_ros.surfaces.table import ROLES

_SUPPORT, _WALL = ROLES.index("support"), ROLES.index("wall")
_THINNEST = 0.005  # metres, behind the face that is seen


def slab_boxes(observation: Observation, runs: Runs, table: Records, up: Doubles) -> Records:
    """A BOX for each row of the surfaces' table. It has no size unless that is a support or a wall.

    Its third axis is the normal. A wall's first is level, and a support's runs along its length.
    """
    starts, boxes = np.zeros(len(table) + 2, np.int32), zeroed(len(table), BOX)
    ends = Cloud(*np.empty((3, 2 * len(runs.table)), np.float32))
    _gather_ends(observation.inverse, observation.rays, runs, table, starts, ends)
    _fit_slabs(table, starts, ends, up, boxes)
    return boxes


@helper
def _is_on_slab(run: Record, table: Records) -> bool:
    return run.surface > 0 and table[run.surface - 1].role in (_SUPPORT, _WALL)


@kernel
def _gather_ends(
    inverse: FloatImage, rays: Rays, runs: Runs, table: Records, starts: Ints, ends: Cloud
) -> None:
    """Both ends of each run. Those of row i lie from `starts[i]` to `starts[i + 1]`."""
    for run in runs.table:
        starts[run.surface + 1] += 2 * _is_on_slab(run, table)
    for i in range(1, starts.size):
        starts[i] += starts[i - 1]
    for run in runs.table:
        for side in range(2 * _is_on_slab(run, table)):
            v, u, at = run.row, run.end - 1 if side else run.start, starts[run.surface]
            point = scaled(1 / inverse[v, u], (rays.x[v, u] * 1.0, rays.y[v, u] * 1.0, 1.0))
            offset = minus(point, vector(table[run.surface - 1].centroid))
            ends.x[at], ends.y[at], ends.z[at] = offset if inverse[v, u] > 0 else (0.0, 0.0, 0.0)
            starts[run.surface] += 1


@kernel
def _fit_slabs(table: Records, starts: Ints, ends: Cloud, up: Doubles, boxes: Records) -> None:
    for i in range(len(table)):
        first, end = starts[i], starts[i + 1]
        if first < end:
            own = Cloud(ends.x[first:end], ends.y[first:end], ends.z[first:end])
            _fit_slab(table[i], own, vector(up), boxes[i])


@helper
def _fit_slab(surface: Record, ends: Cloud, up: Vector, box: Record) -> None:
    z = vector(surface.normal)
    if surface.role == _WALL:
        x = unit(cross(up, z))
    else:
        x, _ = tightest_turn(ends, square_to(z), cross(z, square_to(z)))
        x = longer_way(ends, x, cross(z, x))
    y = cross(z, x)
    (x0, x1), (y0, y1) = span(ends, x), span(ends, y)
    z0, z1 = (0.0, 0.0) if surface.kind == PLANE else span(ends, z)
    z0 = min(z0, z1 - _THINNEST)
    middle = plus(plus(scaled(x0 + x1, x), y0 + y1, y), z0 + z1, z)
    store(box.center, plus(vector(surface.centroid), 0.5, middle))
    store(box.size, (x1 - x0, y1 - y0, z1 - z0))
    store(box.long, x)
    store(box.short, y)
    store(box.up, z)
