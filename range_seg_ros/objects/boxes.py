"""An oriented box round what is seen of each thing."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.nodes import plane_normal
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, signed, single, subroutine
from range_seg_ros.kernels.records import zeroed
from range_seg_ros.kernels.vectors import (
    Vector,
    cross,
    dot,
    minus,
    plus,
    scaled,
    square_to,
    store,
    unit,
    vector,
)
from range_seg_ros.objects.clouds import Clouds
from range_seg_ros.objects.records import BOX
from range_seg_ros.objects.spans import Cloud, longer_way, perimeter, span, tightest_turn
from range_seg_ros.surfaces.patches import CYLINDER, SPHERE

THINNEST = 0.003  # metres

_LEANING_GAIN = 0.75  # a box leans only if that takes it down to this share of the upright volume
_SKIN = 0.02  # metres added to each side for that comparison, as a lone face has no volume
_FARTHEST = 3.0  # times a thing's size from its centroid; a point beyond is a stray
_POINTS_PER_STRAY, _MOST_STRAYS = 50, 4  # how many may stay outside each face of a box
_TRIMS = 12  # steps by which a face may move inwards, by a sixth of the box in all
_ON_SHELL = 1.15  # radii within which a point has a twin on the back; a handle has none
_KEEP_TURN = 1.06  # times the least perimeter, within which a box keeps the axes that it had
_KEEP_LEAN = 0.985  # cosine within which a leaning box keeps its direction
_BIAS = 0.8  # on the volume of the kind of box that a thing had


class Faces(NamedTuple):
    """A row for each of the nodes that were grouped."""

    nodes: Records
    measures: Records  # of SHAPE


def fit_boxes(
    things: Records, groups: Records, faces: Faces, clouds: Clouds, setting: Setting, hints: Records
) -> Records:
    """A BOX for each thing. `hints` are their boxes so far, whose axes they keep if they can."""
    boxes, cloud = zeroed(len(things), BOX), Cloud(*np.empty((3, 2 * clouds.x.size + 1), "f4"))
    _fit_boxes((things, groups, hints), faces, clouds, setting, cloud, boxes)
    return boxes


@kernel
def _fit_boxes(
    tables: tuple[Records, Records, Records],
    faces: Faces,
    clouds: Clouds,
    setting: Setting,
    room: Cloud,
    boxes: Records,
) -> None:
    things, groups, hints = tables
    for i in range(1, len(things)):
        group, box, hint = groups[things[i].group], boxes[i], hints[i]
        main, measure = faces.nodes[things[i].main], faces.measures[things[i].main]
        count = _take_points(clouds, i, group, room)
        if measure.kind in (CYLINDER, SPHERE) and measure.radius**2 < main.sums.area:
            axis = vector(measure.axis) if measure.kind == CYLINDER else setting.up
            middle = minus(vector(measure.center), vector(group.centroid))
            count = _add_back(room, count, middle, axis, measure.radius)
        cloud = Cloud(room.x[:count], room.y[:count], room.z[:count])
        lean = vector(measure.axis) if measure.kind == CYLINDER else plane_normal(main)
        lean = lean if dot(lean, setting.up) >= 0 else scaled(-1.0, lean)
        leaned = hint.size[0] > 0 and dot(vector(hint.up), setting.up) < _KEEP_LEAN
        if leaned and abs(dot(lean, vector(hint.up))) > _KEEP_LEAN:
            lean = lean if dot(lean, vector(hint.up)) > 0 else scaled(-1.0, lean)
        gain = _LEANING_GAIN * (1.0 if hint.size[0] == 0 else 1 / _BIAS if leaned else _BIAS)
        least = _fit_box(cloud, setting.up, hint, np.inf, box)
        _fit_box(cloud, lean, hint, gain * least, box)
        # The points lie a pixel and a half inside the outline.
        margin = 1.5 * setting.pitch * group.centroid[2]
        store(box.center, plus(vector(box.center), 1.0, vector(group.centroid)))
        for k in range(3):
            box.size[k] = max(box.size[k] + margin * (k < 2), THINNEST)


@helper
def _take_points(clouds: Clouds, thing: int, group: Record, room: Cloud) -> int:
    room.x[0] = room.y[0] = room.z[0] = 0
    count, centroid = signed(1), vector(group.centroid)
    for i in range(clouds.starts[thing], clouds.starts[thing + 1]):
        offset = minus((clouds.x[i] * 1.0, clouds.y[i] * 1.0, clouds.z[i] * 1.0), centroid)
        if dot(offset, offset) < (_FARTHEST * group.size) ** 2:
            room.x[count], room.y[count], room.z[count] = offset
            count += 1
    return count


@helper
def _add_back(room: Cloud, count: int, middle: Vector, axis: Vector, radius: float) -> int:
    """Turn the points of a round thing half way about its axis, to stand for its back."""
    end = count
    for i in range(1, count):
        point = (room.x[i] * 1.0, room.y[i] * 1.0, room.z[i] * 1.0)
        offset = minus(point, middle)
        outwards = plus(offset, -dot(offset, axis), axis)
        if dot(outwards, outwards) < (_ON_SHELL * radius) ** 2:
            room.x[end], room.y[end], room.z[end] = plus(point, -2.0, outwards)
            end += 1
    return end


@subroutine
def _fit_box(cloud: Cloud, z: Vector, hint: Record, most: float, box: Record) -> float:
    """Fill in the tightest box about this axis, if its volume is under `most`. Gives the volume."""
    x = square_to(z)
    x, least = tightest_turn(cloud, x, cross(z, x))
    if hint.size[0] > 0 and abs(dot(vector(hint.long), z)) < 0.7:
        held = unit(plus(vector(hint.long), -dot(vector(hint.long), z), z))
        if perimeter(cloud, held, cross(z, held)) < _KEEP_TURN * least:
            x = held
        elif abs(dot(x, held)) < abs(dot(cross(z, x), held)):
            x = cross(z, x)
        x = x if dot(x, held) > 0 else scaled(-1.0, x)
    else:
        x = longer_way(cloud, x, cross(z, x))
        x = x if x[0] >= 0 else scaled(-1.0, x)
    y = cross(z, x)
    (x0, x1), (y0, y1), (z0, z1) = _extent(cloud, x), _extent(cloud, y), _extent(cloud, z)
    volume = (x1 - x0 + _SKIN) * (y1 - y0 + _SKIN) * (z1 - z0 + _SKIN)
    if volume < most:
        store(box.center, scaled(0.5, plus(plus(scaled(x0 + x1, x), y0 + y1, y), z0 + z1, z)))
        store(box.size, (x1 - x0, y1 - y0, z1 - z0))
        store(box.long, x)
        store(box.short, y)
        store(box.up, z)
    return volume


@subroutine
def _extent(cloud: Cloud, direction: Vector) -> tuple[float, float]:
    """As `span`, without the few points that a ragged edge flings out."""
    low, high = span(cloud, direction)
    step, strays = (high - low) / _TRIMS / 6, min(cloud.x.size // _POINTS_PER_STRAY, _MOST_STRAYS)
    x, y, z = single(direction[0]), single(direction[1]), single(direction[2])
    for _ in range(_TRIMS if strays else 0):
        below, above, under, over = (
            single(low + step),
            single(high - step),
            np.int32(0),
            np.int32(0),
        )
        for i in range(cloud.x.size):
            along = x * cloud.x[i] + y * cloud.y[i] + z * cloud.z[i]
            under, over = np.int32(under + (along < below)), np.int32(over + (along > above))
        if min(under, over) > strays:
            break
        low, high = low + step * (under <= strays), high - step * (over <= strays)
    return low, high
