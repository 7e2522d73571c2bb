"""Small scenes whose boundaries are known exactly."""

import numpy as np
import pytest
from made_inputs import BOX, INTRINSICS, box_metres, box_mm
from scipy.ndimage import binary_dilation, binary_erosion, label

from range_seg_ros import Pipeline
from range_seg_ros.camera import Camera
from range_seg_ros.config import Config

CAMERA = Camera(*INTRINSICS)
SQUARE = np.ones((3, 3))
Y, X = (np.indices((240, 320)) - np.array([119.5, 159.5])[:, None, None]) / 300
IN_BOX = np.zeros((240, 320), bool)
IN_BOX[BOX] = True
INNER_RING = IN_BOX & ~binary_erosion(IN_BOX, SQUARE)
OUTER_RING = binary_dilation(IN_BOX, SQUARE) & ~IN_BOX


def marked(depth, camera=CAMERA, **settings):
    mask = Pipeline(Config(**settings)).process(depth, camera).boundaries
    assert mask.dtype == np.uint8 and mask.shape == depth.shape
    assert np.isin(mask, (0, 255)).all()
    return mask > 0


def noise(sigma):
    return np.random.default_rng(0).normal(0, sigma, X.shape)


@pytest.mark.parametrize("features", ["scaled", "raw"])
def test_a_box_and_a_recess_are_outlined_on_the_nearer_side(features):
    assert np.array_equal(marked(box_metres(), boundary_features=features), INNER_RING)
    assert np.array_equal(marked(3.2 - box_metres(), boundary_features=features), OUTER_RING)


@pytest.mark.parametrize("sigma", [0.0002, 0.001, 0.01])
def test_the_papers_settings_do_not_take_noise_for_steps(sigma):
    paper = {"boundary_features": "raw", "boundary_landmarks": 100, "boundary_eigenvectors": 5}
    depth = np.where(IN_BOX, 1.2, 2.0) + noise(sigma)
    assert np.array_equal(marked(depth, **paper), INNER_RING)
    assert np.array_equal(marked(3.2 - depth, **paper), OUTER_RING)


def test_millimetres_and_noise_free_depth_give_the_same_outline():
    for depth in (box_mm(), box_mm() / 1000, np.where(IN_BOX, 1.2, 2.0)):
        assert np.array_equal(marked(depth), INNER_RING)


@pytest.mark.parametrize("sigma", [0, 0.001, 0.02])
@pytest.mark.parametrize(
    "depth",
    [X * 0 + 2, 1.5 / (1 - X), 0.3 / (Y + 0.43), 1.5 / (1 + 2 * abs(X)), 1 / (1.2 - abs(Y))],
    ids=["wall", "slope", "floor to the horizon", "valley", "ridge"],
)
def test_nothing_is_marked_where_nothing_occludes(depth, sigma):
    assert not marked(depth + noise(sigma)).any()


def test_the_terraces_of_coarse_units_are_no_steps():
    centimetres = np.rint(100 / (1 - 0.05 * X)).astype(np.uint8)
    assert len(np.unique(centimetres)) > 4
    assert not marked(centimetres, Camera(*INTRINSICS, depth_scale=0.01)).any()


def test_a_low_step_is_found_beside_a_deep_one():
    depth = np.where(IN_BOX, 0.79, 0.8)
    depth[:, 260:] = 6.0
    expected = INNER_RING.copy()
    expected[:, 259] = True
    assert np.array_equal(marked(depth), expected)
    assert not marked(depth, boundary_min_step=0.03)[:, :250].any()


@pytest.mark.parametrize("turns", range(4))
def test_the_background_is_found_across_a_shadow(turns):
    depth = box_metres()
    depth[60:140, 68:80] = np.nan
    assert np.array_equal(marked(np.rot90(depth, turns)), np.rot90(INNER_RING, turns))


def test_holes_in_a_steep_surface_are_no_steps():
    depth = 1.0 / (1 - 1.5 * X) + noise(0.001)
    depth[50:70, 50:70] = depth[100:104, 200:260] = depth[::7, ::11] = 0
    assert not marked(depth).any()


@pytest.mark.parametrize("ramp", [(1.6,), (1.3, 1.6, 1.9), (1.5,)])
def test_a_blurred_step_gives_one_line(ramp):
    depth = np.where(X < 0, 1.2, 2.0)
    depth[:, 160 : 160 + len(ramp)] = ramp
    mask = marked(depth + noise(0.001))[2:-2]
    assert (mask.sum(axis=1) == 1).all()
    assert mask[:, 159:163].any(axis=1).all()


def test_a_round_outline_is_closed():
    disc = np.hypot(X, Y) < 0.2
    mask = marked(np.where(disc, 1.0, 1.1) + noise(0.001))
    assert not (mask & ~disc).any()
    assert label(~mask, SQUARE)[1] == 2


@pytest.mark.parametrize("features", ["scaled", "raw"])
def test_any_array_gives_a_mask_on_measured_pixels(features):
    random = np.random.default_rng(1)
    for _ in range(400):
        shape = random.choice([1, 2, 3, 4, 5, 9, 63, 64, 65, 130], 2)
        values = random.choice([0, np.nan, np.inf, 1e-6, 0.5, 0.51, 2, 1e6], random.integers(1, 5))
        depth = random.choice(values, shape) * random.normal(1, random.choice([0, 0.01]), shape)
        camera = Camera(random.choice([1e-3, 300, 1e9]), 300, 0, 0)
        mask = marked(depth, camera, boundary_features=features)
        assert (np.isfinite(depth[mask]) & (depth[mask] > 0)).all()
