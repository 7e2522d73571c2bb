"""The rendered frames on which the networks are trained. No real frame is among them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from blocks import blocks
from numpy.typing import NDArray

from range_seg_ros.evaluation import variations
from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.evaluation.folder import read_folder, write_sample
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.evaluation.sample import Sample

# Seeds of the whole mix, and more of the layouts in which things are picked from a table.
_EVERYDAY_SEEDS = {
    None: range(1100),
    "desk": range(1100, 1500),
    "table": range(1500, 1700),
    "clutter": range(1700, 1900),
}
_BLOCK_SEEDS = range(800)
_TABLETOP_SEEDS = range(1000, 1240)  # the tests and benchmarks use lower ones
_TABLETOP_SENSORS = ("ideal", "structured", "stereo", "tof")
_UPSIDE_DOWN = 4  # one frame in so many, since cameras are mounted that way too


def training_frames(folder: Path) -> Iterator[Sample]:
    """Read them from `folder`, where they are first written if it does not exist."""
    sets = {
        "everyday": (
            everyday(seed, name) for name, seeds in _EVERYDAY_SEEDS.items() for seed in seeds
        ),
        "tabletop": _tabletops(),
        "blocks": map(blocks, _BLOCK_SEEDS),
    }
    for name, rendered in sets.items():
        if not (folder / name).exists():
            for sample in rendered:
                write_sample(folder / name, sample)
        for number, sample in enumerate(read_folder(folder / name)):
            yield sample
            if name == "everyday":  # another cut of the image gives other facets
                yield _flipped(variations.cropped(sample), sample.pose, number % _UPSIDE_DOWN == 0)


def _flipped(sample: Sample, pose: NDArray, upside_down: bool) -> Sample:
    if upside_down:
        return replace(variations.upside_down(sample), pose=pose * (1, -1, 1, 1))
    return replace(variations.mirrored(sample), pose=pose * (-1, 1, 1, 1))


def _tabletops() -> Iterator[Sample]:
    for seed in _TABLETOP_SEEDS:
        scene = tabletop(seed, cluttered=seed % 3 == 0)
        sensor = _TABLETOP_SENSORS[seed % len(_TABLETOP_SENSORS)]
        yield replace(render(scene, sensor), pose=scene.pose())
