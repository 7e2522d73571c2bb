"""Depth that is sparse, coarse, enlarged, saturated, distorted or no surface at all."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from plain_scenes import BOX, CAMERA, X, Y, box_before_wall, noisy

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation import hoover
from range_seg_ros.evaluation.folder import read_sample
from range_seg_ros.evaluation.rendering import render, tabletop

KINECT_LENS = (0.51, -2.7, 0.0, 0.0, 1.6, 0.39, -2.5, 1.5)  # a rational model, strongly bent


def process(depth, camera=CAMERA):
    return Pipeline().process(depth, camera)


def enlarged_camera(camera, factor):
    middle = (factor - 1) / 2
    return replace(
        camera,
        fx=camera.fx * factor,
        fy=camera.fy * factor,
        cx=camera.cx * factor + middle,
        cy=camera.cy * factor + middle,
    )


def faces_found(truth, labels, least=400):
    """The share of the true faces of that many pixels or more that are correct."""
    faces = set(np.flatnonzero(np.bincount(truth.ravel()) >= least)) - {0}
    return len(faces & set(hoover.classify(truth, labels).correct)) / len(faces)


@pytest.mark.parametrize(
    "camera",
    [
        Camera(208, 208, 159.5, 119.5, distortion=(0.0, 0.0, 0.0, 0.0), fisheye=True),
        Camera(200, 200, 159.5, 119.5, distortion=(-0.02, 0.004, 0.0, 0.0), fisheye=True),
        Camera(250, 250, 159.5, 119.5, distortion=(5.2, 3.4, 0.0, 0.0, 0.17, 5.5, 5.1, 0.91)),
        Camera(300, 300, 159.5, 119.5, distortion=KINECT_LENS),
    ],
)
def test_a_wall_has_its_area_through_any_lens(camera):
    u, v = np.arange(-0.5, 320), np.arange(-0.5, 240)
    sides = (u, 0 * u - 0.5), (0 * v + 319.5, v), (u[::-1], 0 * u + 239.5), (0 * v - 0.5, v[::-1])
    rim = np.hstack([np.array(side) for side in sides]).T.reshape(-1, 1, 2).copy()
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    undistort = cv2.fisheye.undistortPoints if camera.fisheye else cv2.undistortPoints
    lens = np.pad(camera.distortion, (0, (4 if camera.fisheye else 8) - len(camera.distortion)))
    outline = undistort(rim, matrix, lens).astype(np.float32)
    (wall,) = process(noisy(1 + 0 * X), camera).surfaces
    assert wall.area == pytest.approx(cv2.contourArea(outline), rel=0.03)


@pytest.mark.parametrize("factor", [1.5, 2, 2.6, 3])
def test_depth_scattered_over_a_larger_image_gives_the_same_faces(factor):
    sample = render(tabletop(3, ["box", "box", "wedge"]), "structured")
    height, width = sample.depth.shape
    places = np.ix_(*(((np.arange(n) + 0.5) * factor).astype(int) for n in (height, width)))
    sparse = np.zeros((int(height * factor) + 1, int(width * factor) + 1), sample.depth.dtype)
    sparse[places] = sample.depth
    labels = process(sparse, enlarged_camera(sample.camera, factor)).labels
    dense = process(sample.depth, sample.camera).labels
    assert not labels[sparse == 0].any()
    assert faces_found(sample.surfaces, labels[places]) >= faces_found(sample.surfaces, dense) > 0.8


@pytest.mark.parametrize("factor", [2, 3, 4])
def test_a_frame_enlarged_by_repeating_pixels_gives_the_same_surfaces(factor):
    sample = render(tabletop(4), "structured")
    small = process(sample.depth, sample.camera).labels
    depth = sample.depth.repeat(factor, 0).repeat(factor, 1)
    large = process(depth, enlarged_camera(sample.camera, factor)).labels
    assert faces_found(small, large[::factor, ::factor], 50) == 1


@pytest.mark.parametrize("disparity_at_1m", [34, 60, 100])
@pytest.mark.parametrize("seed", range(2))
def test_whole_disparities_leave_a_table_in_one_piece(seed, disparity_at_1m):
    sample = render(tabletop(seed, ["box"] * 3, distance=0.7), "ideal")
    depth = np.where(sample.depth > 0, sample.depth * sample.camera.depth_scale, np.nan)
    coarse = np.nan_to_num(1000 * disparity_at_1m / np.rint(disparity_at_1m / depth))
    result = process(np.rint(coarse).astype(np.uint16), replace(sample.camera, depth_scale=0.001))
    table = np.bincount(sample.surfaces[sample.surfaces > 0]).argmax()
    assert table in hoover.classify(sample.surfaces, result.labels).correct
    assert len(result.surfaces) < 20


@pytest.mark.parametrize(("kind", "sky"), [(np.float16, 65504), (np.float32, 100), ("f4", 3.4e38)])
def test_a_saturated_sky_has_no_label(kind, sky):
    depth = box_before_wall()
    depth[:50] = sky
    result = process(depth.astype(kind))
    assert not result.labels[:50].any()
    assert len(result.surfaces) == 2
    assert (result.labels[BOX] == result.surfaces[1].label).all()


@pytest.mark.parametrize("sensor", ["structured", "stereo", "tof"])
def test_one_stray_pixel_changes_nothing_away_from_it(sensor):
    sample = render(tabletop(5), sensor)
    before = process(sample.depth, sample.camera).labels
    for v, u in np.random.default_rng(0).integers(0, sample.depth.shape, (8, 2)):
        depth = sample.depth.copy()
        depth[v, u] = 0.1 / sample.camera.depth_scale
        assert faces_found(before, process(depth, sample.camera).labels) == 1


def test_nor_does_it_in_a_real_frame_that_is_halved(data):
    sample = read_sample(data / "cameras" / "realsense_848.depth.png")
    before = process(sample.depth, sample.camera).labels
    for pixel in (245, 228), (266, 28), (23, 71), (192, 667):
        depth = sample.depth.copy()
        depth[pixel] = 100
        assert faces_found(before, process(depth, sample.camera).labels, least=1000) == 1


@pytest.mark.parametrize(("near", "far"), [(0.5, 5.0), (0.2, 1.0), (1.0, 60.0)])
def test_pure_noise_has_no_surface(near, far):
    assert len(process(np.random.default_rng(0).uniform(near, far, Y.shape)).surfaces) == 0
