"""How a node's colour compares with what is round it, and with the largest nodes of the scene.

A rib or a rim has the hue of its tote, and a bump that of its table, but a thing seldom has.
"""

import numpy as np

from range_seg_ros.color.tones import Tone, distance, hue_distance, tone_of
from range_seg_ros.graph.records import Graph
from range_seg_ros.kernels.arrays import Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine
from range_seg_ros.kernels.network import Features
from range_seg_ros.kernels.numbers import log2
from range_seg_ros.kernels.records import sums_dtype, write_numbers, zeroed
from range_seg_ros.kernels.vectors import dot, vector

COLOR_FEATURES = 16

_SAME_HUE, _SAME_TONE = 0.15, 0.3  # octaves at which two colours are half alike
_LANDMARKS = 16
# Over the scan lines to a node's neighbours, weighted by their chance to be structure or things.
_BESIDE = sums_dtype("length hue light lighter mottle")
# Mottle is the deviation of a node's colour over its light, in octaves above a 256th.
_LOOK = sums_dtype("mottle thing", tone=3)


@routine
def describe_coloring(graph: Graph, largest: Ints, start: int, features: Features) -> None:
    """Fill in the columns from `start` on. `largest` are the nodes in the order of their size."""
    looks, beside = zeroed(len(graph.nodes), _LOOK), np.zeros((len(graph.nodes), 2), _BESIDE)
    _compare_neighbours(graph, looks, beside)
    _describe(graph.nodes, (looks, beside), largest[:_LANDMARKS], start, features)


@helper
def _tone(look: Record) -> Tone:
    return vector(look.tone)


@helper
def _alike(gap: float, half: float) -> float:
    return 1 / (1 + (gap / half) ** 4)


@kernel
def _compare_neighbours(graph: Graph, looks: Records, beside: Records) -> None:
    for i in range(1, len(looks)):
        sums, look = graph.nodes[i].sums, looks[i]
        color, share = vector(sums.color), 1 / sums.count
        write_numbers(look.tone, 0, tone_of(share * color[0], share * color[1], share * color[2]))
        variance = max(sums.color_squares * share - dot(color, color) * share**2, 0.0)
        look.mottle, look.thing = log2(variance + 10) / 2 - look.tone[0] + 8, sums.thing * share
    for edge in graph.edges:
        for own, other in ((edge.first, edge.second), (edge.second, edge.first)):
            a, b = _tone(looks[own]), _tone(looks[other])
            for kind, chance in enumerate((1 - looks[other].thing, looks[other].thing)):
                total, lines = beside[own, kind], chance * edge.seam.length
                total.length += lines
                total.hue += lines * log2(1 + hue_distance(a, b) / _SAME_HUE)
                total.light += lines * abs(a[0] - b[0])
                total.lighter += lines * (a[0] - b[0])
                total.mottle += lines * looks[other].mottle


@kernel
def _describe(
    nodes: Records, sums: tuple[Records, Records], largest: Ints, start: int, features: Features
) -> None:
    looks, beside = sums
    for i in range(1, len(nodes)):
        own, end = _tone(looks[i]), start
        for kind in range(2):
            total = beside[i, kind]
            share = 1 / (total.length + 1)
            means = total.hue, total.light, total.lighter, total.mottle
            end = write_numbers(
                features[i],
                end,
                (means[0] * share, means[1] * share, means[2] * share, means[3] * share),
            )
        structure = things = 1.0
        like_hue = like_tone = like_things = variety = 0.0
        least_hue = least_tone = 4.0
        for other in largest:
            if other != i:
                look, weight = looks[other], np.sqrt(nodes[other].sums.count)
                hue, tone = hue_distance(own, _tone(look)), distance(own, _tone(look))
                plain = weight * (1 - look.thing)
                structure, things = structure + plain, things + weight - plain
                like_hue += plain * _alike(hue, _SAME_HUE)
                like_tone += plain * _alike(tone, _SAME_TONE)
                like_things += (weight - plain) * _alike(tone, _SAME_TONE)
                variety += plain * look.mottle
                least_hue = min(least_hue, hue + look.thing)
                least_tone = min(least_tone, tone + look.thing)
        scene = (
            np.sqrt(like_hue / structure),
            np.sqrt(like_tone / structure),
            np.sqrt(like_things / things),
            variety / structure,
            log2(least_hue + 0.03),
            log2(least_tone + 0.03),
        )
        itself = log2(abs(own[1]) + abs(own[2]) + 0.1), looks[i].mottle
        write_numbers(features[i], end, scene + itself)
