import numpy as np
import pytest
from plain_scenes import CAMERA, X, Y, round_thing
from scipy.ndimage import gaussian_filter

from range_seg_ros import Pipeline

SLOPE = 1.0 / (1 - 0.5 * X + 0.3 * Y)


@pytest.mark.parametrize("side", [40, 120])
@pytest.mark.parametrize("waves", [0, 1, 3], ids=["white", "grainy", "wavy"])
def test_it_matches_the_scatter_of_repeated_measurements(side, waves):
    rng, patch = np.random.default_rng(0), np.s_[60 : 60 + side, 100 : 100 + side]
    planes = []
    for _ in range(30):
        noise, depth = gaussian_filter(rng.normal(size=X.shape), waves), np.zeros(X.shape)
        depth[patch] = (SLOPE + 0.003 * noise / noise.std())[patch]
        planes.append(Pipeline().process(depth, CAMERA).surfaces[0])
    real = np.cov([[*plane.normal, plane.offset] for plane in planes], rowvar=False)
    stated = np.mean([plane.covariance for plane in planes], axis=0)
    for direction in [*np.eye(4), np.append(planes[0].centroid, 1)]:
        ratio = np.sqrt((direction @ real @ direction) / (direction @ stated @ direction))
        assert (1 / 3 if waves == 1 else 0.5) < ratio < 2  # grain is taken for longer waves


def test_only_planes_have_one_and_it_keeps_the_normal_a_unit_vector():
    wall, ball = Pipeline().process(round_thing(0.1, 1), CAMERA).surfaces
    assert ball.covariance is None
    assert np.allclose(wall.covariance, wall.covariance.T, atol=1e-20)
    least, *others = np.linalg.eigvalsh(wall.covariance)
    assert min(others) > 0 and abs(least) < 1e-9 * max(others)
    assert abs(wall.covariance @ np.append(wall.normal, 0)).max() < 1e-9 * max(others)
