"""The one pass over the whole frame: it lists where depth drops away along a row or a column."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.boundaries.gaps import WAVE_WEIGHT, Scales, gap_unit
from range_seg_ros.boundaries.holes import hole_doubt
from range_seg_ros.kernels.arrays import Bytes, FloatImage, Floats, Ints, Records
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, signed, single
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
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
_QUIET = 0.8  # where noise keeps the two least drops more alike, a row needs no test for blur
_REACH = 6  # pixels
_SAMPLES = 64


class _Least(NamedTuple):
    """What is asked at each pixel of a row."""

    sharp: Floats
    blurred: Floats
    bulge: Floats


class _Line(NamedTuple):
    """Where the pixels in line with those of one row are found."""

    pixels: Floats
    start: int  # of the row
    stride: int
    last_start: int


class _Memory(NamedTuple):
    padded: Floats  # one row, with _REACH zeros on either side
    least: _Least
    flags: Bytes
    columns: Ints  # the flagged ones
    hole_starts: Ints  # for each column and then each row, the pixel before its last hole, or -1


def find_drops(inverse: FloatImage, noise: Noise, scales: Scales) -> Records:
    """The drops that are steeper than the two next in line, and those across missing depth."""
    height, width = inverse.shape
    memory = _Memory(
        np.zeros(width + 2 * _REACH, np.float32),
        _Least(*np.empty((3, width), np.float32)),
        cleared_flags(width),
        np.empty(width, np.int32),
        np.full(width + height, -1, np.int32),
    )
    drops = np.empty(2 * inverse.size, DROP)
    return drops[: _screen(inverse, noise, scales, memory, drops)]


@kernel
def _screen(
    inverse: FloatImage, noise: Noise, scales: Scales, memory: _Memory, drops: Records
) -> int:
    (height, width), (min_step, focal) = inverse.shape, scales
    padded, least, flags, columns, hole_starts = memory
    count, waviness = 0, _usual_waviness(inverse, noise)
    for y in range(height):
        quiet = False
        for x in range(width):
            own = inverse[y, x]
            sigma = waviness * pixel_noise(noise, own)
            padded[x + _REACH] = own
            sharp = gap_unit(own, single(_LEAST_SHARP) * sigma, _LEAST_SHARP * min_step)
            blurred = gap_unit(own, single(_LEAST_SHARP) * sigma, _LEAST_BLURRED * min_step)
            bulge = gap_unit(own, single(_BULGE_NOISE) * sigma, _LEAST_BULGE * min_step)
            least.sharp[x], least.blurred[x], least.bulge[x] = sharp, blurred, bulge
            quiet |= blurred < single(_QUIET) * sharp
        for down in range(2):
            if down:
                line = _Line(inverse.reshape(-1), y * width, width, (height - 1) * width)
            else:
                line = _Line(padded, _REACH, 1, 2 * _REACH)
            if quiet:  # a constant in each call, so that the plain loop is compiled on its own
                _flag(line, least, True, flags[:width])
            else:
                _flag(line, least, False, flags[:width])
            for i in range(list_flagged(flags, signed(0), columns, signed(0))):
                x = signed(columns[i])
                first, second, span = _shifted(line, x, signed(0)), _shifted(line, x, signed(1)), 1
                along, track = (y, x) if down else (x, width + y)
                if second == 0:
                    hole_starts[track] = along
                    continue
                if first == 0:
                    if hole_starts[track] < 0:
                        continue
                    span = along + 1 - hole_starts[track]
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
def _shifted(line: _Line, x: int, by: int) -> Scalar:
    return line.pixels[min(max(line.start + by * line.stride, 0), line.last_start) + x]


@helper
def _flag(line: _Line, least: _Least, with_blur: bool, flags: Bytes) -> None:
    """Flag the pixels that have a drop or a hole's edge between them and the next in line."""
    for x in range(len(flags)):
        before, first = _shifted(line, x, signed(-1)), _shifted(line, x, signed(0))
        second, after = _shifted(line, x, signed(1)), _shifted(line, x, signed(2))
        drop = first - second
        is_high = abs(drop) > least.sharp[x]
        if with_blur:
            inner = _shifted(line, x, signed(-2)) - _shifted(line, x, signed(3))
            back, ahead = _shifted(line, x, signed(-5)), _shifted(line, x, signed(6))
            bulges = drop * (single(2) * inner - (back - ahead)) > abs(drop) * least.bulge[x]
            is_high |= bulges & (back * ahead > 0) & (abs(drop) > least.blurred[x])
        is_high &= _outdoes(drop, before - first, before) & _outdoes(drop, second - after, after)
        flags[x] = is_high | ((first > 0) != (second > 0))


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


@helper
def _outdoes(drop: Scalar, other_drop: Scalar, other_pixel: Scalar) -> bool:
    return bool((drop * (drop - other_drop) >= 0) | (other_pixel == 0))
