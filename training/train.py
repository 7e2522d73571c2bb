"""Trains the networks on rendered frames, and writes them into the package. See docs/training.md.

Each network that merges first learns from the merges that the truth makes, and then also from
those that it makes itself, so that it meets its own mistakes.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from fitting import Cases
from frames import training_frames
from numpy.typing import NDArray
from truth import pair_answers, pooled, shared_pixels, weight_of

from range_seg_ros import Config
from range_seg_ros.boundaries.detect import find_boundaries
from range_seg_ros.evaluation.object_scores import WHOLE_F
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.graph import smooth
from range_seg_ros.graph.measure import Measured, measure_graph
from range_seg_ros.graph.partition import Judge, Partition
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting, plain_setting
from range_seg_ros.kernels.network import Network, log_odds
from range_seg_ros.objects.grounds import LEVEL, UNKNOWN
from range_seg_ros.objects.grouping import Judges, NodeJudge, group_nodes, network_path
from range_seg_ros.sensing.observation import read_depth
from range_seg_ros.surfaces.classes import classify
from range_seg_ros.surfaces.facets import Facets, find_facets
from range_seg_ros.surfaces.mixture import NO_MIXTURE, fit_mixture
from range_seg_ros.surfaces.view import View, Viewer

_SURE = 3.0  # log odds with which the truth answers, give or take one
_WITH_POSE = 4  # one frame in so many knows which way is up


class Example(NamedTuple):
    graph: Graph
    setting: Setting
    shared: NDArray  # the pixels of each node on each true label
    up: NDArray  # the true direction


class _Stop(Exception):
    """Ends a frame once the judge in training has seen it."""


def faceted(folder: Path) -> Iterator[tuple[Sample, View, Facets, Measured]]:
    config = Config()
    for sample in training_frames(folder):
        view = Viewer().look_at(read_depth(sample.depth, sample.camera, config))
        working, cell_map = view.working, view.cell_map
        classes = classify(cell_map, fit_mixture(cell_map, NO_MIXTURE, config))
        facets = find_facets(working, cell_map, classes)
        boundaries = find_boundaries(working, cell_map.noise, config)
        yield sample, view, facets, measure_graph(working, cell_map, facets, boundaries)


def example_of(sample: Sample, view: View, facets: Facets, graph: Graph, truth: NDArray) -> Example:
    found, truth = view.enlarged(facets.image)[::2, ::2], (truth * sample.measured)[::2, ::2]
    shared = 4 * shared_pixels(found, len(graph.nodes), truth)
    return Example(graph, plain_setting(view.cell_map, graph), shared, sample.pose[2, :3])


def pair_judge(example: Example, cases: Cases, network: Network | None) -> Judge:
    random = np.random.default_rng(0)

    def judge(features: NDArray, partition: Partition, chosen: NDArray) -> NDArray:
        same, weights = pair_answers(example.shared, partition, chosen)
        cases.add(features, same, weights)
        if network:
            return log_odds(network, features)
        odds = np.where(same, _SURE, -_SURE) + random.uniform(-1, 1, len(same))
        return odds.astype(np.float32)[:, None]

    return judge


def node_judge(example: Example, cases: Cases, is_verdict: bool) -> NodeJudge:
    def judge(features: NDArray, partition: Partition) -> NDArray:
        pixels = pooled(example.shared, partition)
        sizes, on_things = pixels.sum(1), pixels[:, 1:]
        is_thing = on_things.sum(1) > sizes / 2
        if is_verdict:
            f = 2 * on_things / (sizes[:, None] + on_things.sum(0) + 1e-9)
            second = f.max(1, initial=0) >= WHOLE_F
        else:
            second = ~is_thing & (partition.graph.nodes["mean_normal"] @ example.up > LEVEL)
        weights = weight_of(sizes) ** (0.5 if is_verdict else 1.0)
        cases.add(features[1:], np.column_stack([is_thing, second])[1:], weights[1:])
        raise _Stop

    return judge


def train_surfaces(folder: Path) -> None:
    examples = [
        example_of(sample, view, facets, measured.graph, sample.surfaces)
        for sample, view, facets, measured in faceted(folder)
    ]
    cases, network = Cases(), None
    for epochs in (4, 12):
        for example in examples:
            smooth.join_facets(example.graph, example.setting, pair_judge(example, cases, network))
        network = cases.fit(smooth.NETWORK, epochs)


def train_objects(folder: Path) -> None:
    examples = []
    for sample, view, facets, measured in faceted(folder):
        example = example_of(sample, view, facets, measured.graph, sample.objects)
        parts = smooth.join_facets(example.graph, example.setting)
        examples.append(example._replace(graph=parts.graph, shared=pooled(example.shared, parts)))

    trained: dict[str, Network] = {}
    cases = {name: Cases() for name in Judges._fields}
    for name, epochs in (("glance", 20), ("look", 30), ("pair", 8), ("pair", 16), ("verdict", 40)):
        for number, example in enumerate(examples):
            judges = {
                other: lambda features, *_, network=network: log_odds(network, features)
                for other, network in trained.items()
            }
            if name == "pair":
                judges[name] = pair_judge(example, cases[name], trained.get(name))
            else:
                judges[name] = node_judge(example, cases[name], name == "verdict")
            unused = node_judge(example, Cases(), False)
            known_up = UNKNOWN if number % _WITH_POSE else tuple(example.up.tolist())
            try:
                all_judges = Judges(*(judges.get(field, unused) for field in Judges._fields))
                group_nodes(example.graph, example.setting, known_up, all_judges)
            except _Stop:
                pass
        trained[name] = cases[name].fit(network_path(name, color=False), epochs)


if __name__ == "__main__":
    stages = {"surfaces": train_surfaces, "objects": train_objects}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path, help="where the rendered frames are kept")
    parser.add_argument("--only", nargs="+", choices=stages, default=stages)
    arguments = parser.parse_args()
    for stage in arguments.only:
        stages[stage](arguments.frames)
