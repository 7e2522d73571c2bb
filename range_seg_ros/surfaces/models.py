"""One form for every surface: a quadric, of which a plane is the simplest.

Its coefficients are those of (xx, yy, zz, xy, xz, yz, x, y, z, 1) in metres, signed so that the
gradient points towards the camera on the visible side.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.planes import NOISE, RESIDUAL, A, B, C, N, slant_of

# A model is one row: ten coefficients, then these.
KIND = 10
SCATTER = 11  # the variance of its cells about it, in units of the noise's
REACH = 12  # how far from it a pixel may lie, in deviations
RADIUS, CENTRE, AXIS = 13, 14, 17  # of cylinders and spheres
MODEL_COLUMNS = 20
PLANE, CYLINDER, SPHERE, CURVED = range(4)

_NEAR = 3.0  # deviations from a surface within which a pixel may join it
_NEAR_CURVED = 8.0  # the same on curved ones, whose depth changes fast towards the silhouette
_MOST_SCATTER = 9.0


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
        near = _NEAR * np.sqrt(slant_of(regions, i)) if models[i, KIND] == PLANE else _NEAR_CURVED
        models[i, REACH] = near * np.sqrt(min(max(models[i, SCATTER], 1.0), _MOST_SCATTER))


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
