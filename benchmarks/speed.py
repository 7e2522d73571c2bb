"""The pipeline's speed through Python: the tables of docs/speed.md.

    python benchmarks/speed.py [--data FOLDER] [TABLE ...]

Ours and the yardstick take turns on each frame, in one process and on one thread.
"""

import argparse
import os
import time
import tracemalloc
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from opencv_planes import OpenCVPlanes
from range_seg_ros.scene.tracking import Tracker

from range_seg_ros import Camera, Config, Pipeline, Result, pipeline
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.rendering import camera_for, render, tabletop
from range_seg_ros.surfaces import segment

Frames = Sequence[tuple[NDArray, Camera]]
Rows = Iterator[list[str]]
TIMED_FRAMES = 450
SEEDS = range(2000, 2004)  # no constant was chosen on these scenes
VGA, TENFOLD = (640, 480), (2024, 1518)
SIZES = [(320, 240), VGA, (1280, 720), (1920, 1080), TENFOLD]
OUTPUTS: dict[str, Callable[[Result], object]] = {
    "objects": lambda result: (result.objects, result.object_list),
    "edges": lambda result: result.edges,
    "fitted_depth": lambda result: result.fitted_depth,
    "normals": lambda result: result.normals,
    "outlines": lambda result: result.surfaces.outlines,
    "points": lambda result: result.points,
    "preview": lambda result: result.preview,
}
INTERFACE = ("objects", "edges", "fitted_depth", "normals", "outlines")
STAGES = {
    "Inverse depth": [(pipeline, "read_frame")],
    "Cells and windows": [(segment.CellFitter, "fit_cells")],
    "Noise": [(segment, "measure_noise")],
    "Normals": [(segment, "find_normals")],
    "Mixture and classes": [(segment, "fit_mixture"), (segment, "classify")],
    "Connect and split": [(segment, "connect_regions"), (segment, "split_regions")],
    "Merge, with curved surfaces": [(segment, "merge_regions")],
    "Grow": [(segment, "grow_regions")],
    "Borders and thin faces": [(segment, "label_pixels")],
    "Table of surfaces": [(segment, "describe")],
    "Steady ids": [(Tracker, "label")],
    "Boundaries": [(pipeline, "find_boundaries"), (pipeline, "clear_false_steps")],
}

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("tables", nargs="*", metavar="TABLE", help="default: all")
parser.add_argument("--data", type=Path, default=os.environ.get("RANGE_SEG_DATA") or None)
arguments = parser.parse_args()


def reference(name: str) -> Frames:
    return [(sample.depth, sample.camera) for sample in read_folder(arguments.data / name)]


def rendered(size: tuple[int, int], sensor: str = "structured") -> Frames:
    samples = (render(tabletop(seed, cluttered=True), sensor, size) for seed in SEEDS)
    return [(sample.depth, sample.camera) for sample in samples]


def usual() -> Frames:
    return reference("osd") if arguments.data else rendered(VGA)


def shuffled(frames: Frames, count: int = TIMED_FRAMES) -> Frames:
    """In random order, and never the same frame twice running."""
    steps = np.random.default_rng(0).integers(1, len(frames), count)
    return [frames[i] for i in np.cumsum(steps) % len(frames)]


def job(outputs: Sequence[str] = (), threads: int = 1) -> Callable[[NDArray, Camera], object]:
    ours = Pipeline(Config(threads=threads))

    def run(depth: NDArray, camera: Camera) -> object:
        result = ours.process(depth, camera)
        return [result, *(OUTPUTS[name](result) for name in outputs)]

    return run


def milliseconds(frames: Frames, *jobs: Callable[[NDArray, Camera], object]) -> NDArray:
    """Wall time of each job (rows) on each frame (columns), after one untimed frame."""
    times = np.empty((len(jobs), len(frames) + 1))
    for column, frame in enumerate([frames[-1], *frames]):
        for row, run in enumerate(jobs):
            start = time.perf_counter()
            run(*frame)
            times[row, column] = time.perf_counter() - start
    return 1000 * times[:, 1:]


