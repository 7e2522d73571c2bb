"""How far each pixel lies from its fitted surface, in units of the noise."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import FloatImage, Floats, Records
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single
from range_seg_ros.kernels.lanes import LANES, load_lanes, store_lanes
from range_seg_ros.scene.fitted_surfaces import (
    FREE_FORM,
    FittedSurfaces,
    Planes,
    local_planes,
    rays_at,
    scratch_planes,
    shape_at,
)
from range_seg_ros.scene.tilts import find_tilts, tilt_at
from range_seg_ros.sensing.noise import Noise, pixel_noise

# In STEPS to a deviation, and odd. 0 where a pixel is on no surface, or far from its own.
Residuals = Annotated[NDArray[np.int16], "height, width"]
STEPS = 128

_FAR = 6.0  # deviations; 25 such residuals still add up in 16 bits
_OUTLIER = 3.5  # deviations from which a pixel does not tilt its surface
_LEAST_NOISE = 1e-5  # share of the depth: what float32 and the fit leave of exact depth


class Scatter(NamedTuple):
    """The noise model, as it applies to one of the caller's pixels about a fitted surface."""

    noise: Noise
    gain: float  # its deviation, over that between neighbouring pixels


class _Line(NamedTuple):
    planes: Planes
    fitted: Floats  # inverse depth


@routine
def find_residuals(inverse: FloatImage, surfaces: FittedSurfaces, scatter: Scatter) -> Residuals:
    width, residuals = inverse.shape[1], np.empty(inverse.shape, np.int16)
    line = _Line(scratch_planes(width), np.empty(width + LANES, np.float32))
    tilts = find_tilts(inverse, surfaces, scatter.noise, _OUTLIER * scatter.gain)
    _subtract(inverse, surfaces, tilts, scatter, line, residuals)
    return residuals


@helper
def deviation_at(scatter: Scatter, inverse: Scalar) -> Scalar:
    deviation = single(scatter.gain) * pixel_noise(scatter.noise, inverse)
    return max(deviation, single(_LEAST_NOISE) * inverse)


@kernel
def _subtract(
    inverse: FloatImage,
    surfaces: FittedSurfaces,
    tilts: Records,
    scatter: Scatter,
    line: _Line,
    residuals: Residuals,
) -> None:
    runs, (planes, fitted) = surfaces.runs, line
    for row in range(len(inverse)):
        for i in range(runs.first[row], runs.first[row + 1]):
            run = runs.table[i]
            if surfaces.shapes[run.surface].form == FREE_FORM:
                local_planes(surfaces, run, planes)
                for column in range(run.start, run.end, LANES):
                    x, y = rays_at(surfaces, run, column)
                    a, b = load_lanes(planes.a, column), load_lanes(planes.b, column)
                    store_lanes(fitted, column, a * x + b * y + load_lanes(planes.c, column))
            else:
                for column in range(run.start, run.end, LANES):
                    tilt = tilt_at(tilts[run.surface], row, column)
                    store_lanes(fitted, column, shape_at(surfaces, run, column) + tilt)
        for column in range(runs.width):
            own = inverse[row, column]
            off = (own - fitted[column]) / deviation_at(scatter, own)
            is_near = (abs(off) < single(_FAR)) & (fitted[column] > 0)
            steps = np.int32(single(STEPS) * off if is_near else single(0))
            residuals[row, column] = np.int32(steps | np.int32(is_near))
