"""The networks that judge nodes and pairs of them, with colour or without."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from range_seg_ros.graph.partition import Judge, Partition
from range_seg_ros.graph.records import Graph
from range_seg_ros.kernels.arrays import Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.network import Features, LogOdds, load_network, log_odds

_LARGE = 100  # samples of a node on which depth alone has its full share of the say

# Gives two odds for each node of a partition, from its features.
NodeJudge = Callable[[Features, Partition], LogOdds]


class Judges(NamedTuple):
    glance: NodeJudge  # is it part of a thing, and is it a support? Before up is known
    look: NodeJudge  # the same, knowing up and what its neighbours seem to be
    pair: Judge  # are the two parts of one thing?
    verdict: NodeJudge  # is the group on a thing, and is it one whole thing?
    mend: Judge  # as `pair`, for groups that have had their verdicts


def network_path(judge: str, color: bool) -> Path:
    return Path(__file__).with_name(f"{judge}{'_color' if color else ''}.json")


@cache
def trained_judges(color: bool) -> Judges:
    def judge(name: str) -> Callable[..., LogOdds]:
        network = load_network(network_path(name, color))
        return lambda features, *_: log_odds(network, features)

    judges = Judges(*map(judge, Judges._fields))
    if not color:
        return judges
    plain = trained_judges(False)
    return Judges(
        partial(_on_nodes, judges.glance, plain.glance),
        partial(_on_nodes, judges.look, plain.look),
        partial(_on_edges, judges.pair, plain.pair),
        partial(_on_nodes, judges.verdict, plain.verdict),
        partial(_on_edges, judges.mend, plain.mend),
    )


def _on_nodes(
    by_color: NodeJudge, by_depth: NodeJudge, features: Features, groups: Partition
) -> LogOdds:
    odds = by_color(features, groups)
    _blend_nodes(groups.graph.nodes, by_depth(features, groups), odds)
    return odds


def _on_edges(
    by_color: Judge, by_depth: Judge, features: Features, groups: Partition, chosen: Ints
) -> LogOdds:
    odds = by_color(features, groups, chosen)
    _blend_edges(groups.graph, chosen, by_depth(features, groups, chosen), odds)
    return odds


@kernel
def _blend_nodes(nodes: Records, by_depth: LogOdds, odds: LogOdds) -> None:
    """Depth alone has half the say on a large node: a dark floor looks like a dark thing."""
    for i in range(len(nodes)):
        say = 0.0 if _is_patch(nodes[i]) else min(nodes[i].sums.count / _LARGE, 1.0) / 2
        for k in range(odds.shape[1]):
            odds[i, k] += say * (by_depth[i, k] - odds[i, k])


@kernel
def _blend_edges(graph: Graph, chosen: Ints, by_depth: LogOdds, odds: LogOdds) -> None:
    """Print misleads colour, so depth alone has half the say, and all where nothing touches."""
    for case in range(chosen.size):
        edge = graph.edges[chosen[case]]
        if not (_is_patch(graph.nodes[edge.first]) or _is_patch(graph.nodes[edge.second])):
            say = 0.5 if edge.seam.length > 0 else 1.0
            odds[case, 0] += say * (by_depth[case, 0] - odds[case, 0])


@helper
def _is_patch(node: Record) -> bool:
    """The networks for depth alone know nothing of those."""
    return 2 * node.patches.count > node.sums.count
