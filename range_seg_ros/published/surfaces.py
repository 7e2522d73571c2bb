"""Surfaces from a Gaussian mixture of normals: the flow chart of Xiang and Wang (2003)."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.config import Config
from range_seg_ros.published.jumps import find_jumps, label_jumps
from range_seg_ros.published.mixtures import (
    adaptive_clustering,
    nearest_means,
    sample_normals,
    select_model,
)
from range_seg_ros.published.normals import find_normals
from range_seg_ros.published.pixels import depth_of
from range_seg_ros.published.regions import connect_regions, merge_regions
from range_seg_ros.sensing.rays import Rays


def published_regions(
    inverse: NDArray[np.float32], rays: Rays, config: Config
) -> NDArray[np.int32]:
    """(H, W) labels from inverse depth: regions are numbered from 1, largest first; 0 is none."""
    t_jump = t_point = config.surface_jump  # metres
    t_angle = np.radians(config.surface_angle)
    t_area = config.min_surface_pixels

    depth = depth_of(inverse)
    jumps = find_jumps(depth, t_jump)
    normals = find_normals(np.where(jumps, np.float32(0), depth), rays, t_point)
    if not normals.any():
        return np.zeros(inverse.shape, np.int32)

    samples = sample_normals(normals, config.surface_samples, t_angle)
    runs = adaptive_clustering(samples, config.surface_components, t_angle)
    mixture = select_model(runs)
    initial = connect_regions(nearest_means(normals, mixture))

    merged = merge_regions(initial, depth, rays, t_angle, t_area)
    return label_jumps(merged, jumps)
