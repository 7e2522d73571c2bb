import numpy as np
import pytest
from made_inputs import BOX, INTRINSICS, box_metres

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.evaluation.shape_scores import squared_depth_errors
from range_seg_ros.evaluation.tally import Ratio

Y, X = (np.indices((240, 320)) - np.array([119.5, 159.5])[:, None, None]) / 300
SLOPE = 1.0 / (1 - 0.5 * X + 0.3 * Y)


def fitted(depth):
    return Pipeline().process(depth, Camera(*INTRINSICS)).fitted_depth


def noise(sigma):
    return np.random.default_rng(0).normal(0, sigma, X.shape)


def rms(values):
    return np.sqrt(np.mean(values**2))


def test_a_noisy_plane_comes_out_flat():
    depth = fitted(SLOPE + noise(0.002))
    assert depth.dtype == np.float32
    assert rms(depth - SLOPE) < 0.0002


@pytest.mark.parametrize(("sensor", "gain"), [("stereo", 1.5), ("tof", 2.5)])
def test_error_on_rendered_objects_falls(sensor, gain):
    errors = Ratio()
    for seed in range(200, 206):
        sample = render(tabletop(seed), sensor)
        result = Pipeline().process(sample.depth, sample.camera)
        errors += squared_depth_errors(sample, result.fitted_depth)
    assert errors.value**0.5 >= gain


@pytest.mark.parametrize(("size", "height"), [(2, 0.008), (10, 0.002)], ids=["pin", "coin"])
@pytest.mark.parametrize("sign", [-1, 1])
def test_detail_too_small_to_be_a_surface_stays(size, height, sign):
    detail = np.s_[100 : 100 + size, 150 : 150 + size]
    depth = SLOPE + noise(0.001)
    depth[detail] += sign * height
    assert sign * np.mean((fitted(depth) - SLOPE)[detail]) > 0.6 * height


def test_ripples_on_a_clean_scan_stay():
    depth = SLOPE + 0.001 * np.sin(60 * X) * np.sin(60 * Y)
    assert rms(fitted(depth) - depth) < 0.0001


def test_small_holes_are_filled_and_large_ones_are_not():
    depth = SLOPE + noise(0.001)
    depth[50:56, 50:58] = depth[200, 100] = depth[100:140, 200:240] = 0
    found = fitted(depth)
    assert np.isnan(found[100:140, 200:240]).all()
    assert np.isnan(found).sum() == 40 * 40
    assert np.nanmax(abs(found - SLOPE)[depth == 0]) < 0.001


def test_no_depth_is_invented_between_a_box_and_its_wall():
    depth = box_metres()
    depth[90:95, 77:82] = 0  # a hole astride the step
    depth[60:140, 200] = 1.6  # flying pixels
    found = fitted(depth)
    assert np.isnan(found[90:95, 77:82]).all() and np.isnan(found[60:140, 200]).all()
    assert not ((found > 1.21) & (found < 1.99)).any()
    assert np.isfinite(found[BOX][:, 2:]).all()


def test_a_wire_in_front_of_a_wall_is_no_flying_pixel():
    depth = 2.0 + noise(0.001)
    depth[:, 100] = 1.0
    np.testing.assert_allclose(fitted(depth)[:, 100], 1.0, atol=0.005)
