import numpy as np
import pytest

from range_seg_ros import Camera, Config
from range_seg_ros.published.boundaries import published_boundaries
from range_seg_ros.published.surfaces import published_regions
from range_seg_ros.sensing.rays import pixel_rays

DEPTHS = {
    "holes": lambda random, shape: np.full(shape, np.inf),
    "level": lambda random, shape: np.ones(shape),
    "rough": lambda random, shape: random.normal(1, 0.003, shape),
    "noise": lambda random, shape: random.uniform(0.3, 9, shape),
    "sparse": lambda random, shape: np.where(random.random(shape) < 0.1, np.inf, 1),
    "extremes": lambda random, shape: 10.0 ** np.sort(random.integers(-6, 7, shape)),
}
CONFIGS = [
    Config(surface_components=20, surface_samples=1024, boundary_landmarks=100),
    Config(surface_components=1, surface_samples=16, surface_jump=10, boundary_landmarks=2),
    Config(
        surface_components=64, surface_angle=0.5, min_surface_pixels=1, boundary_eigenvectors=10
    ),
]


@pytest.mark.parametrize("shape", [(0, 0), (0, 5), (1, 1), (1, 40), (40, 1), (2, 2), (37, 53)])
@pytest.mark.parametrize("kind", DEPTHS)
def test_results_are_well_formed_and_repeatable(shape, kind):
    inverse = (1 / DEPTHS[kind](np.random.default_rng(0), shape)).astype(np.float32)
    inverse.flags.writeable = False
    rays = pixel_rays(Camera(500, 500, 20, 20), shape)
    for config in CONFIGS:
        labels = published_regions(inverse, rays, config)
        mask = published_boundaries(inverse, config)
        assert (labels.shape, labels.dtype) == (shape, np.int32)
        assert (mask.shape, mask.dtype) == (shape, np.uint8)
        assert set(np.unique(mask)) <= {0, 255}
        assert (np.bincount(labels.ravel())[1:] >= config.min_surface_pixels).all()
        assert not labels[inverse == 0].any()
        assert not mask[inverse == 0].any()
        assert np.array_equal(labels, published_regions(inverse, rays, config))
        assert np.array_equal(mask, published_boundaries(inverse, config))
