"""The pipeline's speed through Python: the tables of docs/speed.md.

    python benchmarks/speed.py [--data FOLDER] [TABLE ...]

Ours and the yardstick take turns on each frame, in one process and on one thread.
"""

import time
import tracemalloc
from collections.abc import Callable, Sequence
from itertools import islice

import numpy as np
from numpy.typing import NDArray
from opencv_planes import OpenCVPlanes
from tables import Rows, print_tables, read_arguments

from range_seg_ros import Pipeline, Result
from range_seg_ros.evaluation.everyday.streams import wrist
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.rendering import camera_for, render, tabletop
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.pipeline import warm_up

Job = Callable[[Sample, bool], object]  # of a frame, and of whether it starts a stream
PASSES = 8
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

arguments = read_arguments(__doc__)


def reference(*names: str) -> dict[str, list[Sample]]:
    return {name: list(read_folder(arguments.data / name)) for name in names if arguments.data}


def rendered(size: tuple[int, int]) -> list[Sample]:
    return [render(tabletop(seed, cluttered=True), "structured", size) for seed in SEEDS]


def job(outputs: Sequence[str] = (), color: bool = False) -> Job:
    ours = Pipeline()

    def run(sample: Sample, is_first: bool) -> object:
        if is_first:
            ours.reset()
        result = ours.process(sample.depth, sample.camera, color=sample.color if color else None)
        return [result, *(OUTPUTS[name](result) for name in outputs)]

    return run


def yardstick(frames: Sequence[Sample]) -> Job:
    finders = {kind: OpenCVPlanes(*kind) for kind in {(s.camera, s.depth.shape) for s in frames}}
    return lambda sample, _: finders[sample.camera, sample.depth.shape].find(sample.depth)


def milliseconds(frames: Sequence[Sample], is_stream: bool, *jobs: Job) -> NDArray:
    """Wall time of each job (rows) on each frame (columns), as the median of some passes."""
    times, random = np.empty((PASSES, len(jobs), len(frames))), np.random.default_rng(0)
    for turn in range(PASSES):
        for column in range(len(frames)) if is_stream else random.permutation(len(frames)):
            for row, run in enumerate(jobs):
                start = time.perf_counter()
                run(frames[column], column == 0 or not is_stream)
                times[turn, row, column] = time.perf_counter() - start
    return 1000 * np.median(times, axis=0)


def lead(frames: Sequence[Sample], is_stream: bool, ours: Job) -> tuple[NDArray, float, str]:
    own, theirs = milliseconds(frames, is_stream, ours, yardstick(frames))
    return own, np.median(theirs), f"{np.median(own):.2f} ({np.median(theirs / own):.1f}x)"


def against_yardstick() -> Rows:
    yield [
        "Frames",
        "OpenCV",
        "Job",
        "Its mean",
        "Its slowest",
        "With objects",
        "All outputs",
        "Colour adds",
    ]
    streams = reference("sequence", "sequence_desk", "ycbv_0000", "ycbv_0049")
    streams["rendered stereo"] = list(islice(wrist(6101), 30))
    for name, frames in (streams | reference("household", "osd")).items():
        is_stream = name in streams
        own, theirs, plain = lead(frames, is_stream, job())
        more = [lead(frames, is_stream, job(outputs))[2] for outputs in (["objects"], INTERFACE)]
        added = ""
        if frames[0].color is not None:
            without, colored = milliseconds(
                frames, is_stream, job(["objects"]), job(["objects"], True)
            )
            added = f"{np.median(colored / without) - 1:.0%}"
        title = f"{name}, {'stream' if is_stream else 'separate'}"
        yield [title, f"{theirs:.2f}", plain, f"{own.mean():.2f}", f"{own.max():.2f}", *more, added]


def by_size() -> Rows:
    yield ["Size", "Job, ms", "ns a pixel", "Peak bytes a pixel", *(f"+ {n}" for n in OUTPUTS)]
    for size in SIZES:
        frames, pixels = rendered(size), size[0] * size[1]
        jobs = map(job, [(), *zip(OUTPUTS)])
        alone, *extras = np.median(milliseconds(frames, False, *jobs), axis=1)
        tracemalloc.start()
        run = job()
        tracemalloc.reset_peak()
        run(frames[0], True)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        figures = [f"{alone:.2f}", f"{1e6 * alone / pixels:.1f}", f"{peak / pixels:.0f}"]
        yield [f"{size[0]}x{size[1]}", *figures, *(f"{max(x - alone, 0):.1f}" for x in extras)]


def worst_cases() -> Rows:
    yield ["640x480 frame", "ms", "Surfaces"]
    random, camera = np.random.default_rng(0), camera_for(VGA)
    v, u = np.mgrid[: VGA[1], : VGA[0]]
    tiles = random.integers(800, 1600, v.shape)[v // 12, u // 12]
    cases = {
        "Pure noise": random.integers(500, 5000, v.shape),
        "Checkerboard, 2 pixels": 1000 + 200 * ((u // 2 + v // 2) % 2),
        "Checkerboard, 8 pixels": 1000 + 200 * ((u // 8 + v // 8) % 2),
        "Thousands of tiles at random depths": tiles,
        "30% of pixels missing": rendered(VGA)[0].depth * (random.random(v.shape) > 0.3),
    }
    for name, values in cases.items():
        sample = Sample(name, values.astype(np.uint16), camera)
        count = len(Pipeline().process(sample.depth, camera).surfaces)
        yield [name, f"{milliseconds([sample], False, job()).item():.1f}", str(count)]


if __name__ == "__main__":
    warm_up()
    print_tables(arguments, "docs/speed.md", against_yardstick, by_size, worst_cases)
