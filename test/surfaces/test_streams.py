"""Facets that are carried from frame to frame, beside those of a fresh start."""

import numpy as np
import pytest
from plain_scenes import BOX, CAMERA, X, Y, box_before_wall, noisy, round_thing

from range_seg_ros import Pipeline, pipeline
from range_seg_ros.evaluation import hoover
from range_seg_ros.evaluation.rendering import orbit, render, tabletop


@pytest.fixture
def found(monkeypatch):
    """The facets of every key frame."""
    facets, find = [], pipeline.find_facets
    monkeypatch.setattr(pipeline, "find_facets", lambda *a: facets.append(find(*a)) or facets[-1])
    return facets


def test_a_still_scene_is_followed_and_every_fifth_frame_starts_afresh(found):
    stream, keys = Pipeline(), []
    for seed in range(11):
        stream.process(noisy(box_before_wall(sigma=0), seed=seed), CAMERA)
        keys.append(len(found))
    assert keys == [1] * 5 + [2] * 5 + [3]
    assert not any(facets.regions.table["carried"].any() for facets in found)


@pytest.mark.parametrize("sensor", ["structured", "stereo", "tof"])
def test_a_moving_camera_finds_as_many_large_faces_as_fresh_starts_do(sensor, found):
    stream, followed, fresh, keys = Pipeline(), 0, 0, 0
    for sample in orbit(tabletop(3), 5, sensor):
        before, ours = len(found), stream.process(sample.depth, sample.camera).labels
        keys += len(found) - before
        anew = Pipeline().process(sample.depth, sample.camera).labels
        large = set(np.flatnonzero(np.bincount(sample.surfaces.ravel()) >= 500))
        followed += len(large & set(hoover.classify(sample.surfaces, ours).correct))
        fresh += len(large & set(hoover.classify(sample.surfaces, anew).correct))
    assert keys < 5
    assert followed >= 0.98 * fresh > 0


@pytest.mark.parametrize("height", [0.02, 0.5])
@pytest.mark.parametrize("place", [BOX, np.s_[61:102, 83:145]])
def test_a_thing_that_is_put_down_or_taken_away_shows_at_once(place, height, found):
    stream = Pipeline()
    for seed, present in enumerate([False, False, True, True, False]):
        depth = noisy(1 + 0 * X, seed=seed)
        depth[place] -= height * present
        stream.process(depth, CAMERA)
        image = found[-1].image
        assert (image != image[0, 0]).sum() == pytest.approx(X[place].size * present, rel=0.03)


@pytest.mark.parametrize("place", [BOX, np.s_[61:102, 83:145]])
def test_a_thing_of_four_times_the_noise_shows_at_once_and_goes_within_five_frames(place, found):
    stream, sizes = Pipeline(), []
    for seed, present in enumerate([False] * 2 + [True] * 4 + [False] * 5):
        depth = noisy(1 + 0 * X, seed=seed)
        depth[place] -= 0.008 * present
        stream.process(depth, CAMERA)
        sizes.append((found[-1].image != found[-1].image[0, 0]).mean())
    assert sizes[2] == pytest.approx(X[place].size / X.size, rel=0.03)
    assert sizes[1] == sizes[-1] == 0


def test_a_sheet_that_folds_slowly_comes_apart_within_five_frames(found):
    frames = [noisy(1 / (1 + 0.005 * step * abs(Y)), seed=step) for step in range(30)]

    def is_apart(finder, depth):
        finder.process(depth, CAMERA)
        return found[-1].image[20, 160] != found[-1].image[220, 160]

    stream, late = Pipeline(), 0
    for depth, fresh in zip(frames, [is_apart(Pipeline(), depth) for depth in frames], strict=True):
        streamed = is_apart(stream, depth)
        late = late + 1 if fresh and not streamed else 0
        assert late <= 5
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
