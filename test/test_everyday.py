"""The everyday renderer: its geometry, its sensors and its truth."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

from range_seg_ros.evaluation.boundary_scores import SURE
from range_seg_ros.evaluation.everyday import (
    LAYOUTS,
    SENSORS,
    Body,
    Scene,
    arm,
    everyday,
    photograph,
    random_rig,
    random_scene,
    viewpoint,
    views,
)
from range_seg_ros.evaluation.everyday.arranging import set_down
from range_seg_ros.evaluation.everyday.heaps import settled
from range_seg_ros.evaluation.everyday.materials import Material
from range_seg_ros.evaluation.everyday.meshes import ball, block
from range_seg_ros.evaluation.everyday.poses import at, carry, looking_at
from range_seg_ros.evaluation.everyday.scene import OBJECT, OTHER, SUPPORT, Focus, Lamp, Part
from range_seg_ros.evaluation.everyday.sight import Optics, Sight
from range_seg_ros.evaluation.everyday.textures import plain
from range_seg_ros.evaluation.everyday.things import KINDS, Thing, outermost, random_thing, resting
from range_seg_ros.evaluation.folder import read_folder, write_sample
from range_seg_ros.evaluation.id_scores import flow
from range_seg_ros.evaluation.scorecard import evaluate
from range_seg_ros.sensing.rays import pixel_rays

SMALL = (320, 240)
MATT = Material(plain((180, 180, 180)), gloss=0)
ABOVE = looking_at((0, 0, 0), 0.8, 0, np.pi / 2)


def on_a_floor(mesh, material=MATT):
    floor = Body([Part(block((20, 20, 0.1)).shifted(z=-0.1), MATT, SUPPORT)])
    bodies = floor, Body([Part(mesh, material)], thing=1)
    lamp = Lamp(np.array([2.0, 0, 2]), np.ones(3), 1.0)
    return Scene("floor", bodies, Focus(np.zeros(3), 0.3), (lamp,), np.full(3, 0.2))


def rig_of(sensor, seed=0):
    rig = random_rig(seed, sensor, SMALL)
    return replace(rig, fills_holes=False, farthest=10, calibration_error=np.eye(4))


def world_points(sample):
    x, y = pixel_rays(sample.camera, sample.depth.shape)
    return carry(sample.pose, np.dstack([x, y, np.ones_like(x)]) * sample.exact_depth[..., None])


def points_of(body):
    return carry(body.pose, np.concatenate([part.mesh.points for part in body.parts]))


def test_a_ball_and_a_floor_that_reaches_behind_the_eye_are_where_they_should_be():
    scene = on_a_floor(ball([0.1] * 3, rows=41).shifted(z=0.1))
    pose = looking_at((0, 0, 0.1), 0.7, 0.3, 0.7)
    sight = Sight(scene.soup, pose, Optics(300, *SMALL))
    points, on_ball = carry(pose, sight.points), sight.parts == 1
    outward = points[on_ball] - (0, 0, 0.1)
    assert on_ball.sum() == pytest.approx(np.pi * 300**2 / 48, rel=0.01)
    assert np.abs(np.linalg.norm(outward, axis=1) - 0.1).max() < 2e-4
    assert np.abs(sight.normals[on_ball] @ pose[:3, :3].T - outward / 0.1).max() < 0.04
    assert np.abs(points[~on_ball][:, 2]).max() < 1e-5


def test_a_ball_is_one_curved_surface_whose_outline_occludes():
    sample = photograph(on_a_floor(ball([0.1] * 3).shifted(z=0.1)), rig_of("industrial"), ABOVE)
    (label,) = set(sample.surfaces[sample.objects == 1].tolist()) - {0}
    assert sample.curved == {label}
    inside = cv2.erode(sample.objects, np.ones((3, 3), np.uint8))
    assert np.array_equal(sample.boundary == SURE, sample.objects > inside)


@pytest.mark.parametrize("sensor", SENSORS)
def test_registered_depth_agrees_with_the_truth(sensor):
    sample = photograph(on_a_floor(block((0.15, 0.15, 0.1))), rig_of(sensor), ABOVE)
    errors = np.abs(sample.metres - sample.exact_depth)
    assert sample.measured.mean() > 0.6
    assert np.nanmedian(errors) < 0.005
    assert np.nanstd(sample.metres[sample.objects == 0]) > 0
    near, true = sample.measured & (sample.metres < 0.75), sample.objects == 1
    assert (near & true).sum() > 0.7 * (near | true).sum()


@pytest.mark.parametrize("sensor", SENSORS)
def test_what_swallows_infrared_has_no_depth(sensor):
    scene = on_a_floor(block((0.25, 0.25, 0.1)), MATT._replace(infrared=0.0005))
    sample = photograph(scene, rig_of(sensor), ABOVE)
    assert sample.measured[sample.objects == 1].mean() < 0.3


def test_stereo_fills_a_slot_that_a_scanner_resolves():
    half = block((0.2, 0.1, 0.03))
    scene = on_a_floor(half.shifted(y=0.054)).plus(Body([Part(half.shifted(y=-0.054), MATT)]))
    scanner = replace(rig_of("industrial"), optics=Optics(500, *SMALL))
    scanner = replace(scanner, sensor=scanner.sensor._replace(baseline=(0.1, 0)))
    depths = {}
    for rig in (rig_of("stereo"), scanner):
        sample = photograph(scene, rig, ABOVE)
        x, y, z = np.moveaxis(world_points(sample), 2, 0)
        depths[rig.name] = np.nanmedian(
            sample.metres[(abs(x) < 0.05) & (abs(y) < 0.004) & (z < 0.001)]
        )
    assert depths["industrial"] == pytest.approx(0.8, abs=0.002)
    assert depths["stereo"] < 0.785


def test_a_box_casts_its_shadow_away_from_the_lamp():
    sample = photograph(on_a_floor(block((0.1, 0.1, 0.1))), rig_of("industrial"), ABOVE)
    x, y, _ = np.moveaxis(world_points(sample), 2, 0)
    shaded, lit = (sample.color[np.hypot(x - side, y) < 0.02].mean() for side in (-0.1, 0.1))
    assert shaded < 0.7 * lit


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("seed", range(2))
def test_the_truth_is_consistent(layout, seed):
    scene, rig = random_scene(seed, layout), random_rig(seed, size=SMALL)
    sample = photograph(scene, rig, viewpoint(scene, rig, seed))
    assert np.array_equal(sample.objects > 0, sample.roles == OBJECT)
    assert set(np.unique(sample.objects).tolist()) <= {0, *scene.things}
    assert not sample.surfaces[~sample.measured].any()
    for label in range(1, sample.surfaces.max() + 1):
        assert np.ptp(sample.objects[sample.surfaces == label]) == 0
    assert world_points(sample)[..., 2].min() > -0.001
    upward = sample.exact_normals[sample.roles == SUPPORT] @ sample.pose[2, :3]
    assert np.median(np.abs(upward)) > 0.99


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_of_thing_rests_on_the_ground_within_the_size_limits(kind):
    rng = np.random.default_rng(0)
    for scale in (0.01, 1, 100):
        thing = random_thing(rng, {kind: 1}, scale)
        assert 0.0149 < np.ptp(thing.hull, axis=0).max() < 1.001
        points = points_of(Body(thing.parts, resting(thing, rng, toppled=True)))
        assert abs(points[:, 2].min()) < 0.03 * np.ptp(points, axis=0).max()


def cubes(count):
    mesh = block((0.1, 0.1, 0.1), 0.001)
    return [
        Thing(KINDS["carton"]._replace(toppled=0), [Part(mesh, MATT)], outermost(mesh.points))
    ] * count


def deepest_overlap(bodies):
    """How far a point of one cube's faces lies inside another cube."""
    grid = block((0.1, 0.1, 0.1), cells=8).points
    inside = [
        0.05 - np.abs(carry(np.linalg.inv(a.pose) @ b.pose, grid) - (0, 0, 0.05)).max(1).min()
        for a in bodies
        for b in bodies
        if a is not b
    ]
    return max(inside)


