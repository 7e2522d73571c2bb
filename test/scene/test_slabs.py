"""The boxes round supports and walls."""

import numpy as np
import pytest
from plain_scenes import CAMERA, X, Y, noisy

from range_seg_ros import Config, Pipeline

NO_THINGS = Config(max_object_size=0.1)
DOWN = np.diag([1.0, -1, -1, 1])  # the pose of a camera that looks at the floor
AHEAD = np.array([[0.0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]])


def board(turn):
    """0.7 by 0.4 m, at 2 m and square to the camera, with no depth round it."""
    cos, sin = np.cos(turn), np.sin(turn)
    inside = (abs(2 * (cos * X + sin * Y)) < 0.35) & (abs(2 * (cos * Y - sin * X)) < 0.2)
    return noisy(np.full(X.shape, 2.0), 0.001) * inside


@pytest.mark.parametrize("turn", [0, 0.4, 1.1, 2.0])
def test_a_supports_box_runs_along_its_length_and_lies_under_it(turn):
    surfaces = Pipeline(NO_THINGS).process(board(turn), CAMERA, pose=DOWN).surfaces
    (box,) = surfaces.slabs
    assert surfaces[0].role == "support"
    assert box["size"] == pytest.approx([0.7, 0.4, 0.005], abs=0.014)  # two pixels
    assert box["center"] == pytest.approx([0, 0, 2.0025], abs=0.002)
    assert abs(box["long"] @ (np.cos(turn), np.sin(turn), 0)) > 0.9999
    assert np.cross(box["long"], box["short"]) == pytest.approx(surfaces[0].normal)


def test_a_walls_box_is_level_even_if_the_wall_is_higher_than_wide():
    surfaces = Pipeline(NO_THINGS).process(board(np.pi / 2), CAMERA, pose=AHEAD).surfaces
    (box,) = surfaces.slabs
    assert surfaces[0].role == "wall"
    assert box["size"] == pytest.approx([0.4, 0.7, 0.005], abs=0.014)  # two pixels
    assert abs(box["long"][0]) > 0.9999
