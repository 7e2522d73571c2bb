"""Which way is up, and the planes that things may stand on."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.nodes import plane_normal
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Doubles, Floats, Ints
from range_seg_ros.kernels.compiled import kernel, routine
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.records import write_numbers
from range_seg_ros.kernels.vectors import Vector, dot, length, plus, unit, vector

LEVEL = 0.94  # cosine of 20 degrees; on anything steeper things slide
UNKNOWN: Vector = (0.0, 0.0, 0.0)

_USUAL_UP: Vector = (0.0, -1.0, 0.0)  # where nothing in view tells: an upright, level camera
_MOST_GROUNDS = 5
_CANDIDATES = 12
_ALIKE = 0.995  # cosine; planes this parallel to the main ground help to fix its direction
_LEAST_SUPPORT = 0.5  # the chance that any ground but the main one must have
_LEAST_SHARE = 0.01  # of the main ground's weight, likewise
_FOOT = 3.0  # the weight of a scan line that runs from a thing onto a ground, against its width


@routine
def find_grounds(
    graph: Graph, setting: Setting, support: Floats, known_up: Vector
) -> tuple[Setting, Ints]:
    """The setting with its grounds, and their nodes. `support` is each node's chance to be one."""
    weights = np.zeros(len(graph.nodes))
    _weigh(graph, support, known_up, weights)
    order = largest_first(weights)[:_CANDIDATES]
    grounds = np.empty((_MOST_GROUNDS, 4))
    up, count = _choose(graph, weights, support, order, known_up, grounds)
    return Setting(*setting[:4], up, grounds[:count]), order[:count]


@kernel
def _weigh(graph: Graph, support: Floats, known_up: Vector, weights: Doubles) -> None:
    nodes = graph.nodes
    for edge in graph.edges:
        for own, other, sign in ((edge.first, edge.second, -1.0), (edge.second, edge.first, 1.0)):
            hidden = (edge.seam.stepped + sign * edge.directed.occlusion) / 2
            thing = nodes[other].sums.thing / nodes[other].sums.count
            weights[own] += thing * (_FOOT * edge.seam.concave + hidden)
    for i in range(1, len(nodes)):
        steep = known_up != UNKNOWN and dot(plane_normal(nodes[i]), known_up) < LEVEL
        flatness = length(vector(nodes[i].mean_normal)) ** 8
        size = weights[i] + 4 * np.sqrt(nodes[i].sums.count)
        weights[i] = 0.0 if steep else size * flatness * support[i]


@kernel
def _choose(
    graph: Graph,
    weights: Doubles,
    support: Floats,
    order: Ints,
    known_up: Vector,
    grounds: Annotated[NDArray[np.float64], "_MOST_GROUNDS, 4"],
) -> tuple[Vector, int]:
    """Leaves the grounds' nodes at the front of `order`."""
    if not weights[order[0]] > 0:
        return known_up if known_up != UNKNOWN else _USUAL_UP, 0
    main, most, count, up = plane_normal(graph.nodes[order[0]]), weights[order[0]], 0, UNKNOWN
    for k in range(order.size):
        node, weight = graph.nodes[order[k]], weights[order[k]]
        normal = plane_normal(node)
        likely = k == 0 or (support[order[k]] > _LEAST_SUPPORT and weight > _LEAST_SHARE * most)
        if likely and dot(normal, main) > LEVEL and count < len(grounds):
            up = plus(up, weight**2 * (dot(normal, main) > _ALIKE), normal)
            write_numbers(grounds[count], 0, (*normal, 1 / length(vector(node.plane))))
            order[count], count = order[k], count + 1
    return known_up if known_up != UNKNOWN else unit(up), count
