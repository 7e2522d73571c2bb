"""Telling real detail from noise, by the mean residual of patches of three sizes."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import CellFloats, FloatImage, Floats
from range_seg_ros.kernels.compiled import (
    Scalar,
    helper,
    kernel,
    routine,
    signed,
    single,
    subroutine,
)
from range_seg_ros.scene.residuals import STEPS, Residuals, Scatter
from range_seg_ros.sensing.noise import Noise, patch_noise, pixel_noise
from range_seg_ros.surfaces.view import View

SMALL = 5  # pixels across the small patch
BLOCK = 4  # pixels a side. The middle patch is 3 blocks across, and the wide one 9

_NOISE, _DETAIL = 2.5, 4.0  # deviations of a patch's mean: it is dropped up to one, kept from two
_RIM = 4.0  # times less, that the rim of a sure patch needs to stand out
_NEAR = 0.5  # what one sure block nearby counts for
_ALL_WAVES = 2.5  # the variance of all waves, over that of those between 16 and 32 pixels
_MOST_WAVES = 9.0  # times the variance between pixels; what is larger may be a thing's shape
_LEFT_IN_MIDDLE, _LEFT_IN_WIDE = 0.7, 0.12  # shares of the waves' variance in such a patch's mean
_SAMPLING = 13  # cells from one sample to the next
_MARGIN = 4  # empty blocks about the image, for the wide patch


class Tolerance(NamedTuple):
    """A patch's mean residual has the variance `waves + grain / pixels`, in squared deviations."""

    grain: float
    small_waves: float
    middle_waves: float
    wide_waves: float


class _Sums(NamedTuple):
    total: FloatImage  # of the residuals
    pixels: FloatImage


class _Memory(NamedTuple):
    """Images of blocks, with their margin."""

    blocks: _Sums
    middle: _Sums
    wide: _Sums
    across: FloatImage  # the first half of a sum over a patch
    sure: FloatImage
    near: FloatImage


def expected_noise(view: View) -> tuple[Scatter, Tolerance]:
    """What the noise model says of the residuals."""
    noise = view.cell_map.noise
    ratio = _patch_over_pixel(noise, view.cell_map.cells.mean)
    waves = min(_ALL_WAVES * ratio**2 * (4**noise.growth - 1), _MOST_WAVES)
    total = 1 + waves
    # A pixel has half the variance of a step, and it takes a working pixel to get another sample.
    grain, share = 0.5 * view.reduction.factor**2 / total, waves / total
    tolerance = Tolerance(grain, share, _LEFT_IN_MIDDLE * share, _LEFT_IN_WIDE * share)
    return Scatter(noise, total**0.5), tolerance


@kernel
def _patch_over_pixel(noise: Noise, inverse: CellFloats) -> float:
    """The ratio of the two deviations, at the depths that the frame holds."""
    pixel = patch = 1e-30
    for cell in range(0, inverse.size, _SAMPLING):
        if inverse[cell] > 0:
            pixel += pixel_noise(noise, inverse[cell]) / inverse[cell]
            patch += patch_noise(noise, inverse[cell]) / inverse[cell]
    return patch / pixel


@helper
def ramp(value: Scalar, low: float, high: float) -> Scalar:
    """From 0 at `low` to 1 at `high`. NaN gives 0."""
    share = (value - single(low)) * single(1 / (high - low))
    return min(share if share > 0 else single(0), single(1))


@helper
def standing_out(total: Scalar, pixels: Scalar, grain: float, waves: float) -> Scalar:
    """From 0 for a patch whose residuals are noise, to 1 for one that is surely real."""
    variance = pixels * (single(STEPS**2 * waves) * pixels + single(STEPS**2 * grain))
    return ramp(total * total / variance, _NOISE**2, _DETAIL**2)


@routine
def wide_detail(residuals: Residuals, tolerance: Tolerance) -> FloatImage:
    """For each block, how surely the middle and wide patches about it stand out."""
    rows, columns = -(-residuals.shape[0] // BLOCK), -(-residuals.shape[1] // BLOCK)
    images = np.zeros((9, rows + 2 * _MARGIN, columns + 2 * _MARGIN), np.float32)
    blocks, middle, wide = (
        _Sums(images[0], images[1]),
        _Sums(images[2], images[3]),
        _Sums(images[4], images[5]),
    )
    memory = _Memory(blocks, middle, wide, images[6], images[7], images[8])
    detail = np.empty((rows, columns), np.float32)
    _sum_blocks(residuals, np.zeros((2, columns * BLOCK), np.int16), memory.blocks)
    _judge_blocks(memory, tolerance, detail)
    return detail


@kernel
def _sum_blocks(
    residuals: Residuals, sums: Annotated[NDArray[np.int16], "2, columns"], blocks: _Sums
) -> None:
    height, width = residuals.shape
    for y in range(height):
        kept = np.int16(y % BLOCK > 0)
        for x in range(width):
            sums[0, x] = sums[0, x] * kept + residuals[y, x]
            sums[1, x] = sums[1, x] * kept + (residuals[y, x] & 1)
        if y % BLOCK == BLOCK - 1 or y == height - 1:
            for column in range(sums.shape[1] // BLOCK):
                total = pixels = np.int16(0)
                for i in range(BLOCK):
                    total = np.int16(total + sums[0, column * BLOCK + i])
                    pixels = np.int16(pixels + sums[1, column * BLOCK + i])
                blocks.total[y // BLOCK + _MARGIN, column + _MARGIN] = total
                blocks.pixels[y // BLOCK + _MARGIN, column + _MARGIN] = pixels


@subroutine
def _add_three(values: Floats, step: int, sums: Floats) -> None:
    for i in range(step):
        sums[i] = sums[sums.size - 1 - i] = 0
    for i in range(values.size - 2 * step):
        sums[i + step] = values[i] + values[i + step] + values[i + 2 * step]


@subroutine
def _add_nine(values: FloatImage, step: int, across: FloatImage, sums: FloatImage) -> None:
    _add_three(values.reshape(-1), step, across.reshape(-1))
    _add_three(across.reshape(-1), step * values.shape[1], sums.reshape(-1))


@kernel
def _judge_blocks(memory: _Memory, tolerance: Tolerance, detail: FloatImage) -> None:
    (blocks, middle, wide, across, sure, near), grain = memory, tolerance.grain
    for field in range(len(blocks)):
        _add_nine(blocks[field], signed(1), across, middle[field])
        _add_nine(middle[field], signed(3), across, wide[field])
    for row in range(sure.shape[0]):
        for column in range(sure.shape[1]):
            at = row, column
            sure[at] = max(
                standing_out(middle.total[at], middle.pixels[at], grain, tolerance.middle_waves),
                standing_out(wide.total[at], wide.pixels[at], grain, tolerance.wide_waves),
            )
    _add_nine(sure, signed(2), across, near)
    for row in range(detail.shape[0]):
        for column in range(detail.shape[1]):
            at = row + _MARGIN, column + _MARGIN
            total = single(_RIM) * middle.total[at]
            likely = standing_out(total, middle.pixels[at], grain, tolerance.middle_waves)
            detail[row, column] = max(sure[at], min(single(_NEAR) * near[at], likely))
