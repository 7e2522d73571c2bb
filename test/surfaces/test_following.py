"""Frames that follow a key frame, beside the truth and beside fresh starts."""

import pickle
from dataclasses import replace

import numpy as np
import pytest
from block_scenes import block, from_above, in_world, matched, table_with
from numba import njit
from plain_scenes import CAMERA, X, Y, box_before_wall, noisy
from scipy.spatial.transform import Rotation

from range_seg_ros import Camera, Config, Pipeline, pipeline
from range_seg_ros.evaluation.rendering import render
from range_seg_ros.surfaces.moving import add_moved_sums, moved_quadric
from range_seg_ros.surfaces.quadric import Quadric
from range_seg_ros.surfaces.regions import REGION


@pytest.fixture
def keys(monkeypatch):
    """Grows by one for each key frame."""
    surveys, survey = [], pipeline.survey_frame
    monkeypatch.setattr(pipeline, "survey_frame", lambda *a: surveys.append(0) or survey(*a))
    return surveys


def some_motion(random):
    motion = np.eye(4)
    motion[:3, :3] = Rotation.from_rotvec(random.normal(0, 0.1, 3)).as_matrix()
    motion[:3, 3] = random.normal(0, 0.1, 3)
    return motion


@njit
def move_sums(table, motion):
    add_moved_sums(table[1], table[0], motion)


@njit
def move_quadric(quadric, back):
    return moved_quadric(quadric, back)


@pytest.mark.parametrize("seed", range(5))
def test_moved_sums_give_the_moved_plane(seed):
    random, table = np.random.default_rng(seed), np.zeros(2, REGION)
    motion, plane = some_motion(random), random.normal((0, 0, 1), 0.2)
    x, y = random.uniform(-0.1, 0.3, (2, 50))
    values = {"x": x, "y": y, "w": plane @ [x, y, np.ones(50)], "n": np.ones(50)}
    for name in table["sums"]["moments"].dtype.names:
        table["sums"]["moments"][name][0] = np.prod([values[each] for each in name], 0).sum()
    move_sums(table, motion)
    m = table["sums"]["moments"][1]
    rows = [
        m[["xx", "xy", "x"]].tolist(),
        m[["xy", "yy", "y"]].tolist(),
        m[["x", "y", "n"]].tolist(),
    ]
    turned = motion[:3, :3] @ plane
    fitted = np.linalg.solve(rows, m[["xw", "yw", "w"]].tolist())
    assert fitted == pytest.approx(turned / (1 + turned @ motion[:3, 3]))


@pytest.mark.parametrize("seed", range(5))
def test_a_moved_quadric_has_the_old_value_at_each_moved_point(seed):
    random = np.random.default_rng(seed)
    back, quadric, point = some_motion(random), Quadric(*random.normal(size=10)), random.random(3)

    def value(q, x, y, z):
        return np.dot(q, [x * x, y * y, z * z, x * y, x * z, y * z, x, y, z, 1])

    before = back[:3, :3] @ point + back[:3, 3]
    assert value(move_quadric(quadric, back), *point) == pytest.approx(value(quadric, *before))


@pytest.mark.parametrize("with_pose", [False, True])
def test_planes_and_boxes_stay_in_the_world_while_the_camera_turns(with_pose, keys):
    scene = table_with(block(1, 0.1, 0.07, 0.1, x=-0.1, turn=0.3), block(2, 0.1, 0.1, 0.06, x=0.1))
    stream, centers = Pipeline(), []
    for number in range(5):
        sample, pose = render(replace(scene, seed=number), angle=number), scene.pose(number)
        result = stream.process(sample.depth, sample.camera, pose=pose if with_pose else None)
        thing, table = matched(sample, result, 0.9)[1], result.surfaces[0]
        centers.append(pose[:3, :3] @ thing.center + pose[:3, 3])
        assert table.role == "support"
        assert thing.age == pytest.approx(number / 30)
        assert thing.pixels == (result.objects == thing.label).sum()
        assert result.up == pytest.approx(pose[2, :3], abs=0.01)
    assert len(keys) == 1
    assert np.ptp(centers, axis=0).max() < 0.003


def test_a_thing_that_creeps_is_not_left_behind():
    stream = Pipeline()
    for number in range(16):
        x = 0.001 * number  # 3 cm a second
        scene = replace(table_with(block(1, 0.1, 0.07, 0.06, x=x, turn=0.3)), seed=number)
        sample = render(scene, size=(480, 360))
        thing = matched(sample, stream.process(sample.depth, sample.camera), 0.9)[1]
        assert in_world(scene, thing)[0][0] == pytest.approx(x, abs=0.012)


def test_a_flat_thing_that_colour_found_moves_with_the_camera(keys):
    camera, stream = Camera(570, 570, 319.5, 239.5), Pipeline()
    for number in range(5):
        pose, x = np.diag([1.0, -1, -1, 1]), -0.003 * number
        pose[:3, 3] = -x, 0, 1
        tops = [(x - 0.2, 0, 0.13, 0.016, 0.004), (x, -0.2, 0.1, 0.1, 0.1)]
        depth, truth = from_above(camera, 1.0, tops, 0.003)
        color = np.array([(200, 170, 140), (20, 40, 160), (30, 150, 40)], np.uint8)[truth]
        color = (color + np.random.default_rng(number).normal(0, 3, color.shape)).astype(np.uint8)
        objects = stream.process(depth, camera, color=color, pose=pose).objects
        flat = objects == np.bincount(objects[truth == 1]).argmax()
        assert (flat & (truth == 1)).sum() > 0.9 * (flat | (truth == 1)).sum()
    assert len(keys) == 1


def test_new_settings_hold_from_the_next_frame():
    stream = Pipeline()
    for seed in range(2):
        assert len(stream.process(noisy(box_before_wall(sigma=0), seed=seed), CAMERA).surfaces) == 2
    stream.config = Config(min_surface_pixels=20_000)
    assert len(stream.process(box_before_wall(), CAMERA).surfaces) == 1


def test_a_result_whose_objects_were_never_read_can_be_pickled():
    sample = render(table_with(block(1, 0.1, 0.07, 0.1)), size=(320, 240))
    result = Pipeline().process(sample.depth, sample.camera)
    assert pickle.loads(pickle.dumps(result)).objects.tolist() == result.objects.tolist()
    assert result.objects.any()


@pytest.mark.parametrize(("neck", "facets"), [(0, 3), (8, 3), (40, 2)])
def test_two_wide_parts_of_a_plane_are_facets_of_their_own_unless_well_joined(
    neck, facets, monkeypatch
):
    found, find = [], pipeline.find_facets
    monkeypatch.setattr(pipeline, "find_facets", lambda *a: found.append(find(*a)) or found[-1])
    across, down = abs(300 * X), abs(300 * Y)
    board = (across < 100) & (down < np.where(across < 20, neck / 2, 48))
    result = Pipeline().process(noisy(np.where(board, 1.0, 1.5)), CAMERA)
    assert len(np.unique(found[0].image[found[0].image > 0])) == facets
    assert np.array_equal(result.labels == result.surfaces[0].label, ~board)
