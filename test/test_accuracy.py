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
    "abw": {"surfaces_correct": 0.775},
    "tables": {"worst_table": 0.68},
    "osd": {"purity": 0.96, "pieces": 3.18, "object_f": 0.955},
    "models": {"boundary_f": 0.96},
    "sequence": {"surface_ids_kept": 0.83, "surface_ids_kept_if_found_again": 0.97},
    "tabletop_ideal": {
        "flat_correct": 0.9, "curved_correct": 0.86, "boundary_f": 0.985,
        "boundary_thickness": 1.3, "object_f": 0.96,
    },
    "tabletop_structured": {
        "flat_correct": 0.825, "curved_correct": 0.825, "boundary_f": 0.975,
        "boundary_thickness": 1.3, "object_f": 0.93,
    },
    "tabletop_stereo": {
        "flat_correct": 0.68, "curved_correct": 0.58, "boundary_f": 0.975,
        "boundary_thickness": 1.3, "object_f": 0.915,
    },
    "tabletop_tof": {
        "flat_correct": 0.865, "curved_correct": 0.845, "boundary_f": 0.985,
        "boundary_thickness": 1.3, "object_f": 0.955,
    },
    "rendered ideal": {
        "flat_correct": 0.855, "curved_correct": 0.88, "boundary_f": 0.995,
        "object_f": 0.95, "normal_error": 0.02, "radius_error": 0.02,
    },
    "rendered structured": {
        "flat_correct": 0.845, "curved_correct": 0.495, "boundary_f": 0.975,
        "object_f": 0.935, "normal_error": 0.15, "radius_error": 0.05,
        "depth_gain": 2.345,
    },
    "rendered stereo": {
        "flat_correct": 0.755, "curved_correct": 0.825, "boundary_f": 0.985,
        "object_f": 0.925, "normal_error": 0.75, "radius_error": 0.09,
        "depth_gain": 1.575,
    },
    "rendered tof": {
        "flat_correct": 0.85, "curved_correct": 0.715, "boundary_f": 0.985,
        "object_f": 0.945, "normal_error": 0.07, "radius_error": 0.02,
        "depth_gain": 3.835,
    },
    "clutter structured": {"flat_correct": 0.875, "object_f": 0.895},
    "mirrored structured": {"flat_correct": 0.835, "boundary_f": 0.975},
    "cropped tof": {"flat_correct": 0.85, "boundary_f": 0.985},
    "halved structured": {"flat_correct": 0.855, "object_f": 0.87},
    "orbit structured": {"surface_ids_kept": 0.96, "object_ids_kept": 0.975},
    "orbit stereo": {"surface_ids_kept": 0.705, "object_ids_kept": 0.91},
    "orbit tof": {"surface_ids_kept": 0.985, "object_ids_kept": 0.955},
}  # fmt: skip


def frames(name, request):
    kind, _, detail = name.partition(" ")
    if not detail:
        return read_folder(request.getfixturevalue("data") / name)
    if kind == "orbit":
        return orbit(tabletop(0), 15, detail)
    rendered = (render(tabletop(seed, cluttered=kind == "clutter"), detail) for seed in range(6))
    return rendered if kind in ("rendered", "clutter") else map(getattr(variations, kind), rendered)


@pytest.mark.parametrize("name", FLOORS)
def test_scores_keep_to_their_floors(name, request):
    scores = evaluate(frames(name, request))
    slipped = {
        score: (scores[score], floor)
        for score, floor in FLOORS[name].items()
        if (scores[score] > floor if score in LOWER_IS_BETTER else scores[score] < floor)
    }
    assert not slipped


@pytest.mark.parametrize("page", ["accuracy.md", "method-scene.md"])
def test_the_example_runs(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (example,) = re.findall(r"```python\n(.*?)```", (DOCS / page).read_text("utf-8"), re.DOTALL)
    exec(example, {})
    assert capsys.readouterr().out.strip()
