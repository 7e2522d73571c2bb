"""Steady ids."""

import numpy as np
import pytest

from range_seg_ros import Camera, Config, Pipeline
from range_seg_ros.evaluation.hoover import classify
from range_seg_ros.evaluation.id_scores import flow, score_ids
from range_seg_ros.evaluation.rendering import orbit, render, tabletop
from range_seg_ros.kernels.painting import LAST_ID

CAMERA = Camera(300, 300, 159.5, 119.5)
SPOT = (100, 140)


def wall_with(depth=None, left=110, slope=0.0):
    """A wall at 2 m, and maybe a board that covers SPOT unless it is moved."""
    image = np.full((240, 320), 2.0)
    if depth:
        image[70:130, left : left + 60] = 1 / (1 / depth + slope * np.arange(-30, 30) / 300)
    return image + np.random.default_rng(0).normal(0, 0.001, image.shape)


def ids_at_spot(*frames):
    pipeline = Pipeline()
    return [int(pipeline.process(frame, CAMERA).labels[SPOT]) for frame in frames]


def test_a_moving_board_keeps_its_ids_while_the_order_of_sizes_changes():
    pipeline, seen = Pipeline(), set()
    for step in range(12):
        depth = wall_with(1.2 - 0.01 * step, left=20 + 15 * step)
        depth[150:230, 10 : 20 + 8 * step] = 1.0
        result = pipeline.process(depth, CAMERA)
        seen.add((result.labels[100, 50 + 15 * step], result.objects[100, 50 + 15 * step]))
        assert set(result.surfaces.table["label"]) == set(np.unique(result.labels)) - {0}
    assert len(seen) == 1
    assert all(seen.pop())


@pytest.mark.parametrize("cover", [np.zeros((240, 320)), np.full((240, 320), 0.3), wall_with(0.6)])
def test_an_id_survives_a_short_occlusion(cover):
    first, *covered, last = ids_at_spot(wall_with(1.2), *[cover] * 20, wall_with(1.2))
    assert first == last
    assert first not in covered


@pytest.mark.parametrize(
    ("memory", "absence", "kept"), [(10, 9.5, True), (10, 11, False), (1, 2, False)]
)
def test_an_id_is_kept_for_a_time_in_seconds(memory, absence, kept):
    pipeline = Pipeline(Config(id_memory=memory))
    frames = {100: wall_with(1.2), 100.1: wall_with(), 100 + absence: wall_with(1.2)}
    first, _, last = (pipeline.process(frames[t], CAMERA, stamp=t) for t in frames)
    assert (first.labels[SPOT] == last.labels[SPOT]) == kept


@pytest.mark.parametrize("other", [wall_with(1.26), wall_with(0.8), wall_with(1.2, slope=0.8)])
def test_an_id_does_not_pass_to_what_takes_its_place(other):
    first, second = ids_at_spot(wall_with(1.2), other)
    assert first != second != 0


def test_an_id_does_not_pass_to_a_twin_elsewhere():
    pipeline = Pipeline()
    first = pipeline.process(wall_with(1.2), CAMERA).labels[SPOT]
    assert first not in pipeline.process(wall_with(1.2, left=230), CAMERA).labels


def test_things_hidden_while_the_camera_moves_come_back_under_their_ids():
    samples = list(orbit(tabletop(2, ["box", "frustum", "can", "wedge"]), 13))
    pipeline, results = Pipeline(), []
    for number, sample in enumerate(samples):
        depth = sample.depth.copy()
        if 0 < number < 12:
            rows, columns = np.nonzero(sample.objects == 1)
            depth[rows.min() - 5 : rows.max() + 5, columns.min() - 5 : columns.max() + 5] = 0
        results.append(pipeline.process(depth, sample.camera))
    moved = flow(samples[0], samples[-1])
    for output in ("labels", "objects"):
        first, last = (getattr(results[i], output) * (samples[i].objects == 1) for i in (0, -1))
        assert score_ids(first, last, moved).kept.value == 1


def test_after_a_cut_the_result_is_as_good_as_a_fresh_one():
    pipeline, after_cut, fresh = Pipeline(), 0, 0
    for seed in range(20):
        sample = render(tabletop(seed))
        found = [p.process(sample.depth, sample.camera).labels for p in (pipeline, Pipeline())]
        after_cut += len(classify(sample.surfaces, found[0]).correct)
        fresh += len(classify(sample.surfaces, found[1]).correct)
    assert after_cut >= 0.97 * fresh > 0


def test_objects_do_not_depend_on_what_was_read_or_when():
    samples = list(orbit(tabletop(5), 8, size=(320, 240)))
    eager, idle = Pipeline(), Pipeline()
    read_at_once = [eager.process(s.depth, s.camera).objects for s in samples]
    results = [idle.process(s.depth, s.camera) for s in samples]
    assert read_at_once[-1].any()
    for number in (7, 2, 4):
        assert np.array_equal(results[number].objects, read_at_once[number])


def test_reset_starts_the_ids_again_and_a_new_size_is_no_error():
    pipeline = Pipeline()
    first = pipeline.process(wall_with(1.2), CAMERA).labels
    assert pipeline.process(wall_with(0.7)[:200, :150], CAMERA).labels.any()
    pipeline.reset()
    assert np.array_equal(pipeline.process(wall_with(1.2), CAMERA).labels, first)


def test_ids_never_run_out_or_clash():
    """One surface stays, while thousands come and go in every frame."""
    v, u = np.indices((840, 1200))
    tiles = (u % 12 < 8) & (v % 12 < 8) & (v >= 120)
    pipeline, given, steady = Pipeline(), set(), set()
    for frame in range(14):
        depth = tiles * (2 + 0.2 * ((u // 12 + v // 12) % 2)) * 1.25 ** (frame % 5)
        depth[:100] = 1
        result = pipeline.process(depth, Camera(1000, 1000, 600, 420))
        labels = result.surfaces.table["label"].tolist()
        assert len(set(labels) - {0}) == len(labels) == 6001
        given |= set(labels)
        steady.add(result.labels[0, 0])
    assert len(given) == LAST_ID
    assert len(steady) == 1
