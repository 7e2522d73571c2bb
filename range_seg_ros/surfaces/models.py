"""One form for every surface: a quadric, of which a plane is the simplest.

Its coefficients are those of (xx, yy, zz, xy, xz, yz, x, y, z, 1) in metres, signed so that the
gradient points towards the camera on the visible side.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.planes import NOISE, RESIDUAL, A, B, C, N

# A model is one row: ten coefficients, then these.
KIND, SCATTER = 10, 11  # SCATTER: the variance of its cells about it, in units of the noise's
MODEL_COLUMNS = 12
PLANE, CYLINDER, SPHERE, CURVED = range(4)


@kernel
def set_planes(regions: NDArray, models: NDArray) -> None:
    """Give every region that is not curved its current plane."""
    for i in range(regions.shape[0]):
        if models[i, KIND] == PLANE and regions[i, N] > 0:
            models[i, 6], models[i, 7], models[i, 8] = (
                -regions[i, A],
                -regions[i, B],
                -regions[i, C],
            )
            models[i, 9], models[i, SCATTER] = 1.0, regions[i, RESIDUAL] / regions[i, NOISE]


@helper
def inverse_depth_on(models: NDArray, i: int, x: float, y: float) -> float:
    """Where a ray meets a surface. A ray that misses it gets a value that falls away behind it."""
    linear = models[i, 6] * x + models[i, 7] * y + models[i, 8]
    if models[i, KIND] == PLANE:
        return -linear
    square = x * (models[i, 0] * x + models[i, 3] * y + models[i, 4])
    square += y * (models[i, 1] * y + models[i, 5]) + models[i, 2]
    discriminant = linear * linear - 4 * models[i, 9] * square
    return (np.sqrt(max(discriminant, 0.0)) - linear) / (2 * models[i, 9])


@helper
def gradient_at(
    models: NDArray, i: int, x: float, y: float, z: float
) -> tuple[float, float, float]:
    """The surface's normal at a point, not of unit length."""
    m = models
    return (
        2 * m[i, 0] * x + m[i, 3] * y + m[i, 4] * z + m[i, 6],
        2 * m[i, 1] * y + m[i, 3] * x + m[i, 5] * z + m[i, 7],
        2 * m[i, 2] * z + m[i, 4] * x + m[i, 5] * y + m[i, 8],
    )
