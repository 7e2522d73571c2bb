"""Every table of docs/accuracy.md.

    python benchmarks/accuracy.py [--data FOLDER] [--write] [TABLE ...]

The reference sets come from --data or RANGE_SEG_DATA; without them only rendered scenes are scored.
"""

from dataclasses import replace
from functools import cache

import numpy as np
from opencv_planes import OpenCVPlanes
from plane_clusters import plane_and_clusters
from tables import Rows, print_tables, read_arguments

from range_seg_ros import Pipeline
from range_seg_ros.evaluation import variations
from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.evaluation.everyday.streams import STREAMS
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.object_scores import found_whole, match_objects
from range_seg_ros.evaluation.rendering import SENSORS, render, tabletop
from range_seg_ros.evaluation.sample import NOT_SCORED, Sample
from range_seg_ros.evaluation.scorecard import SCORES, Scorecard, evaluate, shown

# Nothing was trained or chosen on these scenes.
SEEDS, EVERYDAY_SEEDS, STREAM_SEEDS = range(3000, 3008), range(6000, 6060), (6101, 6102, 6103)
TABLETOPS = [f"tabletop_{sensor}" for sensor in SENSORS]
RENDERED = [f"rendered {sensor}" for sensor in SENSORS]
VARIATIONS = ("mirrored", "upside_down", "cropped", "halved", "enlarged")
RECORDINGS = ("sequence", "sequence_desk", "ycbv_0000", "ycbv_0049")

Scores = dict[str, float]
arguments = read_arguments(__doc__)


def reference(*names: str) -> list[str]:
    return list(names) if arguments.data else []


@cache
def samples(name: str) -> list[Sample]:
    kind, _, sensor = name.partition(" ")
    if name == "everyday":
        return list(map(everyday, EVERYDAY_SEEDS))
    if name == "ycbv":
        return [samples(recording)[0] for recording in RECORDINGS[2:]]
    if name == "ycbv mended":
        scored = (np.where(s.objects == 255, NOT_SCORED, s.objects) for s in samples("ycbv"))
        return [replace(s, objects=o) for s, o in zip(samples("ycbv"), scored, strict=True)]
    if not sensor:
        return list(read_folder(arguments.data / name))
    return [render(tabletop(seed, cluttered=kind == "clutter"), sensor) for seed in SEEDS]


@cache
def ours(name: str, color: bool = False) -> Scores:
    return evaluate(samples(name), color=color, separately=True)


@cache
def opencv(name: str, tuned: bool) -> Scores:
    card, finder = Scorecard(), cache(OpenCVPlanes)
    for sample in samples(name):
        card.add_labels(
            sample, finder(sample.camera, sample.depth.shape, tuned).labels(sample.depth)
        )
    return card.scores()


def cells(scores: Scores, *names: str) -> list[str]:
    return [shown(name, scores[name]) if name in scores else "" for name in names]


def beside_opencv(name: str, score: str) -> list[str]:
    return [cells(s, score)[0] for s in (ours(name), opencv(name, False), opencv(name, True))]


def objects() -> Rows:
    yield ["Set", "Scores", "Depth alone", "With colour", "Plane and clusters"]
    real = reference("household", "hots", "osd", "ycbv", "ycbv mended", "pallet", "bins")
    for name in [*real, "everyday"]:
        names = ("on_contents", "contents_covered") if name == "bins" else ("whole", "real")
        baseline = Scorecard()
        for sample in samples(name):
            baseline.add_objects(sample, plane_and_clusters(sample))
        methods = ours(name), ours(name, color=True), baseline.scores()
        title = "On contents / covered" if name == "bins" else "Whole / real"
        yield [name, title, *(" / ".join(cells(scores, *names)) for scores in methods)]


def boxes() -> Rows:
    yield ["Set", "Object F", "Sound boxes"]
    for name in [*reference("household", "osd", "bins"), *RENDERED, "clutter structured"]:
        yield [name, *cells(ours(name), "object_f", "sound_boxes")]


def calibration() -> Rows:
    yield ["Score", "Objects", "Mean score", "Real"]
    verdicts = []
    for name in reference("household", "hots", "osd") or ["everyday"]:
        for sample in samples(name):
            result = Pipeline().process(sample.depth, sample.camera)
            whole = found_whole(match_objects(sample.objects, result.objects, sample.scored))
            for thing in result.object_list:
                if (sample.objects[result.objects == thing.label] != NOT_SCORED).mean() >= 0.5:
                    verdicts.append((thing.score, thing.label in whole.values()))
    for low, high in ((0, 0.6), (0.6, 0.85), (0.85, 0.95), (0.95, 1)):
        chosen = [verdict for verdict in verdicts if low < verdict[0] <= high]
        means = (f"{sum(column) / len(chosen):.2f}" for column in zip(*chosen, strict=True))
        yield [f"{low} to {high}", str(len(chosen)), *means]


def surfaces() -> Rows:
    yield ["Set", "Faces", "Curved correct", "Flat correct", "OpenCV", "OpenCV tuned"]
    for name in reference("abw", *TABLETOPS) + RENDERED:
        counts = cells(ours(name), "true_surfaces", "curved_correct")
        yield [name, *counts, *beside_opencv(name, "flat_correct")]


def real() -> Rows:
    yield ["Set", "Score", "Default", "OpenCV", "OpenCV tuned"]
    for name in reference("household", "osd", "tables"):
        for score in ("worst_table",) if name == "tables" else ("purity", "pieces"):
            yield [name, SCORES[score][0], *beside_opencv(name, score)]


def boundaries() -> Rows:
    names = ("boundary_f", "boundary_thickness", "outline_marked")
    yield ["Set", *(SCORES[name][0] for name in names)]
    for name in reference("household", "middlebury", "models", *TABLETOPS) + RENDERED:
        yield [name, *cells(ours(name), *names)]


def varied() -> Rows:
    names = ("flat_correct", "curved_correct", "boundary_f", "object_f")
    yield ["Frames", *(SCORES[name][0] for name in names)]
    frames = [s for name in reference(*TABLETOPS) or RENDERED for s in samples(name)]
    yield ["as they are", *cells(evaluate(frames), *names)]
    for variation in VARIATIONS:
        scores = evaluate(map(getattr(variations, variation), frames))
        yield [variation.replace("_", " "), *cells(scores, *names)]


def shapes() -> Rows:
    names = ("kind_correct", "normal_error", "radius_error", "depth_gain")
    yield ["Set", *(SCORES[name][0] for name in names)]
    for name in RENDERED:
        yield [name, *cells(ours(name), *names)]


def ids() -> Rows:
    names = [f"{kind}_ids_kept{how}" for kind in ("surface", "object") for how in ("", "_strictly")]
    names += ["steady_boxes", "ids_per_object"]
    heads = ["Surface ids kept", "Strictly", "Object ids kept", "Strictly", "Steady boxes"]
    yield ["Frames", *heads, "Ids per object"]
    for name in reference(*RECORDINGS):
        yield [name, *cells(evaluate(samples(name)), *names)]
    for name, stream in STREAMS.items():
        frames = (sample for seed in STREAM_SEEDS for sample in stream(seed))
        yield [f"rendered {name}", *cells(evaluate(frames), *names)]


if __name__ == "__main__":
    every = (objects, boxes, calibration, real, surfaces, boundaries, ids, shapes, varied)
    print_tables(arguments, "docs/accuracy.md", *every)
