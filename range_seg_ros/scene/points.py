"""The measured depth as an organised point cloud."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.sensing.observation import Observation


def measured_points(observation: Observation) -> NDArray[np.float32]:
    """H x W x 3 in metres, NaN where there is no depth."""
    points = np.empty((*observation.inverse.shape, 3), np.float32)
    _project(
        observation.inverse.ravel(),
        observation.rays.x.ravel(),
        observation.rays.y.ravel(),
        points.ravel(),
    )
    return points


@kernel
def _project(inverse: Floats, ray_x: Floats, ray_y: Floats, points: Floats) -> None:
    for i in range(len(inverse)):
        z = np.float32(1) / (inverse[i] if inverse[i] > 0 else np.float32(np.nan))
        points[3 * i], points[3 * i + 1], points[3 * i + 2] = z * ray_x[i], z * ray_y[i], z
