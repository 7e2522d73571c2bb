"""Scenes whose surfaces are known exactly."""

from pathlib import Path

import cv2
import numpy as np
import pytest
from plain_scenes import BOX, CAMERA, X, Y, box_before_wall, noisy, round_thing
from scipy.ndimage import gaussian_filter

from range_seg_ros import Camera, Config, Pipeline
from range_seg_ros.cli.settings import read_settings
from range_seg_ros.evaluation import hoover
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.evaluation.rendering import render, tabletop

PRESET = Path(__file__).parents[2] / "config" / "paper_surfaces.yaml"


def process(depth, camera=CAMERA, **settings):
    return Pipeline(Config(**settings)).process(depth, camera)


def assert_box_and_wall(result):
    wall, box = result.surfaces
    expected = np.full(X.shape, wall.label)
    expected[BOX] = box.label
    assert np.array_equal(result.labels, expected * (result.observation.inverse > 0))


@pytest.mark.parametrize("sigma", [0, 0.001, 0.01])
@pytest.mark.parametrize(("wall", "box"), [(2.0, 1.2), (1.2, 2.0)])
def test_parallel_planes_come_apart_to_the_pixel(wall, box, sigma):
    result = process(box_before_wall(wall, box, sigma))
    assert_box_and_wall(result)
    face = result.surfaces[1]
    assert (face.kind, face.pixels, face.radius, face.axis) == ("plane", 9600, None, None)
    assert face.area == pytest.approx(9600 * (box / 300) ** 2, rel=0.01)
    assert face.centroid == pytest.approx([-20 * box / 300, -20 * box / 300, box], abs=0.002)
    assert face.normal == pytest.approx([0, 0, -1], abs=0.005)
    assert face.offset == pytest.approx(box, abs=0.002)
    assert face.rms == pytest.approx(sigma, rel=0.1, abs=1e-5)


@pytest.mark.parametrize("slope", [-1, 0, 1])
@pytest.mark.parametrize("axis", [0, 1])
def test_a_slanted_plane_is_one_surface_that_faces_the_camera(axis, slope):
    result = process(noisy(1.5 / (1 - slope * (X, Y)[axis])))
    (plane,) = result.surfaces
    expected = np.array([slope * (axis == 0), slope * (axis == 1), -1]) / np.hypot(slope, 1)
    assert plane.normal == pytest.approx(expected, abs=1e-3)
    assert (result.labels == plane.label).all()
    assert ((result.normals * result.points).sum(axis=2) < 0).all()


def test_millimetres_and_metres_give_the_same_result():
    millimetres = np.rint(box_before_wall() * 1000).astype(np.uint16)
    first = process(millimetres)
    assert_box_and_wall(first)
    for depth in (millimetres / np.float32(1000), millimetres / 1000, millimetres.astype(">i4")):
        other = process(depth)
        assert np.array_equal(other.labels, first.labels)
        assert np.array_equal(other.boundaries, first.boundaries)


def test_every_kind_of_missing_value_is_treated_alike():
    depth, plain = box_before_wall(), box_before_wall()
    for i, value in enumerate([np.nan, np.inf, -np.inf, 0.0, -1.0]):
        patch = np.s_[171:191, 21 + 55 * i : 41 + 55 * i]
        depth[patch], plain[patch] = value, 0
    result = process(depth)
    assert_box_and_wall(result)
    assert (result.labels == 0).sum() == 5 * 400
    assert np.array_equal(result.boundaries, process(plain).boundaries)


def test_near_and_far_limits_blank_what_lies_outside():
    (box,) = process(box_before_wall(), max_depth=1.5).surfaces
    (wall,) = process(box_before_wall(), min_depth=1.5).surfaces
    assert (box.pixels, wall.pixels) == (9600, X.size - 9600)


def test_a_crease_is_placed_to_the_pixel():
    side = X + 0.3 * Y > 0.031
    labels = process(noisy(1 / (1 + 0.6 * abs(X + 0.3 * Y - 0.031)), 0.002)).labels
    assert len(np.unique(labels)) == 2
    assert ((labels == labels[0, -1]) != side).sum() < 0.5 * len(side)


def test_a_quantised_far_wall_is_one_surface():
    step = 0.00285  # a Kinect's, in 1/m: terraces 25 pixels wide and 4.5 cm high
    assert len(process(1 / (np.rint((0.25 + 0.035 * X) / step) * step)).surfaces) == 1


