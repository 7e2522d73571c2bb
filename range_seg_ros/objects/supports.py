"""What each thing stands on, and its box brought down to that."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.nodes import height_over, plane_normal
from range_seg_ros.graph.records import Graph
from range_seg_ros.kernels.arrays import Doubles, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.records import copied
from range_seg_ros.kernels.vectors import Vector, dot, length, plus, scaled, store, vector
from range_seg_ros.objects.grounds import LEVEL
from range_seg_ros.objects.grouping import Groups
from range_seg_ros.objects.records import in_box, reach_of

_SUNK = 0.002  # metres by which a thing's centroid must clear what it stands on
_INSET = 0.004  # metres inside the lower thing's outline at which the upper one must lie
_TALLEST = 1.5  # times the diagonal of what is seen of it; a thing hides no more below itself
_STANDS = 0.99  # cosine; a box that leans more is not brought down
_SMALLEST_LEDGE = 0.5  # times the thing's own size; a smaller surface cannot carry it
_PREFERENCE = 0.004  # metres by which anything else must be higher to replace the main ground


class Stance(NamedTuple):
    things: Records  # with their supports and boxes
    stacked: Annotated[NDArray[np.int32], "pairs, 2"]  # a thing, and one that it lies on


def stand_things(
    things: Records, boxes: Records, thing_of: Ints, parts: Graph, groups: Groups, ids: NDArray
) -> Stance:
    """`thing_of` and `ids` have an entry for each of the `parts`; with no id, it is no support."""
    things, floors = copied(things), np.full(len(things), -np.inf)
    things["box"] = boxes
    nodes, up = groups.partition.graph.nodes, groups.setting.up
    _stand_on_surfaces(parts, (thing_of, groups.ground_nodes, ids), nodes, up, floors, things)
    rows = np.zeros(len(nodes), np.int32)
    rows[things["group"]] = np.arange(len(things)) * (things["worth"] > 0)
    stacked = np.empty((len(groups.partition.graph.edges), 2), np.int32)
    count = _stand_on_things(groups.partition.graph, rows, up, floors, things, stacked)
    return Stance(things, stacked[:count])


@helper
def _offer(surface: Record, centroid: Vector, up: Vector) -> float:
    """The level of a surface's plane under a centroid, or minus infinity if it cannot carry it."""
    height, slope = height_over(surface, centroid), dot(plane_normal(surface), up)
    return dot(centroid, up) - height / slope if height > -_SUNK and slope > LEVEL else -np.inf


@kernel
def _stand_on_surfaces(
    parts: Graph,
    columns: tuple[Ints, Ints, NDArray],
    groups: Records,
    up: Vector,
    floors: Doubles,
    things: Records,
) -> None:
    """The main ground, or a higher level surface that a thing hides or meets in a valley."""
    thing_of, ground_nodes, ids = columns
    for i in range(1, len(things) if ground_nodes.size and ids[ground_nodes[0]] else 0):
        floors[i] = _offer(
            parts.nodes[ground_nodes[0]], vector(groups[things[i].group].centroid), up
        )
        things[i].support = ground_nodes[0] if floors[i] > -np.inf else 0
    for edge in parts.edges:
        for own, other, sign in ((edge.first, edge.second, 1.0), (edge.second, edge.first, -1.0)):
            i, surface = thing_of[own], parts.nodes[other]
            is_free = thing_of[other] == 0 or things[thing_of[other]].worth <= 0
            if not i or thing_of[other] == i or not is_free or not ids[other]:
                continue
            group = groups[things[i].group]
            touches = edge.seam.concave + sign * edge.directed.occlusion > 0
            level = _offer(surface, vector(group.centroid), up)
            carries = surface.size > _SMALLEST_LEDGE * group.size
            if touches and carries and level > floors[i] + _PREFERENCE:
                if level < dot(vector(group.centroid), up) - _SUNK:
                    floors[i], things[i].support = level, other


@helper
def _is_over(box: Record, point: Vector, up: Vector) -> bool:
    """Whether a point, let down to the level of a box's centre, lies well inside the box."""
    drop = dot(vector(box.center), up) - dot(point, up)
    x, y, z = in_box(box, plus(point, drop, up))
    room = abs(x) - box.size[0] / 2, abs(y) - box.size[1] / 2, abs(z) - box.size[2] / 2
    return room[0] < -_INSET and room[1] < -_INSET and room[2] < _INSET


@kernel
def _stand_on_things(
    groups: Graph, rows: Ints, up: Vector, floors: Doubles, things: Records, stacked: NDArray
) -> int:
    count = 0
    for edge in groups.edges:
        a, b = rows[edge.first], rows[edge.second]
        if not a or not b:
            continue
        rise = dot(vector(things[a].box.center), up) - dot(vector(things[b].box.center), up)
        i, j = (a, b) if rise > 0 else (b, a)
        upper, lower = things[i], things[j]
        centroid = vector(groups.nodes[upper.group].centroid)
        top = dot(vector(lower.box.center), up) + reach_of(lower.box, up)
        own_top = dot(vector(upper.box.center), up) + reach_of(upper.box, up)
        is_on = _is_over(lower.box, vector(upper.box.center), up)
        if not is_on and edge.seam.length > 0 and own_top > top:
            seam = scaled(1 / edge.seam.length, vector(edge.seam.point))
            is_on = dot(seam, up) > top - _INSET and _is_over(lower.box, seam, up)
        if is_on or (own_top > top and _is_over(upper.box, vector(lower.box.center), up)):
            stacked[count, 0], stacked[count, 1], count = i, j, count + 1
        if is_on and floors[i] < top:
            # A thing inside a container stands on a bottom that is not seen.
            below = top < dot(centroid, up) + _SUNK
            floors[i], upper.support = top if below else np.inf, lower.top
    for i in range(1, len(things)):
        _bring_down(things[i].box, floors[i], up)
    return count


@helper
def _bring_down(box: Record, floor: float, up: Vector) -> None:
    if dot(vector(box.up), up) > _STANDS:
        top = dot(vector(box.center), up) + box.size[2] / 2
        if box.size[2] / 2 < top - floor < max(_TALLEST * length(vector(box.size)), box.size[2]):
            height = max(top - floor, min(box.size[2], 2 * _SUNK))
            store(box.center, plus(vector(box.center), (box.size[2] - height) / 2, up))
            box.size[2] = height
