"""Depth as it really arrives: blurred, sparse, in whole disparities, or enlarged."""

from dataclasses import replace

import numpy as np
import pytest
from plain_scenes import CAMERA, X, Y, noisy
from scipy.ndimage import binary_dilation, binary_erosion, gaussian_filter

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.boundary_scores import score_boundaries
from range_seg_ros.evaluation.rendering import render, tabletop

SQUARE = np.ones((3, 3))


def marked(depth, camera):
    return Pipeline().process(depth, camera).boundaries > 0


def finer(camera, factor):
    middle = (factor - 1) / 2
    fx, fy, cx, cy = factor * np.array([camera.fx, camera.fy, camera.cx, camera.cy])
    return Camera(fx, fy, cx + middle, cy + middle, depth_scale=camera.depth_scale)


@pytest.fixture(scope="module", params=[21, 22])
def exact(request):
    sample = render(tabletop(request.param), "ideal")
    return replace(sample, camera=replace(sample.camera, depth_scale=None))


@pytest.fixture(scope="module")
def small():
    sample = render(tabletop(23), "tof", size=(320, 240))
    return sample.depth, sample.camera, marked(sample.depth, sample.camera)


@pytest.mark.parametrize("blur", [1.5, 2, 3])
def test_blurred_steps_are_marked_one_pixel_thick(exact, blur):
    mask = marked(gaussian_filter(exact.exact_depth, blur), exact.camera)
    score = score_boundaries(exact.boundary, mask, 3)
    assert score.recall.value >= 0.8
    assert score.precision.value >= 0.97
    assert binary_erosion(mask, np.ones((2, 2))).sum() < 0.01 * mask.sum()


@pytest.mark.parametrize("blur", [1.5, 3])
def test_a_blurred_step_is_marked_where_it_was(blur):
    mask = marked(noisy(gaussian_filter(np.where(X < 0, 1.0, 1.1), blur), 0.0002), CAMERA)
    assert (mask.sum(axis=1) == 1).all()
    assert mask[:, 158:161].any(axis=1).all()


@pytest.mark.parametrize("blur", [1.5, 3])
def test_blurred_creases_are_no_steps(blur):
    roof = 1 / (1.2 - abs(Y) + 0.8 * abs(X))
    assert not marked(gaussian_filter(roof, blur), CAMERA).any()


def test_whole_disparities_keep_their_steps_and_their_terraces_are_none(exact):
    focal_baseline = 42  # pixel metres
    depth = focal_baseline / np.rint(focal_baseline / exact.exact_depth)
    score = score_boundaries(exact.boundary, marked(depth, exact.camera), 2)
    assert score.precision.value >= 0.99
    assert score.recall.value >= 0.8  # the rest are only a few terraces high


def test_sparse_depth_has_the_boundaries_of_its_samples_packed_densely(small):
    depth, camera, expected = small
    sparse = np.zeros(np.multiply(depth.shape, 2), depth.dtype)
    sparse[::2, ::2] = depth
    mask = marked(sparse, finer(camera, 2))
    assert mask.sum() == mask[::2, ::2].sum()
    assert (mask[::2, ::2] != expected).sum() < 0.03 * expected.sum()


def test_enlarged_depth_has_the_same_boundaries_one_pixel_thick(small):
    depth, camera, expected = small
    mask = marked(depth.repeat(4, 0).repeat(4, 1), finer(camera, 4))
    blocks = mask.reshape(240, 4, 320, 4).any(axis=(1, 3))
    assert (blocks != expected).sum() < 0.03 * expected.sum()
    assert binary_erosion(mask, np.ones((2, 2))).sum() < 0.01 * mask.sum()


def test_an_enlarged_disc_is_outlined_exactly():
    disc = np.hypot(X, Y) < 0.2
    depth = noisy(np.where(disc, 1.0, 1.3)).repeat(3, 0).repeat(3, 1)
    disc = disc.repeat(3, 0).repeat(3, 1)
    assert np.array_equal(marked(depth, finer(CAMERA, 3)), disc & binary_dilation(~disc, SQUARE))
