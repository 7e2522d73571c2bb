"""Moves objects' outlines onto the picture's edges, for cameras whose depth smears them.

A band along each outline loses its labels. Each block in it then takes the label that reaches it by
the shortest path, on which a change of colour counts as distance. It works on the reduced image.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import (
    Bytes,
    ColorImage,
    FloatImage,
    Floats,
    Ids,
    Ints,
    LabelImage,
)
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.numbers import bits_of
from range_seg_ros.kernels.painting import count_pixels
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.view import View

_REACH = 3  # blocks by which an outline may move
_SAME_DEPTH = 0.03  # share of the depth; an object takes no pixel that is farther off its own
_LONGEST = 1000  # steps over plain colour, for which the strongest change counts
# A path is one number: its length, the label that it brings, and the inverse depth at which that
# label ended. The least of such numbers is the shortest path.
_LENGTH, _LABEL = 48, 32  # their lowest bits
_NO_PATH = 1 << 62


_Lengths = Annotated[NDArray[np.int16], "band, 4"]  # of the steps left, up, right and down


class _Blocks(NamedTuple):
    """Flat images, with a pixel for each block."""

    width: int
    inverse: Floats
    before: Ids
    is_open: Bytes
    paths: NDArray[np.int64]


def place_outlines(view: View, color: ColorImage, objects: LabelImage, count: int) -> None:
    """Changes `objects`, whose labels are below `count`. It and `color` are the caller's size."""
    small, reduction, size = view.working.inverse, view.reduction, view.working.inverse.size
    before, band = np.empty(size, np.uint16), np.empty(size, np.int32)
    paths = np.empty(size, np.int64)
    blocks = _Blocks(small.shape[1], small.reshape(-1), before, cleared_flags(size), paths)
    _sample(objects, reduction, before.reshape(small.shape))
    sizes = count_pixels(before, count), np.zeros(count, np.int32)
    band = band[: _open_band(blocks, sizes, cleared_flags(size), band)]
    lengths = np.empty((band.size, 4), np.int16)
    _measure_steps(color, reduction, blocks.width, band, lengths)
    _find_paths(blocks, band, lengths)
    _repaint(blocks, band, reduction, view.given.inverse, objects)


@kernel
def _sample(objects: LabelImage, reduction: Reduction, small: LabelImage) -> None:
    """Each block takes the highest label in it, since some of its pixels may have no depth."""
    if reduction.factor == 2:  # a known factor vectorises
        _sample_by(2, objects, reduction, small)
    else:
        _sample_by(reduction.factor, objects, reduction, small)


@helper
def _sample_by(factor: int, objects: LabelImage, reduction: Reduction, small: LabelImage) -> None:
    for row in range(small.shape[0]):
        for column in range(small.shape[1]):
            y, x = reduction.top + row * factor, reduction.left + column * factor
            label = objects[y, x]
            for j in range(factor):
                for i in range(factor):
                    label = max(label, objects[y + j, x + i])
            small[row, column] = label


@kernel
def _open_band(blocks: _Blocks, sizes: tuple[Ints, Ints], flags: Bytes, band: Ints) -> int:
    """List the blocks near an outline. The band is narrower in a thin object, to leave a core."""
    (width, _, before, is_open, _), (area, perimeter) = blocks, sizes
    for block in range(width, before.size):
        own = before[block]
        flags[block] = (own != before[block - 1]) | (own != before[block - width])
    edges = list_flagged(flags, signed(0), band, signed(0))
    for is_measured in (False, True):  # the first pass measures the perimeters
        for i in range(edges):
            for step in (signed(1), width):
                for start, inwards in ((signed(band[i]), step), (band[i] - step, -step)):
                    own = before[start]
                    if own != before[start - inwards]:
                        perimeter[own] += not is_measured
                        reach = is_measured * min((area[own] - 1) // perimeter[own], _REACH)
                        _open_side(blocks, start, inwards, reach)
    for block in range(width):
        is_open[block] = is_open[before.size - 1 - block] = False
    for first in range(0, before.size, width):
        is_open[first] = is_open[first + width - 1] = False
    return list_flagged(is_open, signed(0), band, signed(0))


@helper
def _open_side(blocks: _Blocks, start: int, step: int, reach: int) -> None:
    for block in range(start, start + reach * step, step):
        if not 0 <= block < blocks.before.size or blocks.before[block] != blocks.before[start]:
            break
        blocks.is_open[block] = True


@helper
def _corner_of(block: int, width: int, reduction: Reduction) -> tuple[int, int]:
    (row, column), (factor, top, left) = divmod(np.uint32(block), np.uint32(width)), reduction
    return top + signed(row) * factor, left + signed(column) * factor


@kernel
def _measure_steps(
    color: ColorImage, reduction: Reduction, width: int, band: Ints, lengths: _Lengths
) -> None:
    values, across = color.reshape(-1), 3 * reduction.factor
    down = across * color.shape[1]
    for i in range(band.size):
        y, x = _corner_of(signed(band[i]), width, reduction)
        at = 3 * (y * color.shape[1] + x)
        left, up = _length(values, at, -across), _length(values, at, -down)
        right, below = _length(values, at, across), _length(values, at, down)
        lengths[i, 0], lengths[i, 1], lengths[i, 2], lengths[i, 3] = left, up, right, below


@helper
def _length(values: Bytes, at: int, step: int) -> int:
    change = 0
    for channel in range(3):
        change += (signed(values[at + channel]) - values[at + step + channel]) ** 2
    return 1 + min(change // 12, _LONGEST)


@helper
def _start_at(blocks: _Blocks, block: int) -> int:
    return signed(blocks.before[block]) << _LABEL | signed(bits_of(blocks.inverse[block]))


@kernel
def _find_paths(blocks: _Blocks, band: Ints, lengths: _Lengths) -> None:
    width, inverse, before, is_open, paths = blocks
    for block in range(paths.size):
        is_start = (is_open[block] == 0) & (inverse[block] > 0)  # a hole may lie on either side
        paths[block] = _start_at(blocks, block) if is_start else _NO_PATH
    for k, first, sign in ((0, signed(0), 1), (2, band.size - 1, -1)):  # forwards, then backwards
        for j in range(band.size):
            i = first + sign * j
            block = signed(band[i])
            along = paths[block - sign] + (signed(lengths[i, k]) << _LENGTH)
            across = paths[block - sign * width] + (signed(lengths[i, k + 1]) << _LENGTH)
            path = min(paths[block], along, across)
            is_own = np.uint16(path >> _LABEL) == before[block]
            paths[block] = path >> _LENGTH << _LENGTH | _start_at(blocks, block) if is_own else path


@kernel
def _repaint(
    blocks: _Blocks, band: Ints, reduction: Reduction, inverse: FloatImage, objects: LabelImage
) -> None:
    for block in band:
        path = blocks.paths[block]
        label, own = np.uint16(path >> _LABEL), np.int32(path).view(np.float32)
        if label != blocks.before[block] and path < _NO_PATH and blocks.inverse[block] > 0:
            top, left = _corner_of(signed(block), blocks.width, reduction)
            for y in range(top, top + reduction.factor):
                for x in range(left, left + reduction.factor):
                    objects[y, x] = label * (abs(inverse[y, x] - own) < _SAME_DEPTH * own)
