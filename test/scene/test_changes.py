import tracemalloc

import numpy as np
import pytest
from plain_scenes import CAMERA, X, Y, noisy

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.everyday.poses import at, turned
from range_seg_ros.evaluation.rendering import orbit, tabletop

BOX = np.s_[100:120, 150:170]
TRUTH = np.zeros(X.shape, bool)
TRUTH[BOX] = True


def room(pose=None):
    """The inside of a corner, which leaves no motion of the camera open."""
    pose = np.eye(4) if pose is None else pose
    rays = np.dstack([X, Y, np.ones_like(X)]) @ pose[:3, :3].T
    walls = np.array([[0.7, -0.3, 1], [-0.7, -0.3, 1], [0, 0.8, 1]])
    return ((1.2 - walls @ pose[:3, 3]) / (rays @ walls.T)).min(axis=2)


EMPTY = room()
FULL = EMPTY - 0.03 * TRUTH


class Stream:
    def __init__(self, period=1 / 30):
        self.pipeline, self.period, self.frames = Pipeline(), period, 0

    def result(self, depth, **context):
        self.frames += 1
        depth = noisy(depth, seed=self.frames) * (depth > 0)
        return self.pipeline.process(depth, CAMERA, stamp=self.frames * self.period, **context)

    def changes(self, depth, frames=1, **context):
        return [self.result(depth, **context) for _ in range(frames)][-1].changes


def overlap(found, truth=TRUTH):
    return (found & truth).sum() / (found | truth).sum()


@pytest.mark.parametrize("period", [1 / 90, 1 / 30, 0.25])
def test_a_box_is_shown_when_it_comes_and_when_it_goes(period):
    stream, second = Stream(period), round(1 / period)
    assert not stream.changes(EMPTY, 3).any()
    come = stream.changes(FULL)
    assert come.dtype == np.uint8 and overlap(come == 1) > 0.9 and come.max() == 1
    assert overlap(stream.changes(FULL, second) == 1) > 0.9
    assert overlap(stream.changes(EMPTY) == 2) > 0.9
    assert overlap(stream.changes(EMPTY, second) == 2) > 0.9


def test_after_five_seconds_a_change_is_the_background():
    stream = Stream(0.5)
    stream.changes(EMPTY, 2)
    assert overlap(stream.changes(FULL, 9) == 1) > 0.9
    assert not stream.changes(FULL, 3).any()
    assert overlap(stream.changes(EMPTY, 9) == 2) > 0.9
    assert not stream.changes(EMPTY, 3).any()


def test_frames_far_apart_are_each_compared_with_the_last():
    stream = Stream(20.0)
    for depth, kind in [(EMPTY, 0), (FULL, 1), (EMPTY, 2), (FULL, 1), (FULL, 0), (EMPTY, 2)]:
        assert stream.changes(depth)[BOX].mean() == pytest.approx(kind, abs=0.2)


def test_what_only_passes_leaves_no_trail():
    stream = Stream()
    stream.changes(EMPTY, 10)
    assert stream.changes(FULL, 9).any()
    assert not stream.changes(EMPTY).any()


def test_wavering_outlines_and_holes_are_no_changes():
    stream, rng = Stream(), np.random.default_rng(0)
    for _ in range(20):
        depth = EMPTY.copy()
        depth[60 : 140 + rng.integers(3), 80 + rng.integers(3) : 200] = 0.7
        depth[np.kron(rng.random((30, 40)) < 0.05, np.ones((8, 8))) > 0] = 0
        assert not stream.changes(depth).any()


def test_a_patch_that_keeps_flickering_is_learnt():
    stream = Stream(0.27)
    marked = [stream.changes(depth).any() for depth in [EMPTY, FULL] * 8]
    assert marked[1] and not any(marked[8:])


def test_what_a_mask_covers_is_hidden_and_its_clock_stops():
    stream, arm = Stream(1.0), np.zeros(X.shape, bool)
    arm[80:, 100:220] = True
    stream.changes(FULL, 2)
    assert not stream.changes(np.where(arm, 0.6, EMPTY), 8, mask=arm).any()
    assert overlap(stream.changes(EMPTY) == 2) > 0.9


def test_enlarged_depth_gives_changes_on_the_callers_pixels():
    pipeline, camera = Pipeline(), Camera(600, 600, 319.5, 239.5)
    for seed, depth in enumerate([EMPTY, EMPTY, FULL]):
        result = pipeline.process(noisy(depth, seed=seed).repeat(2, 0).repeat(2, 1), camera)
    assert overlap(result.changes == 1, TRUTH.repeat(2, 0).repeat(2, 1)) > 0.9


@pytest.mark.parametrize("with_pose", [False, True])
@pytest.mark.parametrize(
    "step", [at(x=0.0004), at(z=0.0004), turned(y=0.0004), turned(x=0.02), at(x=0.02, z=0.02)]
)
def test_a_moving_camera_shows_no_changes(step, with_pose):
    stream, pose = Stream(), np.eye(4)
    stream.changes(EMPTY, 3, pose=pose if with_pose else None)
    for _ in range(60 if abs(step - np.eye(4)).max() < 0.001 else 5):
        pose = pose @ step
        assert (stream.changes(room(pose), pose=pose if with_pose else None) > 0).mean() < 0.001


def test_a_camera_that_circles_a_table_shows_no_changes():
    pipeline = Pipeline()
    for sample in orbit(tabletop(1), 5, sensor="structured"):
        assert (pipeline.process(sample.depth, sample.camera).changes > 0).mean() < 0.001


def test_the_background_starts_again_where_the_camera_stops():
    stream, there = Stream(), room(at(x=0.2, z=0.3))
    stream.changes(EMPTY, 3)
    assert not stream.changes(there).any()
    assert overlap(stream.changes(there - 0.03 * TRUTH) == 1) > 0.9


def test_a_large_thing_that_moves_is_not_taken_for_the_camera():
    stream, thing = Stream(), (abs(X) < 0.42) & (abs(Y) < 0.33)
    stream.changes(EMPTY, 3)
    for step in range(12):
        depth = np.where(thing, 0.5 * room(at(z=0.012 * step)), EMPTY)
        assert overlap(stream.changes(depth) == 1, thing) > 0.95


def test_results_do_not_depend_on_when_they_are_read():
    frames = [EMPTY] * 3 + [FULL] * 6 + [EMPTY] * 2
    eager, lazy = Stream(0.2), Stream(0.2)
    at_once = [eager.changes(depth) for depth in frames]
    kept = [lazy.result(depth) for depth in frames]
    assert {int(changes.max()) for changes in at_once} == {0, 1, 2}
    for result, changes in reversed(list(zip(kept, at_once, strict=True))):
        assert np.array_equal(result.changes, changes)


def test_memory_stays_flat():
    stream, sizes = Stream(0.3), []
    stream.changes(FULL, 2)
    tracemalloc.start()
    for _ in range(3):
        for depth in [EMPTY, FULL] * 20:
            stream.changes(depth)
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[2] < sizes[0] + 500_000