@pytest.mark.parametrize("seed", range(3))
def test_things_that_are_set_down_touch_and_stack_without_overlap(seed):
    bodies = set_down(np.random.default_rng(seed), cubes(12), (0.25, 0.25), touching=1, stacked=0.5)
    feet = np.array([points_of(body)[:, 2].min() for body in bodies])
    assert feet.max() > 0.09
    assert np.abs(feet - feet.round(1)).max() < 0.001
    assert abs(deepest_overlap(bodies)) < 0.003


@pytest.mark.parametrize("seed", range(3))
def test_a_heap_settles_between_its_walls(seed):
    bodies = settled(np.random.default_rng(seed), cubes(10), (0.16, 0.13), slope=0)
    points = np.vstack([points_of(body) for body in bodies])
    assert (np.abs(points[:, :2]).max(0) < (0.163, 0.133)).all()
    assert -0.003 < points[:, 2].min() < 0.001
    assert 0.15 < points[:, 2].max() < 0.55
    assert abs(deepest_overlap(bodies)) < 0.004


def test_things_move_go_and_are_hidden_while_the_rest_stays():
    scene, rig = on_a_floor(block((0.1, 0.1, 0.05))), rig_of("industrial")
    first = photograph(scene, rig, ABOVE)
    moved = photograph(scene.moved(1, at(x=0.15)), rig, ABOVE)
    assert world_points(moved)[moved.objects == 1][:, 0].max() == pytest.approx(0.2, abs=0.004)
    assert not photograph(scene.without(1), rig, ABOVE).objects.any()
    hidden = photograph(scene.plus(arm((0.5, 0, 0), (0, 0, 0.1))), rig, ABOVE)
    assert (hidden.roles[first.objects == 1] == OTHER).mean() > 0.5
    again = photograph(scene, rig, ABOVE, frame=1)
    assert np.array_equal(again.objects, first.objects)
    assert not np.array_equal(again.depth, first.depth)


