"""Trains the networks on rendered frames, and writes them into the package. See docs/training.md.

Each network that merges first learns from the merges that the truth makes, and then also from
those that it makes itself, so that it meets its own mistakes.
"""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np
from fitting import Cases
from frames import training_frames
from numpy.typing import NDArray
from truth import pair_answers, pooled, weight_of

from examples import PLAIN_WEIGHT, Example, examples_of
from range_seg_ros.evaluation.object_scores import WHOLE_F
from range_seg_ros.graph import smooth
from range_seg_ros.graph.partition import Judge, Partition
from range_seg_ros.kernels.network import Network, log_odds
from range_seg_ros.objects.grounds import LEVEL, UNKNOWN
from range_seg_ros.objects.grouping import group_nodes
from range_seg_ros.objects.judges import Judges, NodeJudge, network_path
from range_seg_ros.objects.parts import parts_of, uncut

_SURE = 3.0  # log odds with which the truth answers, give or take one
_WITH_POSE = 4  # one frame in so many knows which way is up
_ACROSS_THINGS = 3.0  # times the weight, for facets that are not even on one thing
_SURFACE_WIDTH = 64
_SURFACE_TURNS = ((8, 2), (3, 24))  # one everyday frame in so many, and the epochs
# The networks in the order of their training, with their widths and epochs.
_OBJECT_TURNS = (
    ("glance", 64, 12),
    ("look", 128, 20),
    ("pair", 64, 3),
    ("pair", 128, 14),
    ("verdict", 64, 10),
    ("mend", 64, 24),
    ("verdict", 128, 16),
)


class _Seen(Exception):
    """Ends a frame once the judge in training has seen it."""


def pair_judge(example: Example, shared: NDArray, cases: Cases, network: Network | None) -> Judge:
    objects = example.on_objects
    random = np.random.default_rng(0)

    def judge(features: NDArray, partition: Partition, chosen: NDArray) -> NDArray:
        first, second, weights = pair_answers(shared, partition, chosen)
        same = (first == second) & (first > 0)
        if objects is not shared:
            weights *= np.where(
                np.equal(*pair_answers(objects, partition, chosen)[:2]), 1, _ACROSS_THINGS
            )
        cases.add(features, same, example.weight * weights)
        if network:
            return log_odds(network, features)
        odds = np.where(same, _SURE, -_SURE) + random.uniform(-1, 1, len(same))
        return odds.astype(np.float32)[:, None]

    return judge


def node_judge(
    example: Example, cases: Cases, is_verdict: bool, network: Network | None
) -> NodeJudge:
    def judge(features: NDArray, partition: Partition) -> NDArray:
        pixels = pooled(example.on_objects, partition)
        sizes, on_things = pixels.sum(1), pixels[:, 1:]
        is_thing = on_things.sum(1) > sizes / 2
        if is_verdict:
            f = 2 * on_things / (sizes[:, None] + on_things.sum(0) + 1e-9)
            second = f.max(1, initial=0) >= WHOLE_F
        else:
            second = ~is_thing & (partition.graph.nodes["mean_normal"] @ example.up > LEVEL)
        weights = example.weight**0.5 * weight_of(sizes) ** (0.5 if is_verdict else 1.0)
        cases.add(features[1:], np.column_stack([is_thing, second])[1:], weights[1:])
        if network:
            return log_odds(network, features)
        raise _Seen

    return judge


def train_surfaces(examples: list[Example]) -> None:
    cases, network = Cases(), None
    for step, epochs in _SURFACE_TURNS:
        for number, example in enumerate(e for e in examples if not e.has_color):
            if number % step and example.weight != PLAIN_WEIGHT:
                continue
            judge = pair_judge(example, example.on_surfaces, cases, network)
            smooth.join_facets(uncut(*example[:3]), example.setting, judge)
        network = cases.fit(smooth.NETWORK, _SURFACE_WIDTH, epochs)


def train_objects(examples: list[Example], color: bool) -> None:
    frames = []
    for example in examples:
        if example.has_color == color:
            surfaces = smooth.join_facets(uncut(*example[:3]), example.setting)
            parts = parts_of(example.graph, surfaces, example.facets).partition
            shared = pooled(example.on_objects, parts)
            frames.append(example._replace(graph=parts.graph, on_objects=shared))

    trained: dict[str, Network] = {}
    cases = {name: Cases() for name in Judges._fields}
    for name, width, epochs in _OBJECT_TURNS:
        for number, frame in enumerate(frames):
            judges = dict.fromkeys(Judges._fields, _stop) | {
                other: lambda features, *_, network=network: log_odds(network, features)
                for other, network in trained.items()
            }
            if name in ("pair", "mend"):
                judges[name] = pair_judge(frame, frame.on_objects, cases[name], trained.get(name))
            else:
                judges[name] = node_judge(frame, cases[name], name == "verdict", trained.get(name))
            known_up = UNKNOWN if number % _WITH_POSE else tuple(frame.up.tolist())
            with suppress(_Seen):
                group_nodes(frame.graph, frame.setting, known_up, Judges(**judges))
        trained[name] = cases[name].fit(network_path(name, color), width, epochs)


def _stop(*_: object) -> NDArray:
    raise _Seen


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("frames", type=Path, help="where the rendered frames are kept")
    samples = training_frames(parser.parse_args().frames)
    every = [e for seed, sample in enumerate(samples) for e in examples_of(sample, seed)]
    train_surfaces(every)
    train_objects(every, color=False)
    train_objects(every, color=True)
