"""The one pass over the whole frame: it lists where depth drops away along a row or a column."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.boundaries.gaps import SIGMAS, WAVE_WEIGHT, Scales
from range_seg_ros.boundaries.holes import hole_doubt
from range_seg_ros.kernels.arrays import FloatImage, Floats, Ints, Records
from range_seg_ros.kernels.blocks import lowest_bit
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, signed, single
from range_seg_ros.kernels.lanes import LANES, as_bits, load_lanes, magnitude, spread, where
from range_seg_ros.kernels.numbers import sample_position
from range_seg_ros.sensing.noise import Noise, patch_noise, pixel_noise

# From the nearer pixel at (y, x), the next measured one lies `span` times (dy, dx) away.
DROP = np.dtype(
    [("y", np.int32), ("x", np.int32), ("span", np.int32), ("dy", np.int16), ("dx", np.int16)]
)

_LEAST_SHARP = 0.75  # units of a gap, for a drop on its own
_LEAST_BLURRED = 0.25  # smallest steps, for a blurred step's steepest drop; noise allows no less
_LEAST_BULGE = 0.7  # smallest steps, by which the 5 drops about that outdo the 6 beyond them
_BULGE_NOISE = 1.75  # the factor on the noise for that sum
_REACH = 6  # pixels
_SAMPLES = 64


class _Line(NamedTuple):
    """Where the pixels in line with those of one row are found."""

    pixels: Floats
    start: int  # of the row
    stride: int
    last_start: int


class _Memory(NamedTuple):
    padded: Floats  # one row, with _REACH zeros on either side
    sigma: Floats  # the noise along it
    blocks: Ints  # the first columns of its stretches of sixteen pixels that have any drop
    hole_starts: Ints  # for each column and then each row, where its last hole starts, or 0


@routine
def find_drops(inverse: FloatImage, noise: Noise, scales: Scales) -> Records:
    """The drops that are steeper than the two next in line, and those across missing depth."""
    if inverse.shape[1] < LANES:
        inverse = _widened(inverse)
    height, width = inverse.shape
    memory = _Memory(
        np.zeros(width + 2 * _REACH, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.int32),
        np.zeros(width + height, np.int32),
    )
    drops = np.empty(2 * inverse.size, DROP)
    return drops[: _screen(inverse, noise, scales, memory, drops)]


@routine
def _widened(inverse: FloatImage) -> FloatImage:
    wide = np.zeros((len(inverse), LANES), np.float32)
    for y in range(inverse.shape[0]):
        for x in range(inverse.shape[1]):
            wide[y, x] = inverse[y, x]
    return wide


@kernel
def _screen(
    inverse: FloatImage, noise: Noise, scales: Scales, memory: _Memory, drops: Records
) -> int:
    (height, width), (min_step, focal) = inverse.shape, scales
    padded, sigma, blocks, hole_starts = memory
    count, waviness = 0, _usual_waviness(inverse, noise)
    for y in range(height):
        for x in range(width):
            padded[x + _REACH] = inverse[y, x]
            sigma[x] = waviness * pixel_noise(noise, inverse[y, x])
        for down in range(2):
            if down:
                line = _Line(inverse.reshape(-1), y * width, width, (height - 1) * width)
            else:
                line = _Line(padded, _REACH, 1, 2 * _REACH)
            for block in range(_list_blocks(line, sigma, min_step, blocks)):
                start = signed(blocks[block])
                left = min(start, width - LANES)  # the last stretch overlaps the one before
                found = _drops_at(line, left, load_lanes(sigma, left), min_step) >> (start - left)
                while found:
                    x, found = start + lowest_bit(found), found & (found - 1)
                    first, second = inverse[y, x], line.pixels[_start_of(line, signed(1)) + x]
                    along, track, span = y if down else x, x if down else width + y, 1
                    if second == 0:
                        hole_starts[track] = along + 1
                        continue
                    if first == 0:
                        if hole_starts[track] == 0:
                            continue
                        span = along + 2 - hole_starts[track]
                        first = inverse[y - (span - 1) * down, x - (span - 1) * (1 - down)]
                        step = abs(first - second) / hole_doubt(single(span), single(focal))
                        if step < _LEAST_SHARP * min_step * first:
                            continue
                    sign, nearer = (1, 1 - span) if first > second else (-1, 1)
                    drop = drops[count]
                    drop.y, drop.x = y + nearer * down, x + nearer * (1 - down)
                    drop.dy, drop.dx, drop.span = sign * down, sign * (1 - down), span
                    count += 1
    return count


@helper
def _start_of(line: _Line, by: int) -> int:
    return min(max(line.start + by * line.stride, 0), line.last_start)


@helper
def _shifted(line: _Line, x: int, by: int) -> Scalar:
    return load_lanes(line.pixels, _start_of(line, by) + x)


@helper
def _least(own: Scalar, sigma: Scalar, units: float, min_step: float) -> Scalar:
    by_depth, by_noise = own * min_step, sigma * (units * SIGMAS)
    return where(by_depth < by_noise, by_noise, by_depth)


@helper
def _list_blocks(line: _Line, sigma: Floats, min_step: float, blocks: Ints) -> int:
    count = 0
    for start in range(0, sigma.size, LANES):
        x = min(start, sigma.size - LANES)
        first, second = _shifted(line, x, signed(0)), _shifted(line, x, signed(1))
        least = _least(first, load_lanes(sigma, x), _LEAST_SHARP, _LEAST_BLURRED * min_step)
        blocks[count] = start
        count += as_bits((least < magnitude(first - second)) | (second + second < first)) != 0
    return count


@helper
def _drops_at(line: _Line, x: int, sigma: Scalar, min_step: float) -> int:
    """As bits, the pixels that have a drop or a hole's edge between them and the next in line."""
    before, first = _shifted(line, x, signed(-1)), _shifted(line, x, signed(0))
    second, after = _shifted(line, x, signed(1)), _shifted(line, x, signed(2))
    inner = _shifted(line, x, signed(-2)) - _shifted(line, x, signed(3))
    back, ahead = _shifted(line, x, signed(-5)), _shifted(line, x, signed(6))
    drop, zero = first - second, spread(0)
    height, bulge = magnitude(drop), drop * (2 * inner - (back - ahead))
    is_sharp = _least(first, sigma, _LEAST_SHARP, _LEAST_SHARP * min_step) < height
    is_blurred = _least(first, sigma, _LEAST_SHARP, _LEAST_BLURRED * min_step) < height
    is_blurred = is_blurred & (zero < back * ahead)
    bulges = height * _least(first, sigma, _BULGE_NOISE, _LEAST_BULGE * min_step) < bulge
    is_outdone = (drop * (drop - (before - first)) < 0) & (zero < before)
    is_outdone = is_outdone | ((drop * (drop - (second - after)) < 0) & (zero < after))
    is_edge = as_bits(zero < first) ^ as_bits(zero < second)
    return as_bits(is_sharp | (is_blurred & bulges)) & ~as_bits(is_outdone) | is_edge


@helper
def _usual_waviness(inverse: FloatImage, noise: Noise) -> Scalar:
    """The factor by which waves raise the noise of a drop, as a harmonic mean over the frame."""
    total = count = single(0)
    for i in range(_SAMPLES):
        own = inverse[sample_position(i, signed(_SAMPLES), inverse.shape[0], inverse.shape[1])]
        if own > 0:
            sigma = pixel_noise(noise, own)
            total += sigma / max(sigma, single(WAVE_WEIGHT) * patch_noise(noise, own))
            count += single(1)
    return count / total if total > 0 else single(1)
