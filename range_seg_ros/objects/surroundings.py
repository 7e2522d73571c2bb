"""The numbers from which a node is judged to be a thing: its own, and those of what is round it."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.features import (
    FRAME_FEATURES,
    NODE_FEATURES,
    describe_nodes,
    frame_features,
    octaves,
    perimeter_of,
)
from range_seg_ros.graph.nodes import height_over, plane_normal
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine
from range_seg_ros.kernels.network import Features
from range_seg_ros.kernels.numbers import log2
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.records import sums_dtype, write_numbers, zeroed
from range_seg_ros.kernels.vectors import dot, length, minus, plus, scaled, unit, vector
from range_seg_ros.objects.coloring import COLOR_FEATURES, describe_coloring

# Over the scan lines along which a node meets its neighbours in one way.
_NEIGHBOURS = sums_dtype("length thing size level distance")
_WAYS = 5  # it hides them, they hide it, a ridge, a valley, and smoothly
_AROUND = sums_dtype("step marked contrast color_edge in_line")  # over all of its edges
_PLACE = 13
_WITHOUT_COLOR = NODE_FEATURES + FRAME_FEATURES + 5 * _WAYS + 5 + _PLACE

_LANDMARKS = 40  # the largest nodes, which stand for the whole scene
_CLEARANCE = 0.012  # share of the depth by which a point must be off a plane to be on one side

_Neighbours = Annotated[NDArray, "nodes, _WAYS"]


@routine
def describe_things(graph: Graph, setting: Setting) -> Features:
    """A row for each node."""
    count = len(graph.nodes)
    features = describe_nodes(graph, setting, _WITHOUT_COLOR + COLOR_FEATURES)
    around = zeroed(count, _AROUND)
    largest = largest_first(graph.nodes["sums"]["count"])[: min(_LANDMARKS, count - 1)]
    neighbours = np.zeros((count, _WAYS), _NEIGHBOURS)
    _sum_neighbours(graph, setting, neighbours, around)
    _describe(graph.nodes, setting, (neighbours, around), largest, features)
    if graph.nodes["sums"]["color_squares"].any():
        describe_coloring(graph, largest, _WITHOUT_COLOR, features)
    return features


@helper
def _thing(node: Record) -> float:
    return node.sums.thing / node.sums.count


@kernel
def _sum_neighbours(graph: Graph, setting: Setting, sums: _Neighbours, around: Records) -> None:
    for edge in graph.edges:
        seam = edge.seam
        for own, other, sign in ((edge.first, edge.second, 1.0), (edge.second, edge.first, -1.0)):
            node, hides = graph.nodes[other], (seam.stepped + sign * edge.directed.occlusion) / 2
            smooth = seam.length - seam.stepped - seam.convex - seam.concave
            level = dot(vector(node.mean_normal), setting.up)
            for way, lines in enumerate(
                (hides, seam.stepped - hides, seam.convex, seam.concave, smooth)
            ):
                part = sums[own, way]
                part.length, part.thing = part.length + lines, part.thing + lines * _thing(node)
                part.size += lines * log2(node.size)
                part.level += lines * level
                part.distance += lines * seam.distance / max(seam.length, 1.0)
            total = around[own]
            total.step, total.marked = (
                total.step + sign * edge.directed.step,
                total.marked + seam.marked,
            )
            total.contrast += seam.contrast
            total.color_edge += seam.color_edge
            total.in_line += seam.in_line * (1 - _thing(node))


@kernel
def _describe(
    nodes: Records,
    setting: Setting,
    sums: tuple[_Neighbours, Records],
    largest: Ints,
    features: Features,
) -> None:
    neighbours, around = sums
    things, weight = (0.0, 0.0, 0.0), 1e-9
    for i in range(1, len(nodes)):
        vote = _thing(nodes[i]) ** 2 * np.sqrt(nodes[i].sums.count)
        things, weight = plus(things, vote, vector(nodes[i].centroid)), weight + vote
    things = scaled(1 / weight, things)
    for i in range(1, len(nodes)):
        node, line = nodes[i], features[i]
        end = write_numbers(line, NODE_FEATURES, frame_features(setting))
        for way in range(_WAYS):
            total = neighbours[i, way]
            share = 1 / (total.length + 1)
            end = write_numbers(
                line,
                end,
                (
                    total.thing / perimeter_of(node),
                    (total.length - total.thing) / perimeter_of(node),
                    (total.size - total.length * log2(node.size)) * share,
                    total.level * share,
                    total.distance * share,
                ),
            )
        seam, share = around[i], 1 / (node.border.length + 1)
        seams = (
            seam.step * share,
            seam.marked * share,
            seam.contrast * share,
            seam.color_edge * share,
        )
        end = write_numbers(line, end, (*seams, seam.in_line / np.sqrt(node.sums.count)))
        centroid, apart = vector(node.centroid), minus(things, vector(node.centroid))
        known = weight > 1e-3
        place = (
            node.mean_normal[1],
            node.mean_normal[2],
            np.hypot(centroid[0], centroid[1]) / centroid[2],
            known * log2(length(apart) / centroid[2] + 0.02),
            known * dot(unit(apart), plane_normal(node)),
            known * octaves(dot(apart, setting.up), 0.02),
        )
        write_numbers(line, end, place + _sides(nodes, i, largest))


@helper
def _sides(nodes: Records, own: int, largest: Ints) -> tuple[float, ...]:
    """How much of the scene lies behind a node's plane, in it, and before it.

    Nothing lies behind a wall, and much lies behind the face of a thing.
    """
    node = nodes[own]
    whole = things = 1.0
    behind = level = things_behind = things_before = in_line = beyond = 0.0
    for k in range(largest.size):
        if largest[k] != own:
            other = nodes[largest[k]]
            height, count = height_over(node, vector(other.centroid)), other.sums.count
            margin, thing = _CLEARANCE * other.centroid[2], _thing(other)
            whole, things = whole + count, things + count * thing
            behind += count * (height < -margin)
            things_behind += count * thing * (height < -margin)
            things_before += count * thing * (height > margin)
            off = height_over(other, vector(node.centroid))
            structure = count * (1 - thing)
            parallel = dot(vector(node.mean_normal), vector(other.mean_normal)) > 0.9
            level += structure * parallel
            in_line += structure * (parallel & (abs(off) < _CLEARANCE * node.centroid[2]))
            beyond += structure * (off < -_CLEARANCE * node.centroid[2])
    return (
        np.sqrt(behind / whole),
        things_behind / things,
        things_before / things,
        np.sqrt(level / whole),
        np.sqrt(in_line / whole),
        np.sqrt(beyond / whole),
        np.sqrt(things / whole),
    )
