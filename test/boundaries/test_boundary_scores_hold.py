"""The boundary scores that have been reached must not slip."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest

from range_seg_ros import Pipeline
from range_seg_ros.cli.settings import read_settings
from range_seg_ros.config import Config
from range_seg_ros.evaluation.boundary_scores import BoundaryScore, score_boundaries
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.outline_scores import outline_marked
from range_seg_ros.evaluation.rendering import SENSORS, render, tabletop
from range_seg_ros.evaluation.tally import NOTHING
from range_seg_ros.evaluation.variations import cropped, mirrored, upside_down

PAPER_PRESET = Path(__file__).parents[2] / "config" / "paper_boundaries.yaml"
DEFAULTS = Config()
REACHED = {
    "tabletop_ideal": 0.99,
    "tabletop_stereo": 0.98,
    "tabletop_structured": 0.98,
    "tabletop_tof": 0.986,
    "models": 0.963,
}


@cache
def frames(folder):
    return list(read_folder(folder))


def mask(sample, config=DEFAULTS):
    return Pipeline(config).process(sample.depth, sample.camera).boundaries


def score(samples, config=DEFAULTS):
    each = (score_boundaries(s.boundary, mask(s, config), s.boundary_tolerance) for s in samples)
    return sum(each, BoundaryScore())


@pytest.mark.parametrize("vary", [lambda sample: sample, mirrored, upside_down, cropped])
@pytest.mark.parametrize("name", REACHED)
def test_reference_sets(data, name, vary):
    reached = score(map(vary, frames(data / name)))
    # Cropping cuts off the easy edges of the table, and the far side of some shadows.
    assert reached.f >= REACHED[name] - (0.005 if vary is cropped else 0)
    assert reached.thickness.value <= 1.2


@pytest.mark.parametrize("size", [(640, 480), (320, 240)])
@pytest.mark.parametrize("sensor", SENSORS)
def test_rendered_scenes(sensor, size):
    reached = score(
        render(tabletop(s, cluttered=s % 2 == 1), sensor, size) for s in range(200, 212)
    )
    assert reached.f >= 0.98
    assert reached.thickness.value <= 1.2


def test_real_tables_stay_clean(data):
    for sample in frames(data / "tables"):
        assert np.mean(mask(sample)[sample.support > 0] > 0) < 0.002, sample.name


def test_the_papers_preset(data):
    paper, _ = read_settings(PAPER_PRESET, [])
    assert (paper.boundary_landmarks, paper.boundary_eigenvectors) == (100, 5)
    assert 0.9 < score(frames(data / "models"), paper).f < REACHED["models"]


def test_the_outlines_of_household_things_are_marked(data):
    each = (outline_marked(s.objects, s.metres, mask(s)) for s in frames(data / "household"))
    assert sum(each, NOTHING).value >= 0.98


def test_real_stereo_pairs(data):
    assert score(frames(data / "middlebury")).f >= 0.7