@pytest.mark.parametrize("sigma", [0, 0.001])
@pytest.mark.parametrize("side", [12, 14])
def test_a_frame_full_of_small_faces_is_not_taken_for_noise(side, sigma):
    v, u = np.indices(X.shape) // side
    truth = (v * 100 + u + 1).astype(np.uint16)
    depth = 1 + 0.08 * (u % 2) + 0.16 * (v % 2) + 0.03 * ((u + v) % 3)
    correct = hoover.classify(truth, process(noisy(depth, sigma)).labels).correct
    assert len(correct) > 0.85 * len(np.unique(truth))


@pytest.mark.parametrize("seed", range(4))
def test_the_crease_of_two_wavy_walls_is_one_line(seed):
    waves = gaussian_filter(np.random.default_rng(seed).normal(size=X.shape), 10)
    depth = 2 / (1 + 0.6 * abs(X + 0.2 * Y)) + 0.004 * waves / waves.std()
    result = process(noisy(depth, 0.0005))
    borders = np.count_nonzero(np.diff(result.labels), axis=1)
    assert len(result.surfaces) == 2
    assert np.count_nonzero(borders != 1) <= 3


def test_a_lens_does_not_bend_a_plane():
    camera = Camera(300, 300, 159.5, 119.5, distortion=(-0.2, 0, 0, 0, 0, 0.1, 0, 0))
    rays = cv2.undistortPoints(
        np.dstack([X, Y]).reshape(-1, 1, 2), np.eye(3), np.array([-0.2, 0, 0, 0, 0, 0.1, 0, 0])
    )
    (plane,) = process(noisy(1.5 / (1 - 0.5 * rays[:, 0, 0].reshape(X.shape))), camera).surfaces
    assert plane.kind == "plane"
    assert plane.rms < 0.0015


@pytest.mark.parametrize("sigma", [0, 0.001])
@pytest.mark.parametrize(("kind", "squash"), [("sphere", 1), ("cylinder", 0)])
def test_a_round_thing_is_one_surface_with_its_size(kind, squash, sigma):
    _, thing = process(noisy(round_thing(0.1, squash), sigma)).surfaces
    assert thing.kind == kind
    assert thing.radius == pytest.approx(0.1, rel=0.03)
    assert thing.center == pytest.approx([0, 0, 0.8], abs=0.006)
    assert thing.axis is None if squash else abs(thing.axis[1]) > 0.999


@pytest.mark.parametrize("sensor", ["ideal", "structured", "stereo", "tof"])
@pytest.mark.parametrize("seed", range(3))
def test_the_faces_of_a_seven_sided_prism_stay_apart(seed, sensor):
    sample = render(tabletop(seed, ["heptagon"], distance=0.8), sensor)
    correct = hoover.classify(sample.surfaces, process(sample.depth, sample.camera).labels).correct
    faces, sizes = np.unique(sample.surfaces[sample.objects > 0], return_counts=True)
    large = set(faces[(sizes > 1000) & (faces > 0)])
    assert len(large) >= 3
    assert large <= set(correct)


@pytest.mark.parametrize("sensor", ["structured", "tof"])
@pytest.mark.parametrize("seed", range(20, 25))
def test_a_thin_book_stays_apart_from_its_table(seed, sensor):
    sample = render(tabletop(seed, ["book"], distance=0.8), sensor)
    cover = np.bincount(sample.surfaces[sample.objects > 0]).argmax()
    labels = process(sample.depth, sample.camera).labels
    assert cover in hoover.classify(sample.surfaces, labels).correct


def test_the_published_method_finds_the_box_too():
    result = Pipeline(read_settings(PRESET, [])[0]).process(box_before_wall(), CAMERA)
    wall, box = result.surfaces
    assert wall.pixels + box.pixels == X.size
    # The vote of a jump pixel's neighbours rounds off the corners.
    assert (
        (result.labels[BOX] == box.label).sum()
        == pytest.approx(box.pixels)
        == pytest.approx(9600, abs=20)
    )


def test_most_of_every_cameras_frame_is_labelled(data):
    samples = list(read_folder(data / "cameras"))
    assert samples
    for sample in samples:
        result = process(sample.depth, sample.camera)
        assert (result.labels > 0).sum() > 0.9 * (result.observation.inverse > 0).sum()
