"""The table of docs/method-boundaries.md: the spectral clustering beside the best fixed cut.

    python benchmarks/boundary_accuracy.py FOLDER

Both get the same features, guard and drawing. The surfaces have no say here.
"""

import argparse
from collections.abc import Callable, Iterable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from range_seg_ros import Config
from range_seg_ros.boundaries.deciding import guard, is_boundary
from range_seg_ros.boundaries.detect import clustering_of, scales_of
from range_seg_ros.boundaries.drawing import draw
from range_seg_ros.boundaries.enlarging import enlarged_boundaries
from range_seg_ros.boundaries.features import Features, measure_features
from range_seg_ros.evaluation.boundary_scores import BoundaryScore, score_boundaries
from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.outline_scores import outline_marked
from range_seg_ros.evaluation.rendering import SENSORS, render, tabletop
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.evaluation.tally import NOTHING
from range_seg_ros.kernels.flags import marked_places
from range_seg_ros.sensing.observation import read_depth
from range_seg_ros.surfaces.view import View, Viewer

SEEDS = range(2000, 2008)  # no constant was chosen on these scenes
BLUR, BLUR_TOLERANCE = 3.0, 3  # pixels
SHARP_CUTS, TALLEST_CUTS = (1.0, 1.2, 1.4, 1.7), (1.0, 1.2, 1.4, 1.7, 2.0, 3.0)  # units
CONFIG = Config()

Decision = Callable[[Features], NDArray[np.bool_]]


class Frame(NamedTuple):
    sample: Sample
    view: View
    features: Features

    def mask(self, decide: Decision) -> NDArray[np.uint8]:
        working, given = self.view.working.inverse, self.view.given.inverse
        small = np.zeros(working.shape, np.uint8)
        draw(working, self.features, marked_places(decide(self.features)), small)
        return enlarged_boundaries(small, working, given, self.view.reduction)


def measured(sample: Sample) -> Frame:
    view = Viewer().look_at(read_depth(sample.depth, sample.camera, CONFIG))
    noise, scales = view.cell_map.noise, scales_of(view.working, CONFIG)
    return Frame(sample, view, measure_features(view.working.inverse, noise, scales))


def clustering(features: Features) -> NDArray[np.bool_]:
    return is_boundary(features, clustering_of(CONFIG))


def fixed_cut(sharp: float, tallest: float) -> Decision:
    def decide(found: Features) -> NDArray[np.bool_]:
        is_cut = (found.sharp > sharp) | (found.tallest > tallest)
        return is_cut & (found.tallest > guard(found.tallest))

    return decide


def f_score(frames: Iterable[Frame], decide: Decision) -> float:
    scores = (
        score_boundaries(frame.sample.boundary, frame.mask(decide), frame.sample.boundary_tolerance)
        for frame in frames
    )
    return sum(scores, BoundaryScore()).f


def outlines(frames: Iterable[Frame], decide: Decision) -> float:
    shares = (
        outline_marked(frame.sample.objects, frame.sample.metres, frame.mask(decide))
        for frame in frames
    )
    return sum(shares, NOTHING).value


def blurred(seed: int) -> Sample:
    sample = render(tabletop(seed), "ideal")
    return replace(
        sample,
        depth=gaussian_filter(sample.exact_depth, BLUR),
        camera=replace(sample.camera, depth_scale=None),
        boundary_tolerance=BLUR_TOLERANCE,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path, help="the folder that holds the reference sets")
    data = parser.parse_args().data
    names = ("middlebury", "models", *(f"tabletop_{sensor}" for sensor in SENSORS))
    samples = {f"`{name}`": read_folder(data / name) for name in names}
    samples["Rendered table tops"] = (
        render(tabletop(seed), sensor) for seed, sensor in zip(SEEDS, [*SENSORS] * 2, strict=True)
    )
    samples["Rendered everyday scenes"] = map(everyday, SEEDS)
    samples[f"Table tops blurred by {BLUR:g} pixels"] = map(blurred, SEEDS[:4])
    sets = {title: list(map(measured, group)) for title, group in samples.items()}

    def scores(decide: Decision) -> list[float]:
        return [f_score(frames, decide) for frames in sets.values()]

    cuts = {cut: scores(fixed_cut(*cut)) for cut in product(SHARP_CUTS, TALLEST_CUTS)}
    best, ours = max(cuts, key=lambda cut: np.mean(cuts[cut])), scores(clustering)
    rows = list(zip(sets, ours, cuts[best], strict=True))
    rows.append(("Mean F", np.mean(ours), np.mean(cuts[best])))
    household = list(map(measured, read_folder(data / "household")))
    marked = (outlines(household, decide) for decide in (clustering, fixed_cut(*best)))
    rows.append(("`household`, outline marked", *marked))

    print(f"| Set | Clustering | Sharp gap over {best[0]:g} or tallest over {best[1]:g} |")
    print("|---|---|---|")
    for title, *values in rows:
        print(f"| {title} |", " | ".join(f"{value:.3f}" for value in values), "|")


if __name__ == "__main__":
    main()
