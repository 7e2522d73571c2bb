"""The measured depth as an organised point cloud."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.kernels.compiled import Scalar, helper, kernel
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


@helper
def point_on(inverse: Scalar, ray_x: Scalar, ray_y: Scalar) -> tuple[Scalar, Scalar, Scalar]:
    z = np.float32(1) / (inverse if inverse > 0 else np.float32(np.nan))
    return z * ray_x, z * ray_y, z


@kernel
def _project(inverse: Floats, ray_x: Floats, ray_y: Floats, points: Floats) -> None:
    for i in range(len(inverse)):
        points[3 * i], points[3 * i + 1], points[3 * i + 2] = point_on(
            inverse[i], ray_x[i], ray_y[i]
        )
