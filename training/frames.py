"""The rendered frames on which the networks are trained. No real frame is among them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from blocks import blocks
from reframing import reframed

from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.evaluation.folder import read_folder, write_sample
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.evaluation.sample import Sample

# Seeds of the whole mix, and more of the layouts in which things are picked.
_EVERYDAY_SEEDS = {
    None: (*range(1100), *range(10_000, 11_600)),
    "desk": (*range(1100, 1500), *range(11_600, 12_100)),
    "table": (*range(1500, 1700), *range(12_100, 12_900)),
    "clutter": (*range(1700, 1900), *range(12_900, 14_100)),
    "heap": range(14_100, 14_400),
    "tote": (*range(1900, 2300), *range(14_400, 15_000)),
    "leftovers": range(15_000, 16_300),
    "pallet": range(2300, 2400),
}
_BLOCK_SEEDS = range(3000)
_TABLETOP_SEEDS = range(1000, 1240)  # the tests and benchmarks use lower ones
_TABLETOP_SENSORS = ("ideal", "structured", "stereo", "tof")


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
                yield reframed(sample, np.random.default_rng(number))


def _tabletops() -> Iterator[Sample]:
    for seed in _TABLETOP_SEEDS:
        scene = tabletop(seed, cluttered=seed % 3 == 0)
        sensor = _TABLETOP_SENSORS[seed % len(_TABLETOP_SENSORS)]
        yield replace(render(scene, sensor), pose=scene.pose())
