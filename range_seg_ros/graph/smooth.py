"""Which facets make one smooth surface, whatever its shape."""

from pathlib import Path

import numpy as np

from range_seg_ros.graph.partition import Judge, Partition, Policy, merge_nodes
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Ints
from range_seg_ros.kernels.network import Features, LogOdds, load_network, log_odds

NETWORK = Path(__file__).with_name("same_surface.json")
POLICY = Policy(
    least_odds=0.5,
    hold=2.0,
    least_thing=-np.inf,
    longest_boundary=8.0,
    highest_step=0.85,
    shortest_seam=1.0,
    widest_gap=3.5,
    sharpest_bend=1.0,
)
_TRUSTING = POLICY._replace(trusted=0.4)


def _by_network(features: Features, _: Partition, __: Ints) -> LogOdds:
    return log_odds(load_network(NETWORK), features)


def join_facets(
    facets: Partition, setting: Setting, judge: Judge = _by_network, trusting: bool = False
) -> Partition:
    """If `trusting`, facets that clearly lie on the key frame's surfaces go as those did."""
    if trusting:
        return merge_nodes(facets, setting, _TRUSTING, judge, margins=(0.0, 0.0))
    return merge_nodes(facets, setting, POLICY, judge)
