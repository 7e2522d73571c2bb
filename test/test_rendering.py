"""The renderer's truth, held to geometry worked out another way."""

import numpy as np
import pytest
from scipy.ndimage import binary_erosion, maximum_filter

from range_seg_ros.evaluation.boundary_scores import SURE
from range_seg_ros.evaluation.rendering import SENSORS, THINGS, render, swaying_loop, tabletop
from range_seg_ros.evaluation.rendering.things import BOOK_THICKNESS
from range_seg_ros.sensing.rays import pixel_rays

SMALL = (320, 240)


def exact_points(sample):
    x, y = pixel_rays(sample.camera, sample.depth.shape)
    return np.dstack([x, y, np.ones_like(x)]) * sample.exact_depth[..., None].astype(float)


@pytest.mark.parametrize("thing", THINGS)
def test_true_shapes_and_normals_fit_the_exact_points(thing):
    sample = render(tabletop(1, [thing], distance=0.5), "ideal", SMALL)
    points = exact_points(sample)
    assert sample.surfaces[sample.objects > 0].any()
    assert ((sample.exact_normals * points).sum(2) <= 0).all()
    for label, (kind, normal, radius) in sample.shapes.items():
        on, normals = (image[sample.surfaces == label] for image in (points, sample.exact_normals))
        assert (label in sample.curved) == (kind != "plane")
        if kind == "plane":
            assert np.ptp(on @ normal) < 1e-4
            assert np.allclose(normals, normal, atol=1e-5)
        else:
            # One radius along the normals, points gather on the centre or on the axis.
            spreads = [
                np.linalg.eigvalsh(np.cov((on + side * radius * normals).T)) for side in (-1, 1)
            ]
            assert min(spread[2 if kind == "sphere" else 1] for spread in spreads) < 1e-9


@pytest.mark.parametrize("angle", [0, 130])
def test_the_pose_puts_the_book_on_the_table(angle):
    scene = tabletop(2, ["book"])
    sample = render(scene, "ideal", SMALL, angle)
    heights = exact_points(sample) @ scene.pose(angle)[2, :3] + scene.pose(angle)[2, 3]
    assert np.median(heights[sample.objects == 1]) == pytest.approx(BOOK_THICKNESS, abs=1e-5)


def test_sure_boundaries_are_the_near_side_of_steps():
    sample = render(tabletop(3, ["ball"]), "ideal", SMALL)
    ball, sure = sample.objects == 1, sample.boundary == SURE
    rim = ball & ~binary_erosion(ball, np.ones((3, 3)))
    assert sure[rim].mean() > 0.8
    assert not sure[maximum_filter(ball, 5) & ~rim].any()
    assert (maximum_filter(sample.exact_depth, 3) - sample.exact_depth)[sure].min() > 0.02


@pytest.mark.parametrize(
    ("sensor", "least", "most"),
    [("ideal", 0.2, 0.4), ("structured", 1.2, 2.5), ("stereo", 1.5, 3.5), ("tof", 2, 3.5)],
)
def test_noise_in_millimetres_at_one_metre(sensor, least, most):
    sample = render(tabletop(0, [], distance=1.0), sensor)
    error = (sample.metres - sample.exact_depth)[200:280, 120:520]
    assert least < 1000 * np.nanstd(error) < most
    assert np.isnan(error).any() == (sensor != "ideal")


@pytest.mark.parametrize("sensor", ["structured", "stereo"])
def test_shadows_fall_to_the_left_of_things(sensor):
    sample = render(tabletop(0, ["can"]), sensor)
    row = np.nonzero(sample.objects)[0].min() + 15
    left, right = np.flatnonzero(sample.objects[row])[[0, -1]]
    assert not sample.depth[row, left - 3 : left - 1].any()
    assert sample.depth[row, right + 2 : right + 6].all()


@pytest.mark.parametrize("sensor", SENSORS)
def test_a_seed_fixes_the_frame_at_any_size(sensor):
    first, again, other = (render(tabletop(seed), sensor, (101, 37)).depth for seed in (5, 5, 6))
    assert first.shape == (37, 101)
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_the_loop_closes_without_a_jump():
    frames = np.array(list(swaying_loop(tabletop(0), 24, "ideal", (160, 120))), float)
    changes = np.abs(frames - np.roll(frames, 1, axis=0)).mean((1, 2))
    assert changes.min() > 0
    assert changes[0] < 1.2 * changes[1:].max()
