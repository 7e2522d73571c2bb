"""Scores may not slip. Raise a floor whenever its score improves; docs/accuracy.md has them all."""

import re
from pathlib import Path

import pytest

from range_seg_ros.evaluation import variations
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.rendering import orbit, render, tabletop
from range_seg_ros.evaluation.scorecard import evaluate

DOCS = Path(__file__).parents[1] / "docs"
LOWER_IS_BETTER = {"pieces", "boundary_thickness", "normal_error", "radius_error"}

# The worst that each score may be. A name of one word is a reference set, which may be absent.
FLOORS = {
    "household": {
        "whole": 0.85, "real": 0.85, "purity": 0.94, "pieces": 3, "outline_marked": 0.98,
        "sound_boxes": 0.99,
    },
    "hots": {"whole": 0.62, "real": 0.89},
    "bins": {"on_contents": 0.95, "contents_covered": 0.955, "sound_boxes": 0.99},
    "abw": {"surfaces_correct": 0.915},
    "tables": {"worst_table": 0.99},
    "osd": {"purity": 0.99, "pieces": 2.5, "object_f": 0.98, "whole": 0.99, "real": 0.93},
    "middlebury": {"boundary_f": 0.7},
    "models": {"boundary_f": 0.96},
    "sequence": {"surface_ids_kept": 0.965, "object_ids_kept": 0.95},
    "sequence_desk": {"surface_ids_kept_strictly": 0.95, "object_ids_kept_strictly": 0.95},
    "ycbv_0000": {"steady_boxes": 0.95},
    "ycbv_0049": {"steady_boxes": 0.9},
    "tabletop_ideal": {
        "flat_correct": 0.97, "curved_correct": 0.94, "boundary_f": 0.985,
        "boundary_thickness": 1.3, "object_f": 0.98,
    },
    "tabletop_structured": {
        "flat_correct": 0.925, "curved_correct": 0.94, "boundary_f": 0.975,
        "boundary_thickness": 1.3, "object_f": 0.965,
    },
    "tabletop_stereo": {
        "flat_correct": 0.895, "curved_correct": 0.94, "boundary_f": 0.975,
        "boundary_thickness": 1.3, "object_f": 0.945,
    },
    "tabletop_tof": {
        "flat_correct": 0.94, "curved_correct": 0.94, "boundary_f": 0.985,
        "boundary_thickness": 1.3, "object_f": 0.945,
    },
    "rendered ideal": {
        "flat_correct": 0.95, "curved_correct": 0.88, "boundary_f": 0.995,
        "object_f": 0.975, "normal_error": 0.04, "radius_error": 0.01,
    },
    "rendered structured": {
        "flat_correct": 0.955, "curved_correct": 0.94, "boundary_f": 0.975,
        "object_f": 0.97, "normal_error": 0.12, "radius_error": 0.03,
        "depth_gain": 3.36,
    },
    "rendered stereo": {
        "flat_correct": 0.92, "curved_correct": 0.88, "boundary_f": 0.985,
        "object_f": 0.96, "normal_error": 0.67, "radius_error": 0.03,
        "depth_gain": 1.805,
    },
    "rendered tof": {
        "flat_correct": 0.92, "curved_correct": 0.825, "boundary_f": 0.985,
        "object_f": 0.96, "normal_error": 0.09, "radius_error": 0.02,
        "depth_gain": 4.56,
    },
    "clutter structured": {"flat_correct": 0.935, "object_f": 0.925},
    "mirrored structured": {"flat_correct": 0.955, "boundary_f": 0.975},
    "cropped tof": {"flat_correct": 0.93, "boundary_f": 0.985},
    "halved structured": {"flat_correct": 0.965, "object_f": 0.96},
    "orbit structured": {"surface_ids_kept": 0.99, "object_ids_kept": 0.99},
    "orbit stereo": {"surface_ids_kept": 0.985, "object_ids_kept": 0.99},
    "orbit tof": {"surface_ids_kept": 0.99, "object_ids_kept": 0.99},
}  # fmt: skip
WITH_COLOR = {
    "household": {"whole": 0.9, "real": 0.88},
    "hots": {"whole": 0.78, "real": 0.84},
    "bins": {"on_contents": 0.945, "contents_covered": 0.95},
    "osd": {"whole": 0.99, "real": 0.93},
    "pallet": {"whole": 10 / 12},
}


def frames(name, request):
    kind, _, detail = name.partition(" ")
    if not detail:
        return read_folder(request.getfixturevalue("data") / name)
    if kind == "orbit":
        return orbit(tabletop(0), 15, detail)
    rendered = (render(tabletop(seed, cluttered=kind == "clutter"), detail) for seed in range(6))
    return rendered if kind in ("rendered", "clutter") else map(getattr(variations, kind), rendered)


@pytest.mark.parametrize(
    ("name", "color"), [*((name, False) for name in FLOORS), *((name, True) for name in WITH_COLOR)]
)
def test_scores_keep_to_their_floors(name, color, request):
    scores = evaluate(frames(name, request), color=color)
    slipped = {
        score: (scores[score], floor)
        for score, floor in (WITH_COLOR if color else FLOORS)[name].items()
        if (scores[score] > floor if score in LOWER_IS_BETTER else scores[score] < floor)
    }
    assert not slipped


@pytest.mark.parametrize("page", ["method-objects.md"])
def test_the_example_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.strip()
