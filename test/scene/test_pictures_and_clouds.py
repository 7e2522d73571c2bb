"""Points, normals and the preview."""

import numpy as np
import pytest
from made_inputs import INTRINSICS, box_metres

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.scene.edges import Edge

CAMERA = Camera(*INTRINSICS)


def test_points_are_the_measured_depth_along_the_rays():
    depth = box_metres()
    depth[5:9, 5:9] = np.nan
    v, u = np.indices(depth.shape)
    expected = np.dstack([(u - 159.5) / 300 * depth, (v - 119.5) / 300 * depth, depth])
    np.testing.assert_allclose(Pipeline().process(depth, CAMERA).points, expected, rtol=1e-5)


@pytest.mark.parametrize("sensor", ["ideal", "structured", "tof"])
def test_normals_follow_flat_and_curved_faces(sensor):
    sample = render(tabletop(2, ["can", "ball", "box", "bowl"]), sensor)
    result = Pipeline().process(sample.depth, sample.camera)
    known = result.labels > 0
    assert np.array_equal(np.isfinite(result.normals).all(axis=2), known)
    np.testing.assert_allclose(np.linalg.norm(result.normals[known], axis=1), 1, atol=1e-5)
    assert ((result.normals * result.points).sum(axis=2)[known] < 0).all()
    errors = np.degrees(np.arccos((result.normals * sample.exact_normals).sum(axis=2).clip(-1, 1)))
    curved = np.isin(sample.surfaces, list(sample.curved))
    assert np.median(errors[known & ~curved]) < 0.5
    assert np.median(errors[known & curved]) < 3


def test_the_preview_shows_surfaces_in_steady_colours_under_white_boundaries():
    pipeline, depth = Pipeline(), box_metres()
    depth[:20, :20] = 0
    result = pipeline.process(depth, CAMERA)
    picture = result.preview
    assert picture.shape == (240, 320, 3) and picture.dtype == np.uint8
    assert np.array_equal((picture == 255).all(axis=2), result.boundaries > 0)
    assert not picture[:20, :20].any()
    assert abs(picture[100, 140].astype(int) - picture[200, 20]).max() > 60
    later = pipeline.process(box_metres(seed=1, shift=3), CAMERA).preview
    np.testing.assert_allclose(later[[100, 200], [140, 20]], picture[[100, 200], [140, 20]], atol=1)


def test_any_array_gives_consistent_outputs():
    random = np.random.default_rng(0)
    for _ in range(150):
        shape = random.choice([1, 2, 3, 5, 17, 64, 65, 130], 2)
        block = random.choice([1, 7, 30])
        coarse = random.choice([0, np.nan, 1e-6, 0.5, 0.52, 2, 1e6], shape // block + 1)
        depth = np.kron(coarse, np.ones((block, block)))[: shape[0], : shape[1]]
        depth = depth * random.normal(1, random.choice([0, 0.002]), shape)
        result = Pipeline().process(depth, CAMERA)
        measured = np.isfinite(result.points).all(axis=2)
        assert result.edges.max() <= max(Edge) and not result.edges[~measured].any()
        assert np.array_equal(result.preview.any(axis=2), measured)
        assert not (np.isinf(result.fitted_depth) | (result.fitted_depth <= 0)).any()
        assert np.isnan(result.normals[~measured]).all()
