"""Depth moved onto the fitted surfaces, with real detail kept and flying pixels dropped."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.gaps import gap_unit
from range_seg_ros.kernels.arrays import ByteImage, FloatImage, Floats, LabelImage
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single
from range_seg_ros.scene.detail import (
    BLOCK,
    SMALL,
    Tolerance,
    expected_noise,
    ramp,
    standing_out,
    wide_detail,
)
from range_seg_ros.scene.fitted_surfaces import FittedSurfaces
from range_seg_ros.scene.hole_filling import fill_holes
from range_seg_ros.scene.residuals import STEPS, Residuals, Scatter, deviation_at, find_residuals
from range_seg_ros.surfaces.view import View

_NOISE, _DETAIL = 3.5, 4.5  # deviations of one pixel: it is dropped up to one, kept from two
_FLYING_STEP = 0.005  # share of depth by which a flying pixel is off both its neighbours, at least
_FLYING_SPAN = 5.0  # times that, between those neighbours; less may be a steep face
_REACH = SMALL // 2


class _Evidence(NamedTuple):
    residuals: Residuals
    wide: FloatImage  # by block, how surely wide patches stand out
    scatter: Scatter
    tolerance: Tolerance


class _Line(NamedTuple):
    """What is known along one row of pixels."""

    totals: NDArray[np.int16]  # of the residuals in each column of the small patch, with margins
    counts: NDArray[np.int16]
    inverse: Floats  # with a margin of one pixel
    wide: Floats


def fitted_depth(
    view: View, labels: LabelImage, boundaries: ByteImage, surfaces: FittedSurfaces
) -> FloatImage:
    """Metres, NaN where unknown. Pixels of no surface keep their measured depth."""
    return _fit(view.given.inverse, labels, boundaries, surfaces, expected_noise(view))


@routine
def _fit(
    inverse: FloatImage,
    labels: LabelImage,
    boundaries: ByteImage,
    surfaces: FittedSurfaces,
    expected: tuple[Scatter, Tolerance],
) -> FloatImage:
    (scatter, tolerance), width = expected, labels.shape[1]
    residuals, depth = (
        find_residuals(inverse, surfaces, scatter),
        np.empty(inverse.shape, np.float32),
    )
    sums, rows = np.zeros((2, width + SMALL), np.int16), np.zeros((2, width + BLOCK), np.float32)
    line = _Line(sums[0], sums[1], rows[0], rows[1])
    evidence = _Evidence(residuals, wide_detail(residuals, tolerance), scatter, tolerance)
    _move(inverse, evidence, line, depth)
    fill_holes(inverse, labels, boundaries, surfaces.runs.table, scatter.noise, depth)
    return depth


@kernel
def _move(inverse: FloatImage, evidence: _Evidence, line: _Line, depth: FloatImage) -> None:
    (height, width), (residuals, wide, scatter, tolerance) = inverse.shape, evidence
    for y in range(-_REACH, height):
        _slide(residuals, y + _REACH, y - _REACH - 1, line)
        if y < 0:
            continue
        for column in range(0 if y % BLOCK else wide.shape[1]):
            for i in range(BLOCK):
                line.wide[column * BLOCK + i] = wide[y // BLOCK, column]
        for x in range(width):
            line.inverse[x + 1] = inverse[y, x]
        above, below = inverse[max(y - 1, 0)], inverse[min(y + 1, height - 1)]
        for x in range(width):
            total = count = np.int16(0)
            for i in range(SMALL):
                total = np.int16(total + line.totals[x + i])
                count = np.int16(count + line.counts[x + i])
            sure = standing_out(
                single(total), single(count), tolerance.grain, tolerance.small_waves
            )
            rest = single(residuals[y, x]) - max(sure, line.wide[x]) * single(total) / single(count)
            dropped = rest - rest * ramp(abs(rest), _NOISE * STEPS, _DETAIL * STEPS)

            own = line.inverse[x + 1]
            deviation = deviation_at(scatter, own)
            step = gap_unit(own, deviation * single(1 / scatter.gain), _FLYING_STEP)
            flying = _between(line.inverse[x], own, line.inverse[x + 2], step)
            flying |= _between(above[x], own, below[x], step)
            fitted = own - dropped * deviation * single(1 / STEPS)
            unmoved = single(np.nan) if flying | (own == 0) else own
            depth[y, x] = single(1) / (fitted if residuals[y, x] else unmoved)


@helper
def _slide(residuals: Residuals, gained: int, lost: int, line: _Line) -> None:
    """Move the small patch down by a row. Rows outside the image count for nothing."""
    height, width = residuals.shape
    gains, loses = np.int16(-1 * (gained < height)), np.int16(-1 * (lost >= 0))
    for x in range(width):
        new, old = residuals[min(gained, height - 1), x] & gains, residuals[max(lost, 0), x] & loses
        line.totals[x + _REACH] += new - old
        line.counts[x + _REACH] += (new & 1) - (old & 1)


@helper
def _between(one: Scalar, own: Scalar, other: Scalar, step: Scalar) -> bool:
    """Whether the pixel hangs in the air between its neighbours, or between one and a hole."""
    near, far = max(one, other), min(one, other)
    span = near - (far if far > 0 else own)
    return (min(near - own, own - far) > step) & (span > single(_FLYING_SPAN) * step)
