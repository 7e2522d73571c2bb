"""How far each pixel lies from its fitted surface, and how much of that is only noise."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.neighbours import at
from range_seg_ros.kernels.compiled import Scalar, allocating_kernel, helper
from range_seg_ros.kernels.numbers import sample_position
from range_seg_ros.scene.fitted_surfaces import FittedSurfaces
from range_seg_ros.sensing.noise import Noise, pixel_noise
from range_seg_ros.sensing.rays import Rays
from range_seg_ros.surfaces.quadric import inverse_on_quadric, is_plane, quadric_in

PATCH = 5  # pixels across the window in which residuals are averaged to find faint detail
_SAMPLES = 600  # their median is good to about 5%
_LEAST_NOISE = np.float32(1e-5)  # share of depth: what float32 and the fit leave of exact depth
_SIGMAS_AT_MEDIAN = 0.6745
# Stereo's waves make residuals larger than the noise from pixel to pixel. Beyond this many times
# that noise they are the shape of something that no plane or quadric fits.
_MOST_WAVINESS = 3.0


@allocating_kernel
def residuals(
    inverse: NDArray[np.float32],
    rays: Rays,
    surfaces: FittedSurfaces,
    residual: NDArray[np.float32],
) -> None:
    """Write measured less fitted inverse depth, and 0 where there is no surface."""
    ray_x, ray_y = rays
    for run in surfaces.runs:
        y, start, end = run.row, run.start, run.end
        if run.label == 0:
            for x in range(start, end):
                residual[y, x] = 0
            continue
        q = quadric_in(surfaces.quadrics[run.label])
        if is_plane(q):
            a, b, c = np.float32(-q.x), np.float32(-q.y), np.float32(-q.z)
            for x in range(start, end):
                residual[y, x] = inverse[y, x] - (a * ray_x[y, x] + b * ray_y[y, x] + c)
        else:
            for x in range(start, end):
                fitted = inverse_on_quadric(q, ray_x[y, x], ray_y[y, x])
                residual[y, x] = inverse[y, x] - fitted


@helper
def noise_unit(noise: Noise, inverse: Scalar) -> Scalar:
    return max(pixel_noise(noise, inverse), _LEAST_NOISE * inverse)


def residual_noise(
    inverse: NDArray[np.float32], residual: NDArray[np.float32], noise: Noise
) -> tuple[float, float]:
    """The sigma of one pixel's residual and of a patch's mean, both in `noise_unit`s."""
    samples = _sample(inverse, residual, noise)
    middle = len(samples) // 2
    if middle == 0:
        return 1.0, 1.0 / PATCH
    pixel, patch = np.partition(samples, middle, axis=0)[middle].tolist()
    return (
        min(max(pixel / _SIGMAS_AT_MEDIAN, 1.0), _MOST_WAVINESS),
        min(max(patch / _SIGMAS_AT_MEDIAN, 1 / PATCH), _MOST_WAVINESS),
    )


@allocating_kernel
def _sample(
    inverse: NDArray[np.float32], residual: NDArray[np.float32], noise: Noise
) -> NDArray[np.float32]:
    height, width = inverse.shape
    samples = np.zeros((_SAMPLES, 2), np.float32)
    count = 0
    for i in range(_SAMPLES):
        y, x = sample_position(i, _SAMPLES, height, width)
        if residual[y, x] != 0:
            total = 0.0
            for dy in range(PATCH):
                for dx in range(PATCH):
                    total += at(residual, y + dy - PATCH // 2, x + dx - PATCH // 2)
            unit = noise_unit(noise, inverse[y, x])
            samples[count, 0] = abs(residual[y, x]) / unit
            samples[count, 1] = abs(total) / (PATCH * PATCH * unit)
            count += 1
    return samples[:count]
