"""The planners, on exact views of blocks, judged by the simulated gripper on the true meshes."""

import ast
from pathlib import Path

import numpy as np
import pytest
from blocks_on_a_floor import blocks_on_a_floor
from grasping.jaws import Jaws, jaw_grasps
from grasping.suction import Cup, suction_grasps
from grasping.view import View

from range_seg_ros.evaluation.everyday.poses import at, carry, looking_at, turned
from range_seg_ros.evaluation.everyday.sight import Optics, Sight
from simulation import gripper

CAMERA = looking_at((0, 0, 0), 0.7, 0, np.pi / 2)
UP = np.array([0.0, 0, -1])


def look(scene, hole=None):
    sight = Sight(scene.soup, CAMERA, Optics(560, 400, 300))
    points = sight.points.copy()
    if hole:
        points[hole(carry(CAMERA, points))] = np.nan
    return View(points, points[..., 2]), scene.soup.things.take(sight.parts) == 1


def in_world(grasp):
    pose = at(*grasp.position)
    pose[:3, :3] = grasp.rotation
    return CAMERA @ pose


@pytest.mark.parametrize("seed", range(8))
def test_every_grasp_of_a_block_among_others_is_free_and_holds(seed):
    rng = np.random.default_rng(seed)
    place = at(*rng.uniform(-0.05, 0.05, 2), yaw=rng.uniform(0, 7))
    width, height = rng.uniform(0.03, 0.06), rng.uniform(0.015, 0.06)
    scene = blocks_on_a_floor(
        ((0.12, width, height), place),
        ((0.04, 0.04, 0.07), place @ at(0, width / 2 + 0.021)),
        ((0.02, 0.2, 0.2), place @ at(0.13)),
    )
    view, own = look(scene)
    cups = list(suction_grasps(view, own, Cup()))
    jaws = list(jaw_grasps(view, own, [UP], Jaws()))
    assert cups and jaws
    holds = [gripper.suck(scene, in_world(grasp)) for grasp in cups[:3]]
    holds += [gripper.pinch(scene, in_world(grasp), grasp.opening) for grasp in jaws[:3]]
    assert [getattr(hold, "thing", hold) for hold in holds] == [1] * len(holds)


def test_a_block_wider_than_the_jaws_gets_only_the_cup_and_a_rod_only_the_jaws():
    for size, expected in (((0.13, 0.13, 0.03), [True, False]), ((0.1, 0.01, 0.02), [False, True])):
        view, own = look(blocks_on_a_floor((size, at())))
        offers = suction_grasps(view, own, Cup()), jaw_grasps(view, own, [UP], Jaws())
        assert [bool(list(grasps)) for grasps in offers] == expected


def test_a_block_down_a_shaft_is_out_of_reach_of_a_short_tool():
    walls = [((0.01, 0.1, 0.12), turned(z=i * np.pi / 2) @ at(0.035)) for i in range(4)]
    view, own = look(blocks_on_a_floor(((0.03, 0.03, 0.02), at()), *walls))
    assert list(suction_grasps(view, own, Cup(tube_length=0.15, body_radius=0.05)))
    assert not list(suction_grasps(view, own, Cup(tube_length=0.05, body_radius=0.05)))
    assert list(jaw_grasps(view, own, [UP], Jaws(finger_length=0.15)))
    assert not list(jaw_grasps(view, own, [UP], Jaws(finger_length=0.08)))


def test_no_finger_goes_into_a_part_of_the_object_that_returns_no_depth():
    scene = blocks_on_a_floor(((0.13, 0.13, 0.05), at()))
    view, own = look(scene, hole=lambda points: np.abs(points[..., :2]).max(axis=2) < 0.045)
    assert not list(jaw_grasps(view, own, [UP], Jaws()))


def test_depth_along_x_gives_the_same_grasp():
    view, own = look(blocks_on_a_floor(((0.05, 0.04, 0.03), at(0.05))))
    turn = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]], np.float32)
    forward = View(1.001 * view.points @ turn.T, view.points[..., 2])
    expected, found = (next(suction_grasps(v, own, Cup())) for v in (view, forward))
    np.testing.assert_allclose(found.position, turn @ expected.position, atol=1e-4)


def test_the_examples_import_nothing_from_the_package():
    files = list((Path(__file__).parents[2] / "examples").rglob("*.py"))
    nodes = [node for file in files for node in ast.walk(ast.parse(file.read_text()))]
    imports = [ast.unparse(n) for n in nodes if isinstance(n, ast.Import | ast.ImportFrom)]
    assert imports
    assert not [line for line in imports if "range_seg_ros" in line or "simulation" in line]
