"""An oriented box round each object."""

import math

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.frame import Frame
from range_seg_ros.scene.groups import Face, Group
from range_seg_ros.scene.vectors import Vector, cross, dot, minus, plus, store, unit

_LINES = 40  # rows of an object's window on which points are taken
_CURVE_STEP = 6  # pixels between points on a curved surface; of a plane, its border is enough
_INSET = 1  # pixels; the outermost may be flying
_OFF_PLANE = 0.02  # share of the depth beyond which a pixel is not trusted
_LEANING_GAIN = 0.75  # a box leans only if that takes it down to this share of the upright volume
_SKIN = 0.02  # metres added to each side for that comparison, as a lone face has no volume
_TURNS, _REFINEMENTS = 6, 7  # angles tried in a quarter turn, then halvings of that step


def oriented_boxes(
    things: list[Group],
    supports: list[Face | None],
    labels: NDArray,
    rows: NDArray,
    table: NDArray,
    frame: Frame,
) -> NDArray[np.float64]:
    """For each thing five rows: its box's centre, its size, and its long, short and up axes."""
    boxes = np.empty((len(things), 5, 3))
    owners = np.full(len(table), -1, np.int32)
    for index, thing in enumerate(things):
        for face in thing.faces:
            owners[face.row] = index
    planes = np.column_stack([table["normal"], table["offset"], table["kind"] == 0]).astype(float)
    for index, (thing, support) in enumerate(zip(things, supports, strict=True)):
        main = thing.faces[0]
        x, y, z = main.normal if main.flat or math.isnan(main.axis[0]) else main.axis
        lean = up = x, y, z
        floor = math.inf
        if support:
            x, y, z = support.normal
            up, floor = (x, y, z), -support.offset
        points = _points(
            labels, rows, owners, index, tuple(thing.window), planes, frame.inverse, *frame.rays
        )
        points = _with_hidden_side(points, main, up) if len(points) else np.array([main.centroid])
        _fit_box(points, up, floor, lean, boxes[index])
    return boxes


def _with_hidden_side(points: NDArray, main: Face, up: Vector) -> NDArray:
    """Turn the points of a round thing half way about its axis, to stand for its back."""
    if not main.radius**2 < main.area:  # not round, or too shallow an arc to trust its middle
        return points
    axis, centred = np.array(up if math.isnan(main.axis[0]) else main.axis), points - main.center
    along = (centred @ axis)[:, None] * axis
    on_shell = ((centred - along) ** 2).sum(1) < (1.15 * main.radius) ** 2  # a handle has no twin
    return np.concatenate([points, (points + 2 * (along - centred))[on_shell]])


@kernel
def _points(
    labels: NDArray,
    rows: NDArray,
    owners: NDArray,
    owner: int,
    window: tuple[int, ...],
    planes: NDArray,
    inverse: NDArray,
    ray_x: NDArray,
    ray_y: NDArray,
) -> NDArray:
    """Enough of a thing's points to span it. Those of planes are moved onto their plane."""
    left, top, right, bottom = window
    line_step = max((bottom - top) // _LINES, 1)
    points = np.empty((max(right - left, 0) * (max(bottom - top, 0) // line_step + 2), 3))
    count = 0
    for line in range(top + _INSET, bottom - _INSET + line_step - 1, line_step):
        y, at = min(line, bottom - _INSET - 1), left
        while at < right:
            start, label = at, labels[y, at]
            while at < right and labels[y, at] == label:
                at += 1
            if not label or owners[rows[label]] != owner:
                continue
            row, first, last = rows[label], start + _INSET, at - _INSET - 1
            flat = planes[row, 4] > 0
            step = max(last - first, 1) if flat else _CURVE_STEP
            for column in range(first, last + step if last >= first else first, step):
                x = min(column, last)
                ray, w = (ray_x[y, x] * 1.0, ray_y[y, x] * 1.0, 1.0), inverse[y, x] * 1.0
                fitted = -(planes[row, 0] * ray[0] + planes[row, 1] * ray[1] + planes[row, 2])
                fitted /= planes[row, 3]
                if not flat:
                    fitted = (inverse[y - _INSET, x] + inverse[y + _INSET, x] + w) / 3
                if abs(fitted - w) < _OFF_PLANE * w:
                    for k in range(3):
                        points[count, k] = ray[k] / fitted
                    count += 1
    return points[:count]


@kernel
def _fit_box(points: NDArray, up: Vector, floor: float, lean: Vector, box: NDArray) -> None:
    """The tighter of a box that stands on the floor and one that follows the largest face."""
    least = np.inf
    for upright in (True, False):
        z = unit(up if upright else lean)
        x = unit(cross(z, (1.0, 0.0, 0.0) if abs(z[0]) < 0.7 else (0.0, 1.0, 0.0)))
        x = _tightest_turn(points, x, cross(z, x))
        y = cross(z, x)
        x_low, x_high = _span(points, x)
        y_low, y_high = _span(points, y)
        z_low, z_high = _span(points, z)
        volume = (x_high - x_low + _SKIN) * (y_high - y_low + _SKIN) * (z_high - z_low + _SKIN)
        if upright and floor < z_high:
            z_low = floor
        if volume < _LEANING_GAIN * least:
            least = volume
            center = plus((0.0, 0.0, 0.0), (x_low + x_high) / 2, x)
            store(box[0], plus(plus(center, (y_low + y_high) / 2, y), (z_low + z_high) / 2, z))
            length, width = x_high - x_low, y_high - y_low
            if length < width:
                x, length, width = y, width, length
            if x[0] < 0:
                x = minus((0.0, 0.0, 0.0), x)
            store(box[1], (length, width, z_high - z_low))
            store(box[2], x)
            store(box[3], cross(z, x))
            store(box[4], z)


@helper
def _tightest_turn(points: NDArray, x: Vector, y: Vector) -> Vector:
    """The direction in the plane of x and y that gives the least perimeter.

    Area cannot tell two visible sides of a box from their diagonal; the perimeter can.
    """
    best, best_angle, least, step = x, 0.0, np.inf, math.pi / 2 / _TURNS
    middle = 0.0
    for trial in range(_TURNS + 2 * _REFINEMENTS):
        angle = trial * step
        if trial >= _TURNS:
            if trial % 2 == 0:
                middle, step = best_angle, step / 2
            angle = middle + (step if trial % 2 else -step)
        cos, sin = math.cos(angle), math.sin(angle)
        along, across = plus(plus(x, cos - 1, x), sin, y), plus(plus(y, cos - 1, y), -sin, x)
        one, other = _span(points, along), _span(points, across)
        if one[1] - one[0] + other[1] - other[0] < least:
            best, best_angle, least = along, angle, one[1] - one[0] + other[1] - other[0]
    return best


@helper
def _span(points: NDArray, direction: Vector) -> tuple[float, float]:
    low, high = np.inf, -np.inf
    for i in range(len(points)):
        along = dot((points[i, 0], points[i, 1], points[i, 2]), direction)
        low, high = min(low, along), max(high, along)
    return low, high
