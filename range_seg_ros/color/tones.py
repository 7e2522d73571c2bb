"""Colours in a form in which shade and highlights count for less than a change of hue."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import CellFloats, ColorImage, Ids
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single
from range_seg_ros.kernels.numbers import log2
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid

_DARK = 25.0  # levels added to each channel, since the hue of a dark pixel is noise
_HUE_WEIGHT = 2.5  # of an octave between two channels, against one of light

Tone = tuple[Scalar, Scalar, Scalar]  # light, red over green, and blue over green


class Tones(NamedTuple):
    """Of each cell's mean colour."""

    light: CellFloats
    red: CellFloats
    blue: CellFloats


@routine
def cell_tones(color: ColorImage, grid: Grid) -> Tones:
    fields = np.zeros((3, grid.x.size), np.float32)
    tones = Tones(fields[0], fields[1], fields[2])
    rows = color.reshape(len(color), -1)
    _average(rows, grid, np.empty(rows.shape[1], np.uint16), tones)
    return tones


@helper
def tone_of(red: Scalar, green: Scalar, blue: Scalar) -> Tone:
    r, g, b = (
        single(red) + single(_DARK),
        single(green) + single(_DARK),
        single(blue) + single(_DARK),
    )
    total = r + g + b
    weight = single(4.3 * _HUE_WEIGHT) / total  # near grey, this makes octaves
    return log2(total), (r - g) * weight, (b - g) * weight


@helper
def tone_at(tones: Tones, cell: int) -> Tone:
    return tones.light[cell], tones.red[cell], tones.blue[cell]


@helper
def hue_distance(a: Tone, b: Tone) -> Scalar:
    return abs(a[1] - b[1]) + abs(a[2] - b[2])


@helper
def distance(a: Tone, b: Tone) -> Scalar:
    return abs(a[0] - b[0]) + single(0.5) * hue_distance(a, b)


@kernel
def _average(rows: ColorImage, grid: Grid, sums: Ids, tones: Tones) -> None:
    share = single(1 / CELL_PIXELS)
    for row in range(len(rows) // CELL):
        top = row * CELL
        for i in range(sums.size):
            sums[i] = rows[top, i] + rows[top + 1, i] + rows[top + 2, i] + rows[top + 3, i]
        for i in range(sums.size - 9):
            sums[i] = sums[i] + sums[i + 3] + sums[i + 6] + sums[i + 9]
        for column in range(sums.size // (3 * CELL)):
            at, cell = 3 * CELL * column, grid.first + row * grid.stride + column
            tone = tone_of(share * sums[at], share * sums[at + 1], share * sums[at + 2])
            tones.light[cell], tones.red[cell], tones.blue[cell] = tone
