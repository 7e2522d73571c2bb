"""Depth moved onto the fitted surfaces, with real detail kept and flying pixels dropped."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.gaps import gap_unit
from range_seg_ros.kernels.compiled import Scalar, allocating_kernel, helper
from range_seg_ros.scene.fitted_surfaces import FittedSurfaces
from range_seg_ros.scene.hole_filling import fill_holes
from range_seg_ros.scene.refit import refit
from range_seg_ros.scene.residuals import PATCH, noise_unit, residual_noise, residuals
from range_seg_ros.sensing.noise import Noise
from range_seg_ros.sensing.observation import Observation

# Up to the first of these many sigmas a residual is noise; from the second it is kept whole.
_PATCH_NOISE, _PATCH_DETAIL = 2.5, 4.0
_PIXEL_NOISE, _PIXEL_DETAIL = 3.5, 4.5
_LARGEST_FAINT = np.float32(0.02)  # share of depth; a larger residual would smear its patch
_FLYING_STEP = 0.005  # share of depth by which a flying pixel is off both its neighbours, at least
_FLYING_SPAN = np.float32(5)  # times that, between those neighbours; less may be a steep face


def fitted_depth(
    observation: Observation,
    noise: Noise,
    labels: NDArray[np.uint16],
    boundaries: NDArray[np.uint8],
    surfaces: FittedSurfaces,
) -> NDArray[np.float32]:
    """Metres, NaN where unknown. Pixels of no surface keep their measured depth."""
    inverse = observation.inverse
    residual, depth = np.empty_like(inverse), np.empty_like(inverse)
    residuals(inverse, observation.rays, surfaces, residual)
    refit(inverse, observation.rays, surfaces, noise, residual)
    _move(inverse, residual, labels, noise, *residual_noise(inverse, residual, noise), depth)
    fill_holes(inverse, labels, boundaries, surfaces.runs, noise, depth)
    return depth


@allocating_kernel
def _move(
    inverse: NDArray[np.float32],
    residual: NDArray[np.float32],
    labels: NDArray[np.uint16],
    noise: Noise,
    pixel_sigma: float,
    patch_sigma: float,
    depth: NDArray[np.float32],
) -> None:
    height, width = inverse.shape
    half = PATCH // 2
    sums = np.zeros(width + PATCH, np.float32)  # of each column of the patch
    row = np.zeros(width + 2, np.float32)
    per_pixel, per_patch = np.float32(1 / pixel_sigma), np.float32(1 / patch_sigma)
    for y in range(half):
        _add_row(inverse, residual, y, np.float32(1), sums)
    for y in range(height):
        _add_row(inverse, residual, y + half, np.float32(1), sums)
        _add_row(inverse, residual, y - half - 1, np.float32(-1), sums)
        above, below = inverse[max(y - 1, 0)], inverse[min(y + 1, height - 1)]
        for x in range(width):
            row[x + 1] = inverse[y, x]
        for x in range(width):
            own, off = row[x + 1], residual[y, x]
            unit = noise_unit(noise, own)
            per_unit = np.float32(1) / unit
            mean = np.float32(0)
            for k in range(PATCH):
                mean += sums[x + k]
            mean *= np.float32(1 / PATCH**2)
            kept = mean * _ramp(abs(mean) * per_unit * per_patch, _PATCH_NOISE, _PATCH_DETAIL)
            rest = off - kept
            kept += rest * _ramp(abs(rest) * per_unit * per_pixel, _PIXEL_NOISE, _PIXEL_DETAIL)

            step = gap_unit(own, unit, _FLYING_STEP)
            flying = (
                _between(row[x], own, row[x + 2], step) | _between(above[x], own, below[x], step)
            ) & ((labels[y, x] == 0) | (abs(off) > step))
            fitted = own - off + kept
            depth[y, x] = np.float32(1) / (fitted if (fitted > 0) & ~flying else np.float32(np.nan))


@helper
def _add_row(
    inverse: NDArray[np.float32],
    residual: NDArray[np.float32],
    y: int,
    sign: Scalar,
    sums: NDArray[np.float32],
) -> None:
    if 0 <= y < len(inverse):
        for x in range(inverse.shape[1]):
            off = residual[y, x]
            faint = abs(off) < _LARGEST_FAINT * inverse[y, x]
            sums[x + PATCH // 2] += sign * (off if faint else np.float32(0))


@helper
def _ramp(value: Scalar, low: float, high: float) -> Scalar:
    share = (value - np.float32(low)) * np.float32(1 / (high - low))
    return min(share if share > 0 else np.float32(0), np.float32(1))


@helper
def _between(one: Scalar, own: Scalar, other: Scalar, step: Scalar) -> bool:
    """Whether the pixel hangs in the air between its neighbours, or between one and a hole."""
    near, far = max(one, other), min(one, other)
    span = near - (far if far > 0 else own)
    return (min(near - own, own - far) > step) & (span > _FLYING_SPAN * step)