def test_poses_carry_a_moving_cameras_pixels_onto_the_same_things():
    scene, rig = random_scene(1, "clutter"), rig_of("industrial")
    pose = viewpoint(scene, rig, 1)
    first, second = (photograph(scene, rig, at(yaw=0.03 * i) @ pose, i) for i in range(2))
    before, after = flow(first, second)
    things = first.objects.ravel()[before]
    assert (things == second.objects.ravel()[after])[things > 0].mean() > 0.97


def test_written_frames_are_seeded_and_are_no_sequence(tmp_path):
    samples = list(views(3, 2, "heap", "stereo"))
    for sample in samples:
        write_sample(tmp_path, sample)
    read, again = next(read_folder(tmp_path)), everyday(3, "heap", "stereo")
    for name in ("depth", "objects", "surfaces", "roles", "boundary", "exact_depth", "pose"):
        assert np.array_equal(getattr(read, name), getattr(again, name))
    assert np.abs(read.color.astype(int) - again.color).mean() < 2
    assert not np.allclose(samples[0].pose, samples[1].pose)
    assert "surface_ids_kept" not in evaluate(read_folder(tmp_path))


def test_unknown_names_list_the_known_ones():
    with pytest.raises(ValueError, match="pallet"):
        everyday(0, layout="palette")
    with pytest.raises(ValueError, match="structured"):
        everyday(0, sensor="kinect")


def test_the_table_top_renderer_and_the_scores_load_no_physics():
    code = (
        "import sys, range_seg_ros.evaluation.rendering, range_seg_ros.evaluation.scorecard; "
        "print([m for m in sys.modules if 'mujoco' in m or 'everyday' in m])"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"


@pytest.mark.parametrize("page", ["rendering.md", "scoring.md"])
def test_the_examples_run(page, tmp_path, monkeypatch, capsys):
    text = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for example in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(example, {})
        assert capsys.readouterr().out.strip()
