"""A last tilt and shift of each small surface towards all of its pixels.

Surfaces are fitted to the cells inside them. On a small face the pixels along its border are much
of the evidence, and without them the fit follows a stereo camera's waves.
"""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import FloatImage, Floats, Record, Records
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single
from range_seg_ros.kernels.lanes import LANES, load_lanes, magnitude, store_lanes, where
from range_seg_ros.kernels.solvers import Moments, fit_plane
from range_seg_ros.scene.fitted_surfaces import COUNTING, FREE_FORM, FittedSurfaces, shape_at
from range_seg_ros.sensing.noise import Noise, pixel_noise

# Inverse depth to add at a pixel: `shift` at (row, column), and so much more for each step away.
TILT = np.dtype(
    [(name, np.float32) for name in ("row", "column", "per_row", "per_column", "shift")]
)

_FEWEST_PIXELS = 20
_SAMPLED = 6000  # pixels; on a larger surface, every third row is enough
_LARGE = 20_000  # pixels; the border of a surface this large no longer matters

_FIELDS = len(Moments._fields)
# For each surface, the fields of Moments in their order, each summed in sixteen lanes.
_Sums = Annotated[NDArray[np.float32], "surfaces, _FIELDS * LANES"]


@routine
def find_tilts(inverse: FloatImage, surfaces: FittedSurfaces, noise: Noise, far: float) -> Records:
    """A TILT for each of the runs' surfaces. From `far` pixel noises on, a pixel is left out."""
    tilts = np.zeros(len(surfaces.shapes), TILT)
    sums = np.zeros((len(tilts), _FIELDS * LANES), np.float32)
    _fit(inverse.reshape(-1), surfaces, noise, far, sums, tilts)
    return tilts


@helper
def tilt_at(tilt: Record, row: int, column: int) -> Scalar:
    """For sixteen pixels of a row."""
    across = load_lanes(COUNTING, 0) + (single(column) - tilt.column)
    return tilt.per_column * across + (tilt.per_row * (single(row) - tilt.row) + tilt.shift)


@kernel
def _fit(
    inverse: Floats, surfaces: FittedSurfaces, noise: Noise, far: float, sums: _Sums, tilts: Records
) -> None:
    for run in surfaces.runs.table:  # any place on the surface keeps the sums small
        tilts[run.surface].row, tilts[run.surface].column = run.row, run.start
    for run in surfaces.runs.table:
        shape, tilt = surfaces.shapes[run.surface], tilts[run.surface]
        if shape.form == FREE_FORM or not 0 < shape.pixels <= (_SAMPLED if run.row % 3 else _LARGE):
            continue
        first, y = run.row * surfaces.runs.width, single(run.row) - tilt.row
        reach = single(far) * pixel_noise(noise, inverse[first + run.start])
        for column in range(run.start, min(run.end, inverse.size - first - LANES + 1), LANES):
            off = load_lanes(inverse, first + column) - shape_at(surfaces, run, column)
            counts = (load_lanes(COUNTING, 0) < run.end - column) & (magnitude(off) < reach)
            x = where(counts, load_lanes(COUNTING, 0) + (single(column) - tilt.column), 0)
            n, w = where(counts, 1, 0), where(counts, off, 0)
            terms = n, x, n * y, w, x * x, x * y, n * (y * y), x * w, w * y
            for i in range(len(terms)):
                own = sums[run.surface]
                store_lanes(own, i * LANES, load_lanes(own, i * LANES) + terms[i])
    for i in range(len(tilts)):
        m, tilt = sums[i], tilts[i]
        moments = Moments(
            _total(m, 0), _total(m, 1), _total(m, 2), _total(m, 3), _total(m, 4),
            _total(m, 5), _total(m, 6), _total(m, 7), _total(m, 8), 0.0,
        )  # fmt: skip
        if moments.n >= _FEWEST_PIXELS:
            tilt.per_column, tilt.per_row, tilt.shift, _ = fit_plane(moments)


@helper
def _total(sums: Floats, field: int) -> float:
    total = 0.0
    for lane in range(LANES):
        total += sums[field * LANES + lane]
    return total
