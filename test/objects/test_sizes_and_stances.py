"""What counts as a thing, which way is up, and what each thing stands on."""

import numpy as np
import pytest
from block_scenes import block, floor_with, from_above, in_world, look, table_with

from range_seg_ros import Camera, Config, Pipeline
from range_seg_ros.evaluation.everyday import everyday
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.object_scores import found_whole, match_objects
from range_seg_ros.evaluation.rendering import render, tabletop


def assert_found_exactly(depth, truth, camera):
    result = Pipeline().process(depth, camera)
    matches = match_objects(truth, result.objects, depth > 0)
    assert len(found_whole(matches)) == truth.max() == len(result.object_list)
    return result


def real_frame(folder, name):
    sample = next(sample for sample in read_folder(folder) if sample.name == name)
    return sample, Pipeline().process(sample.depth, sample.camera)


@pytest.mark.parametrize("turn", [0, 0.3, 0.8, 1.57])
@pytest.mark.parametrize("elevation", [45, 90])
def test_a_large_carton_is_one_object_of_its_size(turn, elevation):
    scene = floor_with(block(1, 0.6, 0.4, 0.4, turn=turn), distance=2.0, elevation=elevation)
    _, result, found = look(scene, "tof")
    assert len(result.object_list) == 1
    assert found[1].size == pytest.approx([0.6, 0.4, 0.4], abs=0.02)


def test_a_carton_that_nearly_fills_the_view_is_an_object_unless_the_limit_is_lower():
    scene = floor_with(block(1, 1.0, 0.7, 0.5, turn=0.1), distance=1.6, elevation=88)
    sample, _, found = look(scene, "tof")
    assert found[1].size[0] == pytest.approx(1.0, abs=0.03)
    assert (
        not Pipeline(Config(max_object_size=0.8)).process(sample.depth, sample.camera).objects.any()
    )


def test_small_parts_far_from_a_long_lens_are_objects():
    camera = Camera(2400, 2400, 319.5, 239.5)
    cubes = [(x, -0.07, 0.03, 0.03, 0.03) for x in (-0.12, 0, 0.12)]
    depth, truth = from_above(camera, 1.5, [*cubes, (0, 0.05, 0.08, 0.06, 0.01)], 0.0002)
    assert_found_exactly(depth, truth, camera)
    assert len(Pipeline(Config(min_object_size=0.05)).process(depth, camera).object_list) == 1


def test_a_15_mm_part_is_an_object():
    camera = Camera(600, 600, 319.5, 239.5)
    assert_found_exactly(*from_above(camera, 0.3, [(0, 0, 0.015, 0.015, 0.015)], 0.0002), camera)


@pytest.mark.parametrize("gap", [0.01, 0.02, 0.03])
def test_level_boxes_over_a_floor_without_depth_stay_apart(gap):
    camera = Camera(600, 600, 319.5, 239.5)
    places = [(x * (0.2 + gap), y * (0.15 + gap)) for x in (-1, 0, 1) for y in (-0.5, 0.5)]
    depth, truth = from_above(camera, 1.4, [(*xy, 0.2, 0.15, 0.2) for xy in places], 0.001)
    assert_found_exactly(depth * (truth > 0), truth, camera)


@pytest.mark.parametrize("elevation", [25, 45])
@pytest.mark.parametrize("count", [3, 4])
def test_each_thing_of_a_tower_has_its_own_box_and_rests_on_the_one_below(count, elevation):
    sides = [(0.22, 0.16), (0.16, 0.11), (0.11, 0.07), (0.06, 0.04)][:count]
    tower = (block(i + 1, *xy, 0.05, z=0.05 * i, turn=0.4 + 0.2 * i) for i, xy in enumerate(sides))
    scene = table_with(*tower, elevation=elevation)
    _, _, found = look(scene)
    for level, thing in found.items():
        assert thing.size[2] == pytest.approx(0.05, abs=0.01)
        assert in_world(scene, thing)[0][2] == pytest.approx(0.05 * level - 0.025, abs=0.008)
        assert thing.rests_on == ((found[level - 1].label,) if level > 1 else ())
        assert thing.covered_by == ((found[level + 1].label,) if level < count else ())


