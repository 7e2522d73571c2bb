import subprocess
import sys
from collections import Counter
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
import pytest
from blocks_on_a_floor import blocks_on_a_floor

from range_seg_ros.evaluation.everyday.poses import at
from simulation.cell import Cell
from simulation.episode import Answer, Robot
from simulation.gripper import Outcome
from simulation.physics import Physics
from simulation.score import Score, shortfalls

UP = np.array([0, 0, 1.0])


def test_a_seed_gives_the_same_heap_inside_its_tote():
    first, second = Cell(3), Cell(3)
    assert len(first.inside) == 15
    for one, other in zip(first.inside, second.inside, strict=True):
        np.testing.assert_array_equal(one.pose, other.pose)


def test_a_weak_grip_lifts_nothing_and_what_lay_on_a_picked_thing_falls():
    tote = Cell(0, things=0).tote
    scene = blocks_on_a_floor(
        ((0.1, 0.1, 0.05), at(z=tote.floor)), ((0.03, 0.03, 0.03), at(z=tote.floor + 0.05))
    )
    physics = Physics(tote, list(scene.things.values()))
    assert not physics.lift(1, UP, strength=1.0)  # it weighs 1.5 N
    assert [body.thing for body in physics.bodies] == [1, 2]
    assert physics.lift(1, UP, strength=10.0)
    (left,) = physics.bodies
    assert left.thing == 2
    assert left.pose[2, 3] < tote.floor + 0.035


def test_the_robot_turns_from_a_grasp_that_failed_and_stops_only_when_nothing_is_reported():
    fields = [(name, float) for name in ("x", "y", "z", "quality", "tool", "covered")]
    grasps = np.array([(0, 0, 1, 0.9, 0, 0), (0.1, 0, 1, 0.3, 0, 0)], fields)
    robot, two, none = Robot(), Answer(2, None, grasps), Answer(0, None, grasps[:0])
    robot.learn(robot.choose(two), holds_something=False)
    assert robot.choose(two) == grasps[1]
    for answer in (none, none, Answer(1, None, grasps[:0]), none, none):
        assert robot.choose(answer) is None
        assert not robot.sees_nothing
    robot.choose(none)
    assert robot.sees_nothing


def test_each_missed_target_is_named():
    def score(picked=20, on_tote=0, left=(), reported_empty=True):
        outcomes = Counter({Outcome.PICKED: picked, Outcome.ON_TOTE: on_tote})
        return [Score("", 20, outcomes, left, reported_empty)]

    assert shortfalls(score(19, left=(("pen", "no grasp"),), reported_empty=False)) == []
    assert shortfalls(score(18)) == ["Under 95% picked"]
    assert shortfalls(score(on_tote=1)) == ["The tote was tried"]
    assert shortfalls(score(reported_empty=False)) == ["An empty tote was not reported empty"]


@pytest.mark.skipif(not find_spec("tf2_msgs"), reason="needs rclpy and tf2_msgs")
def test_a_small_tote_is_emptied_over_dds_and_filmed(tmp_path):
    options = "2", "--things", "2", "--sensor", "industrial", "--out", str(tmp_path)
    run = subprocess.run(
        [sys.executable, "-m", "simulation", *options],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
    )
    assert "2 of 2 picked; reported empty" in run.stdout, run.stdout + run.stderr
    assert run.returncode == 0
    assert cv2.VideoCapture(str(tmp_path / "picking.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) >= 4
