"""Edges between likely things that lie close but do not touch in the image.

An occluder or missing depth can cut a thing in two.
"""

import numpy as np

from range_seg_ros.graph.records import EDGE, Graph
from range_seg_ros.kernels.arrays import Ints, Records
from range_seg_ros.kernels.compiled import kernel, signed
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table
from range_seg_ros.kernels.vectors import length, minus, vector

_LEAST_THING = 0.4  # the chance that both must have
_MOST_NODES = 96  # the largest of those, which bounds a frame's time
_BRIDGES = 2  # from each, to the nearest larger ones
_REACH = 3.0  # times the sum of their sizes


def with_bridges(graph: Graph) -> Graph:
    sums = graph.nodes["sums"]
    likely = np.flatnonzero(sums["thing"] > _LEAST_THING * sums["count"]).astype(np.int32)
    likely = likely[np.argsort(-sums["count"][likely], kind="stable")[:_MOST_NODES]]
    edges = np.zeros(len(graph.edges) + _BRIDGES * len(likely), EDGE)
    edges.view(np.uint8)[: graph.edges.nbytes] = graph.edges.view(np.uint8)
    pairs = pair_table(len(edges) + len(likely) ** 2 // 2)
    return Graph(graph.nodes, edges[: _bridge(graph, likely, pairs, edges)])


@kernel
def _bridge(graph: Graph, likely: Ints, pairs: PairTable, edges: Records) -> int:
    for edge in graph.edges:
        pair_number(pairs, signed(edge.first), signed(edge.second))
    count = touching = len(graph.edges)
    for k in range(likely.size):
        own, floor = signed(likely[k]), 0.0
        for _ in range(_BRIDGES):
            nearest, least = 0, _REACH
            for j in range(k):
                other = signed(likely[j])
                a, b = graph.nodes[own], graph.nodes[other]
                apart = length(minus(vector(a.centroid), vector(b.centroid))) / (a.size + b.size)
                if floor < apart < least:
                    if pair_number(pairs, min(own, other), max(own, other)) > touching:
                        nearest, least = other, apart
            if not nearest:
                break
            edges[count].first, edges[count].second = min(own, nearest), max(own, nearest)
            count, floor = count + 1, least
    return count