@pytest.mark.parametrize("seed", range(4))
def test_up_and_roles_follow_from_the_scene_or_from_a_pose(seed):
    scene = tabletop(seed)
    sample, pose = render(scene), scene.pose()
    result = Pipeline().process(sample.depth, sample.camera)
    assert result.up @ pose[2, :3] > np.cos(np.radians(1))
    assert Pipeline().process(sample.depth, sample.camera, pose=pose).up == pytest.approx(
        pose[2, :3]
    )
    on_objects = {label for thing in result.object_list for label in thing.surfaces}
    assert {s.label for s in result.surfaces if s.role == "object"} == on_objects != set()
    for surface in result.surfaces:
        if surface.area > 0.3:
            assert surface.role == ("support" if surface.normal @ result.up > 0.5 else "wall")


def test_only_objects_in_the_workspace_are_reported():
    scene = table_with(block(1, 0.1, 0.08, 0.1, x=-0.15), block(2, 0.1, 0.08, 0.1, x=0.15))
    sample = render(scene)
    right = Config(workspace=(0, 1, -1, 1, -0.02, 0.5))
    result = Pipeline(right).process(sample.depth, sample.camera, pose=scene.pose())
    assert len(result.object_list) == 1
    assert np.bincount(sample.objects[result.objects > 0]).argmax() == 2
    assert not Pipeline(right).process(sample.depth, sample.camera).object_list  # z is depth then


def test_a_thing_that_runs_out_of_the_image_is_cut():
    _, _, found = look(table_with(block(1, 0.1, 0.08, 0.1), block(2, 0.14, 0.08, 0.1, x=0.42)))
    assert (found[1].cut, found[2].cut) == (False, True)


def test_masked_pixels_are_ignored():
    sample = render(table_with(block(1, 0.1, 0.08, 0.1, x=-0.15), block(2, 0.1, 0.08, 0.1, x=0.15)))
    result = Pipeline().process(sample.depth, sample.camera, mask=sample.objects == 2)
    assert len(result.object_list) == 1
    assert not result.labels[sample.objects == 2].any()


def test_high_scores_are_mostly_right_and_low_ones_mostly_not():
    verdicts = []
    for seed in range(5000, 5024):
        sample = everyday(seed, "table" if seed % 2 else "clutter")
        result = Pipeline().process(sample.depth, sample.camera)
        whole = found_whole(match_objects(sample.objects, result.objects, sample.measured)).values()
        verdicts += [(t.score, t.label in whole) for t in result.object_list if t.pixels > 300]
    scores, is_real = np.array(verdicts).T
    for chosen in (scores > 0.8, scores <= 0.8):
        allowed = 0.08 if chosen[scores.argmax()] else 0.18  # there are few low scores
        assert is_real[chosen].mean() == pytest.approx(scores[chosen].mean(), abs=allowed)


def test_a_real_empty_tote_holds_nothing(data):
    assert real_frame(data / "tables", "sr300_empty_tote")[1].object_list == []


def test_in_a_real_tote_supports_face_up_and_boxes_fit(data):
    _, result = real_frame(data / "cameras", "sr300_tote")
    normals = {surface.label: surface.normal for surface in result.surfaces}
    assert result.object_list
    for thing in result.object_list:
        assert not thing.support or normals[thing.support] @ result.up > 0.7
        points = result.points[result.objects == thing.label]
        assert thing.size.max() < 2 * np.linalg.norm(np.ptp(points, axis=0))


def test_a_real_notebook_is_an_object(data):
    sample, result = real_frame(data / "household", "cg123")
    notebook = np.bincount(sample.objects[(sample.objects > 0) & sample.scored]).argmax()
    assert notebook in found_whole(match_objects(sample.objects, result.objects, sample.scored))
