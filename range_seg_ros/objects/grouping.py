"""From surfaces to groups of them, by the odds that two belong together and that one is a thing."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.nodes import derive
from range_seg_ros.graph.partition import (
    Judge,
    Partition,
    Policy,
    merge_nodes,
    unjudged,
    unmerged,
)
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Floats, Ints, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.network import Features, LogOdds, load_network, log_odds
from range_seg_ros.kernels.records import copied
from range_seg_ros.kernels.vectors import Vector
from range_seg_ros.objects.grounds import find_grounds
from range_seg_ros.objects.surroundings import describe_things

POLICY = Policy(
    least_odds=0.3,
    hold=4.0,
    least_thing=0.02,
    longest_boundary=np.inf,
    highest_step=1.0,
    shortest_seam=0.0,
)
# A second look at the groups, knowing which of them seem whole by themselves.
MENDING = POLICY._replace(least_odds=-1.2, least_thing=0.1)
_MENDINGS = 2
# A group with lower log odds of being whole, and under this share of a neighbour's size, is a
# scrap. It joins that neighbour more readily.
_DOUBTFUL, _SCRAP_SHARE, _SCRAP_BONUS = 1.0, 0.2, 1.5
_PLAIN_TO_DEPTH = 100  # samples from which a node counts as large

# Gives two odds for each node of a partition, from its features.
NodeJudge = Callable[[Features, Partition], LogOdds]


class Judges(NamedTuple):
    glance: NodeJudge  # is it part of a thing, and is it a support? Before up is known
    look: NodeJudge  # the same, knowing up and what its neighbours seem to be
    pair: Judge  # are the two parts of one thing?
    verdict: NodeJudge  # is the group on a thing, and is it one whole thing?
    mend: Judge  # as `pair`, for groups that have had their verdicts


class Groups(NamedTuple):
    partition: Partition  # of the nodes that were grouped
    thing: Floats  # log odds for each group
    whole: Floats
    setting: Setting
    ground_nodes: Ints  # the nodes that are `setting.grounds`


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
    """Depth alone has half the say on a large node: a dark floor looks like a dark thing."""
    nodes, odds = groups.graph.nodes, by_color(features, groups)
    say = np.minimum(nodes["sums"]["count"] / _PLAIN_TO_DEPTH, 1) * ~_is_patch(nodes) / 2
    return odds + say[:, None].astype(np.float32) * (by_depth(features, groups) - odds)


def _on_edges(
    by_color: Judge, by_depth: Judge, features: Features, groups: Partition, chosen: Ints
) -> LogOdds:
    """Print misleads colour, so depth alone has half the say, and all where nothing touches."""
    (nodes, edges), odds = groups.graph, by_color(features, groups, chosen)
    is_patch = _is_patch(nodes)
    on_patch = is_patch[edges["first"]] | is_patch[edges["second"]]
    say = np.where(edges["seam"]["length"] > 0, np.float32(0.5), np.float32(1)) * ~on_patch
    return odds + say[chosen, None] * (by_depth(features, groups, chosen) - odds)


def _is_patch(nodes: Records) -> NDArray[np.bool_]:
    """The networks for depth alone know nothing of those."""
    return 2 * nodes["patches"]["count"] > nodes["sums"]["count"]


def group_nodes(graph: Graph, setting: Setting, known_up: Vector, judges: Judges) -> Groups:
    support = np.ones(len(graph.nodes), np.float32)
    setting, ground_nodes = find_grounds(graph, setting, support, known_up)
    for judge in (judges.glance, judges.look):
        odds = judge(describe_things(graph, setting), unmerged(graph))
        thing, support = 1 / (1 + np.exp(-odds.clip(-30, 30).T.copy()))
        graph = _knowing(graph, "thing", thing)
        derive(graph)
        setting, ground_nodes = find_grounds(graph, setting, support, known_up)
    groups = merge_nodes(unmerged(unjudged(graph)), setting, POLICY, judges.pair)
    for mending in range(_MENDINGS + 1):
        thing, whole = judges.verdict(describe_things(groups.graph, setting), groups).T.copy()
        if mending == _MENDINGS:
            break
        judged = Partition(unjudged(_knowing(groups.graph, "whole", whole)), groups.numbers)
        mended = merge_nodes(judged, setting, MENDING, partial(_eager, judges.mend), margins=(0.0,))
        if len(mended.graph.nodes) == len(groups.graph.nodes):
            break
        mended.graph.nodes["sums"]["whole"] = 0
        groups = mended
    return Groups(groups, thing, whole, setting, ground_nodes)


def _eager(judge: Judge, features: Features, groups: Partition, chosen: Ints) -> LogOdds:
    odds = judge(features, groups, chosen)
    _favour_scraps(groups.graph, chosen, odds)
    return odds


@kernel
def _favour_scraps(graph: Graph, chosen: Ints, odds: LogOdds) -> None:
    for case in range(chosen.size):
        edge = graph.edges[chosen[case]]
        a, b = graph.nodes[edge.first].sums, graph.nodes[edge.second].sums
        small, large = (a, b) if a.count < b.count else (b, a)
        on_things = min(a.thing / a.count, b.thing / b.count) > 0.5
        is_doubtful = small.whole < _DOUBTFUL * small.count
        if on_things and is_doubtful and small.count < _SCRAP_SHARE * large.count:
            odds[case, 0] += _SCRAP_BONUS


def _knowing(graph: Graph, name: str, values: Floats) -> Graph:
    """The graph with one more sum filled in, which holds for all of a node's samples."""
    nodes = copied(graph.nodes)
    nodes["sums"][name] = values * nodes["sums"]["count"]
    return Graph(nodes, graph.edges)
