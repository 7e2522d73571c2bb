"""Facets that are carried from frame to frame, beside those of a fresh start."""

import numpy as np
import pytest
from plain_scenes import BOX, CAMERA, X, Y, box_before_wall, noisy, round_thing

from range_seg_ros import Pipeline, pipeline
from range_seg_ros.evaluation import hoover
from range_seg_ros.evaluation.rendering import orbit, render, tabletop


@pytest.fixture
def found(monkeypatch):
    """The facets of every frame that is processed."""
    facets, find = [], pipeline.find_facets
    monkeypatch.setattr(pipeline, "find_facets", lambda *a: facets.append(find(*a)) or facets[-1])
    return facets


def test_every_fourth_frame_of_a_still_scene_starts_afresh(found):
    stream = Pipeline()
    for seed in range(9):
        stream.process(noisy(box_before_wall(sigma=0), seed=seed), CAMERA)
    carried = [np.count_nonzero(facets.regions.table["carried"]) for facets in found]
    assert carried == [0, 2, 2, 2, 0, 2, 2, 2, 0]


@pytest.mark.parametrize("sensor", ["structured", "tof"])
def test_a_moving_camera_finds_as_many_large_faces_as_fresh_starts_do(sensor, found):
    stream, carried, fresh = Pipeline(), 0, 0
    for sample in orbit(tabletop(3), 4, sensor):
        labels = [p.process(sample.depth, sample.camera).labels for p in (stream, Pipeline())]
        large = set(np.flatnonzero(np.bincount(sample.surfaces.ravel()) >= 500))
        carried += len(large & set(hoover.classify(sample.surfaces, labels[0]).correct))
        fresh += len(large & set(hoover.classify(sample.surfaces, labels[1]).correct))
    assert found[-2].regions.table["carried"].any()
    assert carried >= 0.98 * fresh > 0


@pytest.mark.parametrize("height", [0.008, 0.02, 0.5])
@pytest.mark.parametrize("place", [BOX, np.s_[61:102, 83:145]])
def test_a_thing_that_is_put_down_or_taken_away_shows_at_once(place, height, found):
    stream = Pipeline()
    for seed, present in enumerate([False, False, True, True, False]):
        depth = noisy(1 + 0 * X, seed=seed)
        depth[place] -= height * present
        stream.process(depth, CAMERA)
        image = found[-1].image
        assert (image != image[0, 0]).sum() == pytest.approx(X[place].size * present, rel=0.03)


def test_a_sheet_that_folds_slowly_comes_apart_within_five_frames(found):
    stream, late = Pipeline(), 0
    for step in range(30):
        depth = noisy(1 / (1 + 0.005 * step * abs(Y)), seed=step)
        stream.process(depth, CAMERA)
        Pipeline().process(depth, CAMERA)
        streamed, fresh = (facets.image[20, 160] != facets.image[220, 160] for facets in found[-2:])
        late = late + 1 if fresh and not streamed else 0
        assert late < 5
    assert streamed


def test_a_ball_that_creeps_nearer_keeps_its_shape():
    stream = Pipeline()
    for step in range(5):
        scale = 1 - 0.003 * step
        _, ball = stream.process(noisy(round_thing(0.1, 1) * scale, seed=step), CAMERA).surfaces
        assert ball.kind == "sphere"
        assert ball.center[2] == pytest.approx(0.8 * scale, abs=0.003)


def test_an_unrelated_frame_carries_nothing_over(found):
    stream = Pipeline()
    for sample in (render(tabletop(1, distance=0.7)), render(tabletop(2, distance=1.0))):
        stream.process(sample.depth, sample.camera)
    assert not found[1].regions.table["carried"].any()
