"""The simulated gripper picks only what a real one could."""

import numpy as np
import pytest
from blocks_on_a_floor import blocks_on_a_floor

from range_seg_ros.evaluation.everyday.meshes import ball
from range_seg_ros.evaluation.everyday.poses import at, turned
from simulation.gripper import Outcome, pinch, suck

BLOCK = (0.04, 0.1, 0.03), at()
NEIGHBOUR = (0.02, 0.02, 0.05), at(0.035, 0.035)
TOWER = (0.02, 0.02, 0.3), at(0.036, -0.035)
BALL = ball((0.03, 0.03, 0.03), rows=41), at(0.2, 0, 0.03)
SCENE = blocks_on_a_floor(BLOCK, NEIGHBOUR, TOWER, BALL)


def result(hold):
    return getattr(hold, "thing", hold)


@pytest.mark.parametrize(
    ("pose", "expected"),
    [
        (at(0, 0, 0.03), 1),
        (at(0, 0, 0.035) @ turned(y=-0.3), 1),
        (at(0.2, 0, 0.06), 4),
        (at(-0.1, 0, 0), Outcome.ON_TOTE),
        (at(0, 0, 0.05), Outcome.MISSED),
        (at(0, 0, 0.01), Outcome.HIT_THING),
        (at(-0.017, 0, 0.03), Outcome.NO_SEAL),
        (at(0, 0, 0.03) @ turned(y=-0.7), Outcome.NO_SEAL),
        (at(0.019, 0.035, 0.03), Outcome.HIT_THING),
        (at(0.005, -0.035, 0.03), Outcome.HIT_THING),  # the body meets the tower
    ],
)
def test_the_cup(pose, expected):
    assert result(suck(SCENE, pose)) == expected


@pytest.mark.parametrize(
    ("pose", "opening", "expected"),
    [
        (at(0, 0, 0.01), 0.05, 1),
        (at(0.2, 0, 0.02), 0.07, 4),
        (at(-0.1, 0, 0.002), 0.05, Outcome.ON_TOTE),
        (at(0, 0, 0.035), 0.05, Outcome.MISSED),
        (at(0, 0, -0.002), 0.05, Outcome.HIT_TOTE),
        (at(0, 0, 0.01), 0.03, Outcome.HIT_THING),
        (at(0, 0, 0.01, np.pi / 2), 0.2, Outcome.HIT_THING),  # longer than the jaws open
        (at(0, -0.02, 0.01), 0.045, Outcome.HIT_THING),  # the palm meets the tower
        (at(0.012, 0.035, 0.01), 0.08, Outcome.SLIPPED),  # two things
        (at(0.2, 0, 0.054), 0.07, Outcome.SLIPPED),  # the top of a ball
        (at(0.2, 0.031, 0.02), 0.07, Outcome.SLIPPED),  # and its flank
        (at(0, 0, 0.029), 0.05, Outcome.SLIPPED),  # too small a bite
    ],
)
def test_the_jaws(pose, opening, expected):
    assert result(pinch(SCENE, pose, opening)) == expected
