"""The scores for ids, shapes and fitted depth, on cases worked out by hand."""

import math
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from range_seg_ros.camera import Camera
from range_seg_ros.evaluation import variations
from range_seg_ros.evaluation.id_scores import flow, score_ids
from range_seg_ros.evaluation.rendering import orbit, render, tabletop
from range_seg_ros.evaluation.sample import Sample, TrueShape
from range_seg_ros.evaluation.shape_scores import shape_errors, squared_depth_errors
from range_seg_ros.evaluation.tally import Ratio
from range_seg_ros.sensing.rays import pixel_rays

WALL = Sample("wall", np.ones((100, 100)), Camera(100, 100, 49.5, 49.5), pose=np.eye(4))


def stripes(*labels):
    return np.tile(np.repeat(np.array(labels, np.uint16), 100 // len(labels)), (100, 1))


def test_ids_are_followed_as_the_camera_steps_sideways():
    pose = np.eye(4)
    pose[0, 3] = 0.2  # one stripe of five
    moved = flow(WALL, replace(WALL, pose=pose))
    assert np.array_equal(moved.after, moved.before - 20)
    # 1 leaves the view, 2 is kept, 3 has a new id, and 4 and 5 have changed places.
    score = score_ids(stripes(1, 2, 3, 4, 5), stripes(2, 9, 5, 4, 7), moved)
    assert score == (Ratio(1, 4), Ratio(1, 4), Ratio(2, 4), Ratio(1, 4))


def test_a_swallowed_region_loses_its_id_but_is_not_found_again():
    score = score_ids(stripes(1, 1, 1, 2), stripes(1), flow(WALL, WALL))
    assert score == (Ratio(1, 2), Ratio(1, 1), Ratio(0, 2), Ratio(1, 2))


def test_an_id_that_is_mostly_unlabelled_is_not_kept_strictly():
    score = score_ids(stripes(1), stripes(1, 0, 0, 0), flow(WALL, WALL))
    assert (score.kept, score.kept_strictly) == (Ratio(1, 1), Ratio(0, 1))


@pytest.mark.parametrize("fisheye", [False, True])
def test_a_still_camera_with_a_lens_sees_each_point_where_it_was(fisheye):
    bent = replace(WALL, camera=replace(WALL.camera, distortion=(-0.1, 0.01), fisheye=fisheye))
    assert np.array_equal(flow(bent, bent).after, np.arange(10000))


def test_the_flow_of_an_orbit_stays_on_its_objects():
    first, second = orbit(tabletop(0), 2, "ideal", (320, 240))
    before, after = flow(first, second)
    assert len(before) > 0.9 * first.depth.size
    assert (first.objects.ravel()[before] == second.objects.ravel()[after]).mean() > 0.998


def test_shape_errors():
    facing = TrueShape("plane", (0, 0, -1))
    can = TrueShape("cylinder", radius=0.05)
    sample = replace(
        WALL, surfaces=stripes(1, 2, 3, 4), shapes={1: facing, 2: can, 3: can, 4: facing}
    )
    tilted = (0, math.sin(math.radians(2)), -math.cos(math.radians(2)))
    found = [
        SimpleNamespace(label=5, kind="plane", normal=tilted, radius=None),
        SimpleNamespace(label=6, kind="cylinder", normal=tilted, radius=0.055),
    ]
    assert list(shape_errors(sample, stripes(5, 6, 5, 0), found)) == [
        (True, True, pytest.approx(2)),
        (False, True, pytest.approx(0.1)),
        (False, False, math.inf),
        (True, False, math.inf),
    ]


def test_depth_errors_count_inside_object_faces_and_dropping_gains_nothing():
    sample = replace(
        WALL, surfaces=stripes(1, 2), objects=stripes(1, 0), exact_depth=WALL.depth + 2
    )
    fitted = WALL.depth + 1
    fitted[:, :8] = np.nan
    assert squared_depth_errors(sample, fitted) == Ratio(4800 * 4, 800 * 4 + 4000 * 1)


@pytest.mark.parametrize("name", ["mirrored", "upside_down", "cropped", "halved", "enlarged"])
def test_a_variation_shows_the_same_points(name):
    def distances(sample):
        x, y = pixel_rays(sample.camera, sample.depth.shape)
        return (sample.exact_depth * np.sqrt(x * x + y * y + 1))[sample.objects == 1]

    sample = render(tabletop(0, ["ball"]), "ideal", (320, 240))
    sample = replace(sample, camera=replace(sample.camera, cx=100, cy=60))
    varied = getattr(variations, name)(sample)
    assert not np.array_equal(varied.depth, sample.depth)
    assert distances(varied).mean() == pytest.approx(distances(sample).mean(), abs=3e-4)
