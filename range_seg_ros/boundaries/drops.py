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

# In units of a gap. Nothing lower can become a boundary.
_LEAST_SHARP = 0.75  # a drop on its own
_LEAST_BLURRED = 0.25  # the steepest drop of a blurred step
_LEAST_BULGE = 0.7  # by which the 5 drops about that outdo the 6 beyond them
_BULGE_NOISE = 2.5  # the noise of that sum, over that of one drop
_REACH = 6  # pixels
_SAMPLES = 64


class _Memory(NamedTuple):
    padded: Floats  # one row, with _REACH zeros on either side
    outside: Floats  # a row of zeros
    units: Floats  # of a gap, for each pixel of the row
    bulge_units: Floats
    flags: Bytes
    columns: Ints  # the flagged ones
    hole_starts: Ints  # for each column and then each row, the pixel before its last hole, or -1


def find_drops(inverse: FloatImage, noise: Noise, scales: Scales) -> Records:
    """The drops that are steeper than the two next in line, and those across missing depth."""
    height, width = inverse.shape
    memory = _Memory(
        np.zeros(width + 2 * _REACH, np.float32),
        np.zeros(width, np.float32),
        np.empty(width, np.float32),
        np.empty(width, np.float32),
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
    padded, outside, units, bulge_units, flags, columns, hole_starts = memory

    def shifted(by: int, y: int, down: int) -> Floats:
        """For each pixel of row `y`, the one `by` pixels below it or to its right."""
        if not down:
            return padded[_REACH + by :]
        return inverse[y + by] if 0 <= y + by < height else outside

    count, waviness = 0, _usual_waviness(inverse, noise)
    for y in range(height):
        for x in range(width):
            own = inverse[y, x]
            sigma = waviness * pixel_noise(noise, own)
            padded[x + _REACH], units[x] = own, gap_unit(own, sigma, min_step)
            bulge_units[x] = gap_unit(own, single(_BULGE_NOISE) * sigma, min_step)
        for down in range(2):
            line = (
                shifted(-5, y, down),
                shifted(-2, y, down),
                shifted(-1, y, down),
                shifted(0, y, down),
                shifted(1, y, down),
                shifted(2, y, down),
                shifted(3, y, down),
                shifted(6, y, down),
            )
            _flag(line, (units, bulge_units), flags[:width])
            for i in range(list_flagged(flags, signed(0), columns, signed(0))):
                x = signed(columns[i])
                first, second, span = line[3][x], line[4][x], 1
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
def _flag(line: tuple[Floats, ...], units: tuple[Floats, Floats], flags: Bytes) -> None:
    """Flag the pairs of pixels, in the middle of `line`, with a drop or a hole's edge between."""
    far_back, back, before, firsts, seconds, after, ahead, far_ahead = line
    for x in range(len(flags)):
        first, second = firsts[x], seconds[x]
        drop, unit, bulge_unit = first - second, units[0][x], units[1][x]
        is_steepest = _outdoes(drop, before[x] - first, before[x])
        is_steepest &= _outdoes(drop, second - after[x], after[x])
        bulge = single(2) * (back[x] - ahead[x]) - (far_back[x] - far_ahead[x])
        is_blurred = (bulge if drop > 0 else -bulge) > single(_LEAST_BULGE) * bulge_unit
        is_blurred &= far_back[x] * far_ahead[x] > 0
        least = single(_LEAST_BLURRED) if is_blurred else single(_LEAST_SHARP)
        flags[x] = (is_steepest & (abs(drop) > least * unit)) | ((first > 0) != (second > 0))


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
