"""Working at the resolution at which depth was really measured.

Depth that was enlarged by repeating pixels, or scattered over a larger colour image, is packed
densely again. So is that of a camera whose matching is far coarser than its pixels. Results then
return to the caller's pixels.
"""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.kernels.arrays import Bytes, FloatImage, Floats, Ids, Ints, LabelImage
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed, single
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.numbers import sample_position
from range_seg_ros.sensing.noise import Noise
from range_seg_ros.sensing.observation import Observation

_LARGEST_FACTOR = 7  # blocks any larger could be surfaces of their own
_SMALLEST_SIDE = 24  # pixels that must be left
_LINES = 12  # rows or columns along which repeats are looked for
_FEWEST_CHANGES = 0.2  # slight ones per block along them; with fewer, the blocks are real
_PATCHES, _PATCH = 64, 12  # how many squares are searched for scattered depth, and their side
_DENSEST = 0.6  # share of pixels with depth, above which cells can be fitted as they are
_SCATTERED = 0.5  # share of the measured pixels that have a hole to their right or below
_SAME_SURFACE = 0.04  # share of the depth, per pixel of the factor, within which a label passes on
_SAME_BLOCK = 0.02  # share of the depth; any block holds about four real samples at most
_STRAY = 3.0  # a pixel so many times as near as the rest of its block is left out
_SMALLEST_HALVED = 300_000  # pixels
_USUAL_FOCAL = 600.0  # pixels; a longer lens than this needs less growth to be oversampled
_OVERSAMPLED = 0.5  # the growth of the noise from 16 to 32 pixels from which it is
_HYSTERESIS = 0.2  # on either side of that, since a change of resolution costs a stream its ids


class Reduction(NamedTuple):
    """Each block of `factor` pixels a side becomes one. The first starts at `top` and `left`."""

    factor: int = 1
    top: int = 0
    left: int = 0


class _Line(NamedTuple):
    """One row of blocks, spread over the caller's pixels."""

    labels: Ids
    inverse: Floats
    is_off: Bytes  # whether a pixel lies off its block
    columns: Ints  # those that do


