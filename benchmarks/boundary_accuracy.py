"""Boundary F of the defaults, beside plain thresholds and the published settings.

    python benchmarks/boundary_accuracy.py [FOLDER ...]

Scores scenes that it renders, and each folder of frames with true boundaries.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.detect import draw, find_boundaries, measure_features
from range_seg_ros.boundaries.histogram import BIN_FEATURES
from range_seg_ros.cli.settings import read_settings
from range_seg_ros.config import Config
from range_seg_ros.evaluation.boundary_scores import BoundaryScore, score_boundaries
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.rendering import SENSORS, render, tabletop
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.frame import read_frame

PAPER_PRESET = Path(__file__).parents[1] / "config" / "paper_boundaries.yaml"
SEEDS = range(200, 212)  # no constant was chosen on these scenes

Method = Callable[[Sample], NDArray[np.uint8]]


def clustered(config: Config) -> Method:
    return lambda sample: find_boundaries(read_frame(sample.depth, sample.camera, config), config)


def thresholded(config: Config, level: float) -> Method:
    """The same features and thinning, with a fixed cut in place of clustering and guard."""

    def method(sample: Sample) -> NDArray[np.uint8]:
        features = measure_features(read_frame(sample.depth, sample.camera, config), config)
        return draw(features, BIN_FEATURES[0] > level, sample.depth.shape)

    return method


def score(method: Method, samples: list[Sample]) -> BoundaryScore:
    scores = (score_boundaries(s.boundary, method(s), s.boundary_tolerance) for s in samples)
    return sum(scores, BoundaryScore())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    sets = {folder.name: list(read_folder(folder)) for folder in parser.parse_args().folders}
    for sensor in SENSORS:
        scenes = (tabletop(seed, cluttered=seed % 2 == 1) for seed in SEEDS)
        sets[f"rendered {sensor}"] = [render(scene, sensor) for scene in scenes]

    paper = read_settings(PAPER_PRESET, [])[0]
    methods = {
        "Default": clustered(Config()),
        "Threshold, same features": thresholded(Config(), 0.5),
        "Published settings": clustered(paper),
        "Threshold, published features": thresholded(paper, 0.1),
    }
    print("| Set |", " | ".join(methods), "| Default's thickness |")
    print("|---" * (len(methods) + 2) + "|")
    for name, samples in sets.items():
        scores = [score(method, samples) for method in methods.values()]
        cells = [f"{s.f:.3f}" for s in scores] + [f"{scores[0].thickness.value:.2f}"]
        print(f"| {name} |", " | ".join(cells), "|")


if __name__ == "__main__":
    main()
