"""Every table of docs/accuracy.md.

    python benchmarks/accuracy.py [--data FOLDER] [--write] [TABLE ...]

The reference sets come from --data or RANGE_SEG_DATA; without them only rendered scenes are scored.
"""

import argparse
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from boundary_accuracy import clustered, thresholded
from opencv_planes import OpenCVPlanes

from range_seg_ros import Config
from range_seg_ros.cli.settings import read_settings
from range_seg_ros.evaluation import variations
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.rendering import SENSORS, orbit, render, tabletop
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.evaluation.scorecard import SCORES, Scorecard, evaluate, shown

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "accuracy.md"
SEEDS = range(1000, 1008)  # no constant was chosen on these scenes
ORBITS, ORBIT_FRAMES = 2, 30
TABLETOPS = [f"tabletop_{sensor}" for sensor in SENSORS]
RENDERED = [f"rendered {sensor}" for sensor in SENSORS]
VARIATIONS = ("mirrored", "upside_down", "cropped", "halved", "enlarged")
PUBLISHED_ON_ABW = {  # per image of 15.2 regions, on all 30 test images
    "Xiang and Wang, as published": ["80%", "12.2", "0.2", "0.3", "2.1", "2.2"],
    "UE, the best in their comparison": ["88%", "13.4", "0.4", "0.2", "1.1", "0.8"],
}

Scores = dict[str, float]
Rows = Iterator[list[str]]
parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("tables", nargs="*", metavar="TABLE", help="default: all")
parser.add_argument("--data", type=Path, default=os.environ.get("RANGE_SEG_DATA") or None)
parser.add_argument("--write", action="store_true", help=f"also update {PAGE.name}")
arguments = parser.parse_args()


def reference(*names: str) -> list[str]:
    return list(names) if arguments.data else []


@cache
def samples(name: str) -> list[Sample]:
    kind, _, sensor = name.partition(" ")
    if not sensor:
        return list(read_folder(arguments.data / name))
    scenes = (tabletop(s, cluttered=kind == "clutter", in_bin=kind == "bin") for s in SEEDS)
    return [render(scene, sensor) for scene in scenes]


@cache
def ours(name: str) -> Scores:
    return evaluate(samples(name))


def preset(name: str) -> Config:
    return read_settings(ROOT / "config" / f"paper_{name}.yaml", [])[0]


@cache
def opencv(name: str, tuned: bool) -> Scores:
    card, finder = Scorecard(), cache(OpenCVPlanes)
    for sample in samples(name):
        card.add_labels(
            sample, finder(sample.camera, sample.depth.shape, tuned).labels(sample.depth)
        )
    return card.scores()


def boundary_f(name: str, method: Callable) -> str:
    card = Scorecard()
    for sample in samples(name):
        card.add_boundaries(sample, method(sample))
    return cells(card.scores(), "boundary_f")[0]


def cells(scores: Scores, *names: str) -> list[str]:
    return [shown(name, scores[name]) if name in scores else "" for name in names]


def beside_opencv(name: str, score: str) -> list[str]:
    return [cells(s, score)[0] for s in (ours(name), opencv(name, False), opencv(name, True))]


def surfaces() -> Rows:
    yield [
        "Set",
        "Faces",
        "Curved correct",
        "Flat correct",
        "OpenCV",
        "OpenCV tuned",
        "One component",
    ]
    for name in reference("abw", *TABLETOPS) + RENDERED:
        counts = cells(ours(name), "true_surfaces", "curved_correct")
        single = cells(evaluate(samples(name), Config(surface_components=1)), "flat_correct")
        yield [name, *counts, *beside_opencv(name, "flat_correct"), *single]