def find_reduction(inverse: FloatImage) -> Reduction:
    most = min(_LARGEST_FACTOR, min(inverse.shape) // _SMALLEST_SIDE)
    if most < 2:
        return Reduction()
    height, width = inverse.shape
    across, left = _repeats(inverse.reshape(-1), (height, width), (width, 1))
    if 1 < across <= most:
        down, top = _repeats(inverse.reshape(-1), (width, height), (1, width))
        if down == across:
            return Reduction(across, top, left)
    density = _scattered_density(inverse)
    if density < _DENSEST:
        return Reduction(min(max(round(density**-0.5), 2), most))
    return Reduction()


def is_oversampled(observation: Observation, noise: Noise, so_far: bool | None) -> bool:
    """Whether the noise comes in waves so long that every second pixel tells all there is.

    `so_far` is the answer for the same camera's last frame, if there was one.
    """
    growth = noise.growth * max(observation.camera.fx / _USUAL_FOCAL, 1.0)
    least = _OVERSAMPLED + {None: 0, True: -_HYSTERESIS, False: _HYSTERESIS}[so_far]
    return observation.inverse.size >= _SMALLEST_HALVED and growth > least


def reduced(observation: Observation, reduction: Reduction) -> Observation:
    """Each block keeps the mean of its nearest surface, since the background shows through.

    Colour and the mask are left behind, for `sampled` to bring where they are needed.
    """
    factor, top, left = reduction
    if factor == 1:
        return observation
    height, width = observation.inverse.shape
    inverse = np.empty(((height - top) // factor, (width - left) // factor), np.float32)
    _reduce(observation.inverse, reduction, inverse)
    camera = _of_blocks(observation.camera, reduction)
    return Observation(
        inverse, camera, observation.depth_step, None, observation.pose, observation.stamp
    )


def sampled(image: NDArray, reduction: Reduction, shape: tuple[int, ...]) -> NDArray:
    """The middle pixel of each block of a picture or a mask, for a reduced image of this shape."""
    factor, top, left = reduction
    if factor == 1:
        return image
    rows = image[top + factor // 2 :: factor][: shape[0]]
    return rows.take(left + factor // 2 + factor * np.arange(shape[1]), axis=1)


@lru_cache(maxsize=8)
def _of_blocks(camera: Camera, reduction: Reduction) -> Camera:
    factor, top, left = reduction
    middle = (factor - 1) / 2
    return replace(
        camera,
        fx=camera.fx / factor,
        fy=camera.fy / factor,
        cx=(camera.cx - left - middle) / factor,
        cy=(camera.cy - top - middle) / factor,
    )


@routine
def enlarged_labels(
    labels: LabelImage, small: FloatImage, inverse: FloatImage, reduction: Reduction
) -> LabelImage:
    """Each pixel of `inverse` takes the label of the block about it that is nearest in depth."""
    if reduction.factor == 1:
        return labels
    image, width = np.empty(inverse.shape, np.uint16), inverse.shape[1]
    line = _Line(
        np.empty(width, np.uint16),
        np.empty(width, np.float32),
        cleared_flags(width),
        np.empty(width, np.int32),
    )
    _enlarge(labels, small, inverse, reduction, line, image)
    return image


@kernel
def _repeats(flat: FloatImage, shape: tuple[int, int], steps: tuple[int, int]) -> tuple[int, int]:
    """The period and the phase at which values change along some lines."""
    period, phase, changes, measured = 0, -1, 0, 0
    for line in range(shape[0] // (2 * _LINES), shape[0], shape[0] // _LINES):
        for at in range(1, shape[1]):
            pixel = line * steps[0] + at * steps[1]
            measured += flat[pixel] > 0
            if flat[pixel] != flat[pixel - steps[1]]:
                phase = at if phase < 0 else phase
                period = math.gcd(period, abs(at - phase))
                changes += abs(flat[pixel] - flat[pixel - steps[1]]) < _SAME_SURFACE * flat[pixel]
                if period == 1:
                    return 1, 0
    if period == 0 or changes * period < _FEWEST_CHANGES * measured:
        return 1, 0
    return period, phase % period


@kernel
def _scattered_density(inverse: FloatImage) -> float:
    """The share of pixels with depth where it is scattered, or 1 if most depth is not."""
    scattered = filled = total = 0
    for i in range(_PATCHES):
        height, width = inverse.shape[0] - _PATCH, inverse.shape[1] - _PATCH
        top, left = sample_position(i, signed(_PATCHES), height, width)
        measured = lone = 0
        for y in range(top, top + _PATCH):
            for x in range(left, left + _PATCH):
                here = inverse[y, x] > 0
                measured += here
                lone += here & ((inverse[y, x + 1] == 0) | (inverse[y + 1, x] == 0))
        filled += measured > 0
        if lone > _SCATTERED * measured:
            scattered, total = scattered + 1, total + measured
        if 3 * (filled - scattered) >= _PATCHES:  # the rest could not change the answer
            break
    return total / (scattered * _PATCH**2) if 3 * scattered > 2 * filled else 1.0


@kernel
def _reduce(inverse: FloatImage, reduction: Reduction, small: FloatImage) -> None:
    if reduction.factor == 2:  # a known factor vectorises
        _reduce_by(2, inverse, reduction, small)
    else:
        _reduce_by(reduction.factor, inverse, reduction, small)


@helper
def _reduce_by(factor: int, inverse: FloatImage, reduction: Reduction, small: FloatImage) -> None:
    for row in range(small.shape[0]):
        for column in range(small.shape[1]):
            top, left = reduction.top + row * factor, reduction.left + column * factor
            nearest = next_nearest = total = count = single(0)
            for j in range(factor):
                for i in range(factor):
                    w = inverse[top + j, left + i]
                    lower, nearest = (nearest, w) if w > nearest else (w, nearest)
                    next_nearest = lower if lower > next_nearest else next_nearest
            is_stray = (nearest > single(_STRAY) * next_nearest) & (next_nearest > 0)
            nearest = next_nearest if is_stray else nearest
            for j in range(factor):
                for i in range(factor):
                    w = inverse[top + j, left + i]
                    counts = single((w >= nearest * single(1 - _SAME_BLOCK)) & (w <= nearest))
                    total, count = total + counts * (w - nearest), count + counts
            small[row, column] = nearest + total / count


@kernel
def _enlarge(
    labels: LabelImage,
    small: FloatImage,
    inverse: FloatImage,
    reduction: Reduction,
    line: _Line,
    image: LabelImage,
) -> None:
    (factor, top, left), (rows, columns), width = reduction, small.shape, inverse.shape[1]
    tolerance, spread = single(factor * _SAME_SURFACE), -1
    for y in range(inverse.shape[0]):
        row = min(max(y - top, 0) // factor, rows - 1)
        if row != spread:
            spread = row
            if factor == 2:
                _spread(2, labels[row], small[row], left, line)
            else:
                _spread(factor, labels[row], small[row], left, line)
        for x in range(width):
            w = inverse[y, x]
            image[y, x] = line.labels[x] * np.uint16(w > 0)
            line.is_off[x] = (w > 0) & (abs(w - line.inverse[x]) > single(0.25) * tolerance * w)
        for i in range(list_flagged(line.is_off, signed(0), line.columns, signed(0))):
            x = line.columns[i]
            w, column = inverse[y, x], min(max(x - left, 0) // factor, columns - 1)
            image[y, x] = _nearest_label(labels, small, row, column, w, tolerance * w)


@helper
def _spread(factor: int, labels: Ids, inverse: Floats, left: int, line: _Line) -> None:
    for column in range(labels.size):
        for i in range(factor):
            x = left + column * factor + i
            line.labels[x], line.inverse[x] = labels[column], inverse[column]
    for x in range(left):
        line.labels[x], line.inverse[x] = labels[0], inverse[0]
    for x in range(left + labels.size * factor, line.labels.size):
        line.labels[x], line.inverse[x] = labels[labels.size - 1], inverse[labels.size - 1]


@helper
def _nearest_label(
    labels: LabelImage, small: FloatImage, row: int, column: int, inverse: float, least: float
) -> int:
    label = np.uint16(0)
    for v in range(max(row - 1, 0), min(row + 2, small.shape[0])):
        for u in range(max(column - 1, 0), min(column + 2, small.shape[1])):
            if labels[v, u] and abs(small[v, u] - inverse) < least:
                label, least = labels[v, u], abs(small[v, u] - inverse)
    return int(label)
