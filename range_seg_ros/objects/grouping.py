"""From surfaces to groups of them, by the odds that two belong together and that one is a thing."""

from functools import partial
from typing import NamedTuple

import numpy as np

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
from range_seg_ros.kernels.arrays import Floats, Ints
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.network import Features, LogOdds
from range_seg_ros.kernels.records import copied
from range_seg_ros.kernels.vectors import Vector
from range_seg_ros.objects.grounds import find_grounds
from range_seg_ros.objects.judges import Judges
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


class Groups(NamedTuple):
    partition: Partition  # of the nodes that were grouped
    thing: Floats  # log odds for each group
    whole: Floats
    setting: Setting
    ground_nodes: Ints  # the nodes that are `setting.grounds`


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