def classes() -> Rows:
    yield ["On abw, per image", "Share correct", "Correct", "Over", "Under", "Missed", "Noise"]
    counted = ("correct", "over_segmented", "under_segmented", "missed", "noise")
    for name in reference("abw"):
        published = evaluate(samples(name), preset("surfaces"))
        for title, scores in (("Default", ours(name)), ("`paper_surfaces.yaml`", published)):
            means = [f"{scores[count] / scores['frames']:.1f}" for count in counted]
            yield [title, *cells(scores, "surfaces_correct"), *means]
    yield from ([title, *figures] for title, figures in PUBLISHED_ON_ABW.items())


def real() -> Rows:
    yield ["Set", "Score", "Default", "OpenCV", "OpenCV tuned"]
    for name in reference("tables", "osd"):
        for score in ("worst_table",) if name == "tables" else ("purity", "pieces"):
            yield [name, SCORES[score][0], *beside_opencv(name, score)]


def boundaries() -> Rows:
    others = {
        "Threshold, same features": thresholded(Config(), 0.5),
        "`paper_boundaries.yaml`": clustered(preset("boundaries")),
        "Threshold, paper's features": thresholded(preset("boundaries"), 0.1),
    }
    yield ["Set", "F", "Thickness", *others]
    for name in reference("models", *TABLETOPS) + RENDERED:
        default = cells(ours(name), "boundary_f", "boundary_thickness")
        yield [name, *default, *(boundary_f(name, method) for method in others.values())]


def varied() -> Rows:
    names = ("flat_correct", "curved_correct", "boundary_f", "object_f")
    yield ["Frames", *(SCORES[name][0] for name in names)]
    frames = [s for name in reference(*TABLETOPS) or RENDERED for s in samples(name)]
    yield ["as they are", *cells(evaluate(frames), *names)]
    for variation in VARIATIONS:
        scores = evaluate(map(getattr(variations, variation), frames))
        yield [variation.replace("_", " "), *cells(scores, *names)]


def objects() -> Rows:
    yield ["Set", "Object F", "Found pixels that lie on objects"]
    for name in [*reference("osd", *TABLETOPS), *RENDERED, "clutter structured", "bin structured"]:
        yield [name, *cells(ours(name), "object_f", "object_precision")]


def shapes() -> Rows:
    names = ("kind_correct", "normal_error", "radius_error", "depth_gain")
    yield ["Set", *(SCORES[name][0] for name in names)]
    for name in RENDERED:
        yield [name, *cells(ours(name), *names)]


def ids() -> Rows:
    names = [f"surface_ids_{name}" for name in ("kept", "kept_if_found_again", "strayed")]
    yield ["Frames", "Surface ids kept", "Kept if found again", "Strayed", "Object ids kept"]
    for sensor in SENSORS:
        scenes = (tabletop(seed) for seed in SEEDS[:ORBITS])
        frames = (sample for scene in scenes for sample in orbit(scene, ORBIT_FRAMES, sensor))
        yield [f"orbit {sensor}", *cells(evaluate(frames), *names, "object_ids_kept")]
    for name in reference("sequence"):
        yield [name, *cells(ours(name), *names, "object_ids_kept")]


def markdown(rows: Iterable[list[str]]) -> str:
    head, *body = rows
    return "".join(f"| {' | '.join(row)} |\n" for row in (head, ["---"] * len(head), *body))


def main() -> None:
    tables = (surfaces, classes, real, boundaries, varied, objects, shapes, ids)
    by_name = {table.__name__: table for table in tables}
    if not set(arguments.tables) <= set(by_name):
        parser.error(f"the tables are {', '.join(by_name)}")
    if arguments.write and not arguments.data:
        parser.error("--write needs --data, or the page would lose the reference sets")
    for name in arguments.tables or by_name:
        text = markdown(by_name[name]())
        print(f"{name}\n\n{text}", flush=True)
        if arguments.write:
            place = rf"(?<=<!-- {name} -->\n)(\|.*\n)*"
            PAGE.write_text(re.sub(place, text, PAGE.read_text("utf-8")), "utf-8")


if __name__ == "__main__":
    main()
