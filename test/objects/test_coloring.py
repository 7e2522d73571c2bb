"""The numbers that compare a node's colour with its surroundings."""

import numpy as np

from range_seg_ros.graph.records import EDGE, NODE, Graph
from range_seg_ros.kernels.records import zeroed
from range_seg_ros.objects.coloring import COLOR_FEATURES, describe_coloring

HUE_BESIDE_STRUCTURE, LIKE_STRUCTURE = 0, 8  # columns


def test_a_shaded_rib_has_the_hue_of_its_tote_and_a_thing_does_not():
    nodes, edges = zeroed(4, NODE), zeroed(2, EDGE)
    colors, counts = (
        np.array([(40, 80, 200), (28, 57, 150), (200, 60, 40)]),
        np.array([900, 30, 30]),
    )
    sums = nodes["sums"][1:]
    sums["count"], sums["color"] = counts, colors * counts[:, None]
    sums["color_squares"] = (colors**2).sum(1) * counts
    edges["first"], edges["second"], edges["seam"]["length"] = 1, (2, 3), 20
    features = np.zeros((4, COLOR_FEATURES), np.float32)
    describe_coloring(Graph(nodes, edges), np.int32([1, 2, 3]), 0, features)
    rib, thing = features[2:]
    assert thing[HUE_BESIDE_STRUCTURE] > 2 * rib[HUE_BESIDE_STRUCTURE]
    assert rib[LIKE_STRUCTURE] > 5 * thing[LIKE_STRUCTURE]
