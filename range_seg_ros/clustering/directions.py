"""Unit vectors as points of the plane, by Lambert's equal-area projection about (0, 0, -1).

Unit vectors themselves would give every component of a mixture a singular covariance. Near the
centre, which faces the camera, a distance in the plane is an angle in radians.
"""

import numpy as np

from range_seg_ros.kernels.compiled import Scalar, allocating_kernel


@allocating_kernel
def projected(x: Scalar, y: Scalar, z: Scalar) -> tuple[Scalar, Scalar]:
    """The point of a unit vector. Takes numbers, or arrays of one shape."""
    scale = np.sqrt(np.float32(2) / np.maximum(np.float32(1) - z, np.float32(1e-3)))
    return x * scale, y * scale


@allocating_kernel
def direction(x: float, y: float) -> tuple[float, float, float]:
    """The unit vector at a point."""
    half = min(0.25 * (x * x + y * y), 1.0)
    scale = np.sqrt(1 - half)
    return x * scale, y * scale, 2 * half - 1