def against_yardstick() -> Rows:
    yield ["640x480 frames", "Ours, ms", "99th percentile", "OpenCV, ms", "Times as fast"]
    name, frames = "osd" if arguments.data else "rendered", shuffled(usual())
    cases = [
        (f"{name}, shuffled", frames, job()),
        (f"{name}, shuffled, all outputs", frames, job(INTERFACE)),
        (f"{name}, shuffled, two threads", frames, job(threads=2)),
    ]
    if arguments.data:
        stream = reference("sequence")
        cases.append(("sequence, streaming", [*stream, *stream[::-1]] * 5, job()))
    for sensor in ("structured", "stereo", "tof"):
        cases.append((f"rendered clutter, {sensor}", shuffled(rendered(VGA, sensor), 200), job()))
    for label, frames, run in cases:
        yardstick = OpenCVPlanes(frames[0][1], frames[0][0].shape)
        ours, theirs = milliseconds(frames, run, lambda depth, _, y=yardstick: y.find(depth))
        figures = np.median(ours), np.percentile(ours, 99), np.median(theirs)
        yield [label, *(f"{x:.2f}" for x in figures), f"{figures[2] / figures[0]:.1f}"]


def by_stage() -> Rows:
    yield ["Stage", "ms"]
    frames, spent = shuffled(usual()), dict.fromkeys(STAGES, 0.0)

    def timed(stage: str, function: Callable) -> Callable:
        def run(*args: object, **options: object) -> object:
            start = time.perf_counter()
            value = function(*args, **options)
            spent[stage] += time.perf_counter() - start
            return value

        return run

    run = job()
    run(*frames[0])
    places = [(stage, *place) for stage, places in STAGES.items() for place in places]
    originals = [getattr(owner, name) for _, owner, name in places]
    for (stage, owner, name), function in zip(places, originals, strict=True):
        setattr(owner, name, timed(stage, function))
    total = milliseconds(frames, run).mean()
    for (_, owner, name), function in zip(places, originals, strict=True):
        setattr(owner, name, function)
    for stage, seconds in spent.items():
        yield [stage, f"{1000 * seconds / (len(frames) + 1):.2f}"]
    yield ["Whole job", f"{total:.2f}"]
    floor = milliseconds(frames, lambda depth, _: (depth.copy(), depth.astype(np.uint8))).mean()
    yield ["Floor: read the frame, write two images", f"{floor:.2f}"]


def by_size() -> Rows:
    yield ["Size", "Job, ms", "ns a pixel", "Peak bytes a pixel", *(f"+ {n}" for n in OUTPUTS)]
    for size in SIZES:
        frames, pixels = shuffled(rendered(size), 40), size[0] * size[1]
        alone, *extras = (
            np.median(milliseconds(frames, job(names))) for names in [(), *zip(OUTPUTS)]
        )
        tracemalloc.start()
        job()(*frames[0])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        figures = [f"{alone:.2f}", f"{1e6 * alone / pixels:.1f}", f"{peak / pixels:.0f}"]
        yield [f"{size[0]}x{size[1]}", *figures, *(f"{x - alone:.1f}" for x in extras)]


def worst_cases() -> Rows:
    yield ["640x480 frame", "ms", "Times the usual", "Surfaces"]
    random, camera = np.random.default_rng(0), camera_for(VGA)
    v, u = np.mgrid[: VGA[1], : VGA[0]]
    cases = {
        "Pure noise": random.integers(500, 5000, v.shape),
        "Checkerboard, 2 pixels": 1000 + 200 * ((u // 2 + v // 2) % 2),
        "Checkerboard, 8 pixels": 1000 + 200 * ((u // 8 + v // 8) % 2),
        "Thousands of tiles at random depths": random.integers(800, 1600, v.shape)[
            v // 12, u // 12
        ],
        "30% of pixels missing": rendered(VGA)[0][0] * (random.random(v.shape) > 0.3),
    }
    normal = np.median(milliseconds(shuffled(usual()), job()))
    for name, values in cases.items():
        depth = values.astype(np.uint16)
        spent = np.median(milliseconds([(depth, camera)] * 15, job()))
        count = len(Pipeline().process(depth, camera).surfaces)
        yield [name, f"{spent:.1f}", f"{spent / normal:.1f}", str(count)]


TABLES = {
    "yardstick": against_yardstick,
    "stages": by_stage,
    "sizes": by_size,
    "worst": worst_cases,
}

pipeline.warm_up()
for table in arguments.tables or TABLES:
    header, *rows = TABLES[table]()
    for line in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(line), "|")
    print(flush=True)
