"""From surfaces to groups of them, by the odds that two belong together and that one is a thing."""

from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.partition import (
    Judge,
    Partition,
    Policy,
    absorb_scraps,
    merge_nodes,
    unjudged,
    unmerged,
)
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Floats, Ints, Records
from range_seg_ros.kernels.network import Features, LogOdds, load_network, log_odds
from range_seg_ros.kernels.records import copied
from range_seg_ros.kernels.vectors import Vector
from range_seg_ros.objects.grounds import find_grounds
from range_seg_ros.objects.surroundings import describe_things

POLICY = Policy(
    least_odds=0.0,
    hold=2.5,
    least_thing=0.02,
    longest_boundary=np.inf,
    highest_step=1.0,
    shortest_seam=0.0,
)
# A group on a thing that is not whole by itself is a scrap of another. Its edges gain this much
# for each step by which its log odds of being whole fall short of the second number.
EAGERNESS, SURELY_WHOLE = 1.0, 1.5
MOST_EAGER = 3.0

# Gives two odds for each node of a partition, from its features.
NodeJudge = Callable[[Features, Partition], LogOdds]


class Judges(NamedTuple):
    glance: NodeJudge  # is it part of a thing, and is it a support? Before up is known
    look: NodeJudge  # the same, knowing up and what its neighbours seem to be
    pair: Judge  # are the two parts of one thing?
    verdict: NodeJudge  # is the group on a thing, and is it one whole thing?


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
    return judges._replace(pair=partial(_with_second_opinion, judges.pair)) if color else judges


def _with_second_opinion(
    by_color: Judge, features: Features, groups: Partition, chosen: Ints
) -> LogOdds:
    """Print misleads colour, so depth alone has half the say, and all of it where nothing touches.

    It knows nothing of patches.
    """
    (nodes, edges), odds = groups.graph, by_color(features, groups, chosen)
    is_patch = _is_patch(nodes)
    on_patch = is_patch[edges["first"]] | is_patch[edges["second"]]
    say = np.where(edges["seam"]["length"] > 0, np.float32(0.5), np.float32(1)) * ~on_patch
    return odds + say[chosen, None] * (trained_judges(False).pair(features, groups, chosen) - odds)


def _is_patch(nodes: Records) -> NDArray[np.bool_]:
    return 2 * nodes["patches"]["count"] > nodes["sums"]["count"]


def group_nodes(graph: Graph, setting: Setting, known_up: Vector, judges: Judges) -> Groups:
    support = np.ones(len(graph.nodes), np.float32)
    setting, ground_nodes = find_grounds(graph, setting, support, known_up)
    for judge in (judges.glance, judges.look):
        odds = judge(describe_things(graph, setting), unmerged(graph))
        thing, support = 1 / (1 + np.exp(-odds.clip(-30, 30).T.copy()))
        graph = Graph(copied(graph.nodes), graph.edges)
        graph.nodes["sums"]["thing"] = thing * graph.nodes["sums"]["count"]
        setting, ground_nodes = find_grounds(graph, setting, support, known_up)
    groups = merge_nodes(unmerged(unjudged(graph)), setting, POLICY, judges.pair)
    thing, whole = judges.verdict(describe_things(groups.graph, setting), groups).T.copy()
    eagerness = (EAGERNESS * (SURELY_WHOLE - whole)).clip(0, MOST_EAGER) * (thing > 0)
    eagerness[_is_patch(groups.graph.nodes)] = 0  # colour has set it apart
    tidied = absorb_scraps(groups, eagerness, POLICY._replace(least_thing=0.5))
    if tidied is not groups:
        groups = tidied
        thing, whole = judges.verdict(describe_things(groups.graph, setting), groups).T.copy()
    return Groups(groups, thing, whole, setting, ground_nodes)
