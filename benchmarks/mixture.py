"""The mixture beside fixed directions, as in docs/method.md: python benchmarks/mixture.py DATA."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from unittest.mock import patch

import numpy as np

from range_seg_ros import pipeline
from range_seg_ros.clustering.em import COMPONENT, Mixture
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.scorecard import evaluate
from range_seg_ros.surfaces.mixture import fit_mixture

WITH_FACES = ("abw", "tabletop_ideal", "tabletop_structured", "tabletop_stereo", "tabletop_tof")
COUNTS = (1, 8, 16, 32, 64)
WIDEST = 1.25  # of the projected disc that the directions cover: 77 degrees from the optical axis


def fixed_directions(count: int, *_: object) -> Mixture:
    """Equal components, spread as the seeds of a sunflower are: each cell takes the nearest."""
    mixture, places = np.zeros(count, COMPONENT), np.arange(count)
    radius, turn = WIDEST * np.sqrt((places + 0.5) / count), places * np.pi * (3 - np.sqrt(5))
    mixture["mean_x"], mixture["mean_y"] = radius * np.cos(turn), radius * np.sin(turn)
    mixture["weight"] = 1 / count
    mixture["var_x"] = mixture["var_y"] = WIDEST**2 / (4 * count)
    return mixture


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    data = parser.parse_args().data
    sets = {name: list(read_folder(data / name)) for name in (*WITH_FACES, "household")}
    methods: dict[str, Callable[..., Mixture]] = {"The mixture": fit_mixture}
    methods |= {f"{count} fixed": partial(fixed_directions, count) for count in COUNTS}
    print("| Classes from |", " | ".join(WITH_FACES), "| Mean | household: purity | pieces |")
    print("|---" * (len(WITH_FACES) + 4) + "|")
    for name, method in methods.items():
        with patch.object(pipeline, "fit_mixture", method):
            scores = {key: evaluate(samples, separately=True) for key, samples in sets.items()}
        faces, real = [scores[key]["flat_correct"] for key in WITH_FACES], scores["household"]
        cells = [f"{share:.1%}" for share in (*faces, np.mean(faces))]
        cells += [f"{real['purity']:.3f}", f"{real['pieces']:.2f}"]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
