"""A last tilt and shift of each surface towards all of its pixels.

Surfaces are fitted to the cells inside them. On a small face the pixels along its border are much
of the evidence, and without them the fit follows a stereo camera's waves.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.step_noise import StepNoise, noise_at
from range_seg_ros.compiled import Scalar, double, helper, kernel

_OUTLIER = np.float32(12)  # times the noise from pixel to pixel: above waves, below flying pixels
_FEWEST_PIXELS = 20
_LARGE = 20_000  # pixels; the border of a surface this large no longer matters
_LEAST_SPREAD = 1e-3  # of a round patch's; a surface that is only a line cannot be tilted


@kernel
def refit(
    inverse: NDArray[np.float32],
    ray_x: NDArray[np.float32],
    ray_y: NDArray[np.float32],
    runs: NDArray[np.uint32],
    owners: NDArray[np.int32],
    surface_count: int,
    noise: StepNoise,
    residual: NDArray[np.float32],
) -> None:
    """Take from each surface's residuals the plane that fits them best."""
    sizes = np.zeros(surface_count, np.int64)
    for i in range(len(runs)):
        if owners[i] >= 0:
            sizes[owners[i]] += runs[i, 2] - runs[i, 1]

    sums = np.zeros((surface_count, 9))
    for i in range(len(runs)):
        y, start, end, owner = runs[i, 0], runs[i, 1], runs[i, 2], owners[i]
        if owner < 0 or sizes[owner] > _LARGE:
            continue
        n = u = v = uu = uv = vv = r = ru = rv = 0.0
        for x in range(start, end):
            off = residual[y, x]
            near = abs(off) < _OUTLIER * noise_at(noise, inverse[y, x])
            a, b = (double(ray_x[y, x]), double(ray_y[y, x]))
            weight, value = (1.0 if near else 0.0), (double(off) if near else 0.0)
            n, u, v = n + weight, u + weight * a, v + weight * b
            uu, uv, vv = uu + weight * a * a, uv + weight * a * b, vv + weight * b * b
            r, ru, rv = r + value, ru + value * a, rv + value * b
        for k, total in enumerate((n, u, v, uu, uv, vv, r, ru, rv)):
            sums[owner, k] += total

    for i in range(len(runs)):
        y, start, end, owner = runs[i, 0], runs[i, 1], runs[i, 2], owners[i]
        if owner < 0 or sums[owner, 0] < _FEWEST_PIXELS:
            continue
        along_x, along_y, shift = _plane(sums, owner)
        for x in range(start, end):
            residual[y, x] -= along_x * ray_x[y, x] + along_y * ray_y[y, x] + shift


@helper
def _plane(sums: NDArray[np.float64], owner: int) -> tuple[Scalar, Scalar, Scalar]:
    n = sums[owner, 0]
    u, v, r = sums[owner, 1] / n, sums[owner, 2] / n, sums[owner, 6] / n
    uu, uv, vv = sums[owner, 3] / n - u * u, sums[owner, 4] / n - u * v, sums[owner, 5] / n - v * v
    ru, rv = sums[owner, 7] / n - r * u, sums[owner, 8] / n - r * v
    determinant = uu * vv - uv * uv
    scale = 1 / determinant if determinant > _LEAST_SPREAD * (uu + vv) ** 2 / 4 else 0.0
    a, b = (ru * vv - rv * uv) * scale, (rv * uu - ru * uv) * scale
    return np.float32(a), np.float32(b), np.float32(r - a * u - b * v)
