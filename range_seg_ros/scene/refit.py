"""A last tilt and shift of each surface towards all of its pixels.

Surfaces are fitted to the cells inside them. On a small face the pixels along its border are much
of the evidence, and without them the fit follows a stereo camera's waves.
"""

import numpy as np

from range_seg_ros.kernels.arrays import FloatImage, Ints, Records
from range_seg_ros.kernels.compiled import double, kernel, single
from range_seg_ros.kernels.solvers import MOMENTS, add_sample, fit_plane
from range_seg_ros.scene.fitted_surfaces import FittedSurfaces
from range_seg_ros.sensing.noise import Noise, pixel_noise
from range_seg_ros.sensing.rays import Rays

_OUTLIER = np.float32(12)  # times the noise from pixel to pixel: above waves, below flying pixels
_FEWEST_PIXELS = 20
_LARGE = 20_000  # pixels; the border of a surface this large no longer matters


def refit(
    inverse: FloatImage, rays: Rays, surfaces: FittedSurfaces, noise: Noise, residual: FloatImage
) -> None:
    """Take from each shape's residuals the plane that fits them best."""
    count = len(surfaces.quadrics)
    memory = np.zeros(count, np.int32), np.zeros(count, MOMENTS)
    _refit(inverse, rays, surfaces.runs, noise, memory, residual)


@kernel
def _refit(
    inverse: FloatImage,
    rays: Rays,
    runs: Records,
    noise: Noise,
    memory: tuple[Ints, Records],
    residual: FloatImage,
) -> None:
    sizes, moments = memory
    for run in runs:
        sizes[run.label] += run.end - run.start
    for run in runs:
        if run.label and sizes[run.label] <= _LARGE:
            y, sums = run.row, moments[run.label]
            for x in range(run.start, run.end):
                near = abs(residual[y, x]) < _OUTLIER * pixel_noise(noise, inverse[y, x])
                off = double(residual[y, x]) if near else 0.0
                add_sample(sums, double(rays.x[y, x]), double(rays.y[y, x]), off, 1.0 * near)
    for run in runs:
        if moments[run.label].n >= _FEWEST_PIXELS:
            y, plane = run.row, fit_plane(moments[run.label])
            a, b, c = single(plane.a), single(plane.b), single(plane.c)
            for x in range(run.start, run.end):
                residual[y, x] -= a * rays.x[y, x] + b * rays.y[y, x] + c
