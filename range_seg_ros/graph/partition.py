"""Merging the nodes of a graph by the odds that a network gives each edge, the surest first.

After each round the merged nodes are judged again as wholes. Surfaces and objects are both made so.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.contraction import contracted
from range_seg_ros.graph.features import describe_pairs
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Doubles, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.forest import forest, root
from range_seg_ros.kernels.network import Features, LogOdds
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.records import copied

CAUTIOUS = (2.0, 1.0, 0.4, 0.0, 0.0, 0.0, 0.0, 0.0)
_ONLY_TRUSTED = 1e9  # a margin that no judged edge has
_STALE = 1.15  # the factor by which a node or a seam may grow before its edges are judged again
_MOST_GROWTH = 1.3  # the same within a round, before a node's other edges must wait


class Policy(NamedTuple):
    least_odds: float  # as a logarithm
    hold: float  # added for two nodes that had one id in the key frame, taken for two ids
    least_thing: float  # a node less likely to be part of a thing merges with none
    longest_boundary: float  # scan lines; nodes with more occlusion between them never merge
    highest_step: float  # nor do those whose mean step, squashed, is higher
    shortest_seam: float  # or those that share fewer scan lines
    widest_gap: float = np.inf  # or that lie farther apart on them, in octaves of pixels
    sharpest_bend: float = np.inf  # radians, along a seam as long as the longest boundary
    trusted: float = np.inf  # share of two nodes whose ids in the key frame settle it unjudged


class Partition(NamedTuple):
    graph: Graph
    numbers: Ints  # the node of `graph` that each of the first nodes has become part of


# Gives the odds for the chosen edges of a partition, from their features.
Judge = Callable[[Features, Partition, Ints], LogOdds]


def unmerged(graph: Graph) -> Partition:
    return Partition(graph, forest(len(graph.nodes)))


def unjudged(graph: Graph) -> Graph:
    """The graph without the odds of an earlier partition."""
    edges = copied(graph.edges)
    edges["judged"] = 0
    return Graph(graph.nodes, edges)


def merge_nodes(
    start: Partition,
    setting: Setting,
    policy: Policy,
    judge: Judge,
    margins: tuple[float, ...] = CAUTIOUS,
) -> Partition:
    """Each round has a margin: the log odds over the least that it asks for."""
    partition = Partition(Graph(start.graph.nodes, copied(start.graph.edges)), start.numbers)
    if policy.trusted <= 1:
        partition = _round(partition, policy, _ONLY_TRUSTED) or partition
    merged: Partition | None = partition
    for margin in margins:
        if merged:
            stale, features = _stale_edges(partition.graph, setting, policy)
            if len(stale):
                _note_odds(partition.graph, stale, judge(features, partition, stale))
        merged = _round(partition, policy, margin)
        if not merged and margin == 0:
            break
        partition = merged or partition
    return partition


@routine
def _stale_edges(graph: Graph, setting: Setting, policy: Policy) -> tuple[Ints, Features]:
    """Those that need judging, with their features."""
    stale = np.empty(len(graph.edges), np.int32)
    stale = stale[: _list_stale(graph, policy, stale)]
    return stale, describe_pairs(graph, setting, stale)


@routine
def _round(partition: Partition, policy: Policy, margin: float) -> Partition | None:
    """The partition after the merges that are sure enough, or None if there are none."""
    graph, count = partition.graph, len(partition.graph.nodes)
    chosen, odds = np.empty(len(graph.edges), np.int32), np.empty(len(graph.edges))
    wanted, sure = _list_wanted(graph, policy, margin, chosen, odds)
    if not wanted:
        return None
    order, numbers = largest_first(odds[:wanted]), np.zeros(count, np.int32)
    for k in range(wanted):
        order[k] = chosen[order[k]]
    count = _choose(graph, order, sure, forest(count), np.empty(count), numbers)
    merged = np.empty(len(partition.numbers), np.int32)
    for node in range(len(merged)):
        merged[node] = numbers[partition.numbers[node]]
    return Partition(contracted(graph, numbers, count), merged)


@helper
def _is_barred(nodes: Records, edge: Record, policy: Policy) -> bool:
    a, b = nodes[edge.first].sums, nodes[edge.second].sums
    if min(a.thing / a.count, b.thing / b.count) < policy.least_thing:
        return True
    seam = edge.seam
    is_step = seam.step_size > policy.highest_step * seam.length
    is_crease = seam.length > policy.longest_boundary
    is_crease &= abs(seam.shape_bend) > policy.sharpest_bend * seam.length
    return (
        is_step
        or is_crease
        or seam.gap > policy.widest_gap * seam.length
        or seam.length < policy.shortest_seam
        or seam.marked > max(policy.longest_boundary, seam.length / 2)
    )


@helper
def _remembered(nodes: Records, edge: Record) -> float:
    """How much of both nodes had one id in the key frame; negative if they had two."""
    a, b = nodes[edge.first], nodes[edge.second]
    share = min(a.prior_count / a.sums.count, b.prior_count / b.sums.count)
    return share if a.prior == b.prior else -share


@helper
def _state_of(nodes: Records, edge: Record) -> tuple[float, float, float]:
    a, b = nodes[edge.first].sums.count, nodes[edge.second].sums.count
    return edge.seam.length, min(a, b), max(a, b)


@kernel
def _list_stale(graph: Graph, policy: Policy, stale: Ints) -> int:
    count = 0
    for i in range(len(graph.edges)):
        edge = graph.edges[i]
        seam, small, large = _state_of(graph.nodes, edge)
        grown = (small > _STALE * edge.judged[1]) | (large > _STALE * edge.judged[2])
        needed = abs(_remembered(graph.nodes, edge)) < policy.trusted
        if (
            needed
            and (grown or seam > _STALE * edge.judged[0])
            and not _is_barred(graph.nodes, edge, policy)
        ):
            stale[count], count = i, count + 1
    return count


@kernel
def _note_odds(graph: Graph, stale: Ints, odds: LogOdds) -> None:
    for case in range(stale.size):
        edge = graph.edges[stale[case]]
        edge.odds = odds[case, 0]
        edge.judged[0], edge.judged[1], edge.judged[2] = _state_of(graph.nodes, edge)


@kernel
def _list_wanted(
    graph: Graph, policy: Policy, margin: float, wanted: Ints, their_odds: Doubles
) -> tuple[int, int]:
    """Returns how many edges it listed, and how many of those are trusted."""
    count = sure = 0
    for i in range(len(graph.edges)):
        edge = graph.edges[i]
        remembered = _remembered(graph.nodes, edge)
        odds = edge.odds + remembered * policy.hold
        odds = remembered * np.inf if abs(remembered) >= policy.trusted else odds
        if odds > policy.least_odds + margin and not _is_barred(graph.nodes, edge, policy):
            wanted[count], their_odds[count], count = i, odds, count + 1
            sure += odds == np.inf
    return count, sure


@kernel
def _choose(
    graph: Graph, order: Ints, sure: int, parent: Ints, sizes: Doubles, numbers: Ints
) -> int:
    """Merge along these edges in turn, the first `sure` whatever has merged before.

    Numbers the nodes that are left, and returns their count.
    """
    nodes = graph.nodes
    for i in range(len(nodes)):
        sizes[i] = nodes[i].sums.count
    for k in range(order.size):
        first, second = signed(graph.edges[order[k]].first), signed(graph.edges[order[k]].second)
        a, b = root(parent, first), root(parent, second)
        # A sliver may fit either neighbour. Once it is part of one, it must not pull in the other.
        unchanged = sizes[a] <= _MOST_GROWTH * nodes[first].sums.count
        unchanged &= sizes[b] <= _MOST_GROWTH * nodes[second].sums.count
        if a != b and (unchanged or k < sure):
            parent[max(a, b)] = min(a, b)
            sizes[min(a, b)] = sizes[a] + sizes[b]
    count = 1
    for i in range(1, len(nodes)):
        numbers[i] = count if root(parent, i) == i else numbers[root(parent, i)]
        count += parent[i] == i
    return count
