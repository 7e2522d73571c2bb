import numpy as np
import pytest
from made_inputs import BOX, INTRINSICS, box_metres
from scipy.ndimage import gaussian_filter

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.evaluation.shape_scores import squared_depth_errors
from range_seg_ros.evaluation.tally import Ratio
from range_seg_ros.sensing.rays import pixel_rays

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


@pytest.mark.parametrize(("size", "height"), [(8, 1.5), (12, 1.0), (30, 0.5), (60, 0.4)])
def test_a_patch_fainter_than_the_noise_keeps_its_height(size, height):
    patch = np.s_[90 : 90 + size, 130 : 130 + size]
    depth = SLOPE + noise(0.002)
    depth[patch] -= 0.002 * height
    raw, kept = (np.mean((SLOPE - image)[patch]) for image in (depth, fitted(depth)))
    assert kept > 0.6 * raw


@pytest.mark.parametrize("factor", [1, 2])
def test_a_slab_on_a_wavy_floor_keeps_its_height(factor):
    """30 mm high and 20 cm square, at 2 m from a stereo camera that is 0.8 m above the floor."""
    slope = 0.8 * Y + 0.4
    slab = (abs(0.8 / slope - 2) < 0.1) & (abs(2 * X) < 0.1)
    waves = sum(width * gaussian_filter(noise(1), width) for width in (1, 2, 4))
    inverse = slope / (0.8 - 0.03 * slab) + 0.005 * waves / waves.std()
    depth = (1 / inverse).repeat(factor, 0).repeat(factor, 1)
    camera = Camera(300 * factor, 300 * factor, 160 * factor - 0.5, 120 * factor - 0.5)
    found = Pipeline().process(depth, camera).fitted_depth[::factor, ::factor]
    assert np.nanmean((0.8 - found * slope)[slab]) > 0.024


@pytest.mark.parametrize("distortion", [(), (0.05, 0, 0, 0)])
def test_a_free_form_surface_is_smooth_and_right(distortion):
    camera = Camera(*INTRINSICS, distortion=distortion)
    x, y = pixel_rays(camera, X.shape)
    inverse = 1 + 0.06 * np.sin(9 * x) * np.cos(7 * y)
    a, b = 0.54 * np.cos(9 * x) * np.cos(7 * y), -0.42 * np.sin(9 * x) * np.sin(7 * y)
    normals = -np.dstack([a, b, inverse - a * x - b * y])
    normals /= np.linalg.norm(normals, axis=2, keepdims=True)
    result = Pipeline().process(1 / inverse + noise(0.001), camera)
    largest = next(surface for surface in result.surfaces if surface.kind == "curved")
    inside = result.labels == largest.label
    assert largest.pixels > 10_000
    assert all(surface.rms < 0.01 for surface in result.surfaces if surface.kind == "plane")
    assert rms((result.fitted_depth - 1 / inverse)[inside]) < 0.0004
    assert rms(np.linalg.norm(result.normals - normals, axis=2)[inside]) < np.radians(2)
    kinks = np.linalg.norm(np.diff(result.normals - normals, axis=1), axis=2)[
        inside[:, 1:] & inside[:, :-1]
    ]
    assert np.quantile(kinks, 0.999) < np.radians(3)  # none where its facets meet
