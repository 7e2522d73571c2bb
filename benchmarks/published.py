"""Print the figures of docs/published.md: python benchmarks/published.py DATA_FOLDER."""

import argparse
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from unittest.mock import patch

import numpy as np
import yaml

from range_seg_ros import Config
from range_seg_ros.evaluation.boundary_scores import BoundaryScore, score_boundaries
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.hoover import classify
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.published import boundaries, features, mixtures
from range_seg_ros.published.pixels import depth_of
from range_seg_ros.published.surfaces import published_regions
from range_seg_ros.sensing.rays import pixel_rays

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test" / "published"))
from made_shapes import render_shape  # noqa: E402

SHAPE_SEEDS = range(3000, 3060)  # not those with which the choices were made
Method = Callable[[Sample], np.ndarray]


def preset(name: str) -> Config:
    text = (ROOT / "config" / f"paper_{name}.yaml").read_text("utf-8")
    return Config.from_mapping(yaml.safe_load(text)["/**"]["ros__parameters"])


SURFACES, BOUNDARIES = preset("surfaces"), preset("boundaries")


def inverse(sample: Sample) -> np.ndarray:
    return np.nan_to_num(1 / sample.metres)


def regions(sample: Sample) -> np.ndarray:
    rays = pixel_rays(sample.camera, sample.depth.shape)
    return published_regions(inverse(sample), rays, SURFACES)


def clustered(sample: Sample) -> np.ndarray:
    return boundaries.published_boundaries(inverse(sample), BOUNDARIES)


def thresholded(sample: Sample) -> np.ndarray:
    depth = depth_of(inverse(sample))
    return features.normalised(features.occlusion_features(depth), depth).largest_difference > 0.25


def by_maximum(found: features.Features, _: np.ndarray) -> features.Features:
    return features.Features(*(image / image.max() for image in found))


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*cells: str) -> None:
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def surface_row(title: str, samples: list[Sample]) -> None:
    counts = np.mean([list(map(len, classify(s.surfaces, regions(s)))) for s in samples], axis=0)
    true = np.mean([np.count_nonzero(np.unique(s.surfaces)) for s in samples])
    row(title, f"{counts[0] / true:.1%}", *(f"{count:.1f}" for count in counts))


def boundary_score(method: Method, samples: Iterable[Sample]) -> BoundaryScore:
    scores = (score_boundaries(s.boundary, method(s), s.boundary_tolerance) for s in samples)
    return sum(scores, BoundaryScore())


def milliseconds(method: Method, samples: list[Sample]) -> str:
    times = []
    for sample in samples:
        start = time.process_time()
        method(sample)
        times.append(time.process_time() - start)
    return f"{1000 * np.median(times):.0f} ms"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the reference sets")
    data = parser.parse_args().data
    abw, models, osd = (list(read_folder(data / name)) for name in ("abw", "models", "osd"))
    shapes = [render_shape(seed) for seed in SHAPE_SEEDS]

    header("`abw`", "Share correct", "Correct", "Over", "Under", "Missed", "Noise")
    surface_row("The preset", abw)
    for seed in range(1, 5):
        with patch.object(mixtures, "_SEED", seed):
            surface_row(f"Random start {seed}", abw)
    for share in (0.0625, 0.25, 0.75):
        with patch.object(mixtures, "_LEAST_DEVIATION", share):
            surface_row(f"Least deviation {share * SURFACES.surface_angle:g}°", abw)

    header("Set", "Precision", "Recall", "F", "Worst frame's F")
    kinds = {f"… {one.name}": [s for s in shapes if s.name == one.name] for one in shapes}
    tables = {f"`{path.name}`": list(read_folder(path)) for path in sorted(data.glob("tabletop_*"))}
    for title, samples in {"`models`": models, "Made shapes": shapes, **kinds, **tables}.items():
        score = boundary_score(clustered, samples)
        worst = np.nanmin([boundary_score(clustered, [s]).f for s in samples])
        values = score.precision.value, score.recall.value, score.f, worst
        row(title, *(f"{value:.3f}" for value in values))

    def f_row(title: str, method: Method = clustered) -> None:
        row(title, *(f"{boundary_score(method, samples).f:.3f}" for samples in (models, shapes)))

    header("One choice changed", "F on `models`", "F on made shapes")
    for title, module, name, values in (
        ("Affinity width", boundaries, "_AFFINITY_WIDTH", (0.05, 0.2)),
        ("FAST's threshold", boundaries, "_FAST_THRESHOLD", (1, 20)),
        ("Normalised to 0 at", features, "_SMOOTH", (0, 2, 4)),
        ("Normalised to 1 at", features, "_SHEER", (8, 16)),
    ):
        for value in values:
            with patch.object(module, name, value):
                f_row(f"{title} {value}")
    with patch.object(boundaries, "normalised", by_maximum):
        f_row("Features divided by their maximum")
    f_row("A cut at 0.25 in place of the clustering", thresholded)

    header("Median processor time", "`abw`, 512 x 512", "`models`, 400 x 400", "`osd`, 640 x 480")
    for title, method in (("Surfaces", regions), ("Boundaries", clustered)):
        row(title, *(milliseconds(method, samples) for samples in (abw, models, osd[::4])))


if __name__ == "__main__":
    main()
