"""Moves objects' outlines onto the picture's edges, for cameras whose depth smears them.

A band along each outline loses its labels, and is flooded again from both sides, the faintest
changes of colour first (Meyer's watershed). It works on the blocks of the reduced image.
"""

from typing import NamedTuple

import numpy as np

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
from range_seg_ros.kernels.painting import count_pixels
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.view import View

_REACH = 3  # blocks by which an outline may move
_SAME_DEPTH = 0.03  # share of the depth; an object takes no pixel that is farther off its own
_LEVELS = 128  # of a change of colour
_STEPS = (0, -1), (0, 1), (-1, 0), (1, 0)
_FIXED, _OPEN = 0, _LEVELS + 1  # otherwise a block waits, at the level one below its state


class _Blocks(NamedTuple):
    """Flat images, with a pixel for each block."""

    width: int
    inverse: Floats
    before: Ids
    state: Bytes
    source: Ints  # for a block of the band, the one whose label and depth it takes


class _Flood(NamedTuple):
    """A list of waiting blocks for each level. Its first entries are the lists' heads."""

    color: ColorImage
    reduction: Reduction
    last: Ints  # for each level
    following: Ints  # for each entry, or 0
    block: Ints


def place_outlines(view: View, color: ColorImage, objects: LabelImage, count: int) -> None:
    """Changes `objects`, whose labels are below `count`. It and `color` are the caller's size."""
    small, reduction = view.working.inverse, view.reduction
    before, (source, band) = np.empty(small.size, np.uint16), np.empty((2, small.size), np.int32)
    blocks = _Blocks(small.shape[1], small.reshape(-1), before, cleared_flags(small.size), source)
    _sample(objects, reduction, before.reshape(small.shape))
    sizes = count_pixels(before, count), np.zeros(count, np.int32)
    band = band[: _open_band(blocks, sizes, cleared_flags(small.size), band)]
    entries = np.empty((2, _LEVELS + 4 * band.size), np.int32)
    _flood(blocks, band, _Flood(color, reduction, np.empty(_LEVELS, np.int32), *entries))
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
    (width, _, before, state, _), (area, perimeter) = blocks, sizes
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
    state[:width] = state[before.size - width :] = _FIXED
    for first in range(0, before.size, width):
        state[first] = state[first + width - 1] = _FIXED
    for block in range(before.size):
        flags[block] = state[block] != _FIXED
    return list_flagged(flags, signed(0), band, signed(0))


@helper
def _open_side(blocks: _Blocks, start: int, step: int, reach: int) -> None:
    for block in range(start, start + reach * step, step):
        if not 0 <= block < blocks.before.size or blocks.before[block] != blocks.before[start]:
            break
        blocks.state[block] = _OPEN


@helper
def _place_of(block: int, width: int) -> tuple[int, int]:
    row, column = divmod(np.uint32(block), np.uint32(width))
    return signed(row), signed(column)


@helper
def _color_change(flood: _Flood, row: int, column: int, down: int, across: int) -> int:
    (factor, top, left), change = flood.reduction, 0
    y, x = top + row * factor, left + column * factor
    for channel in range(3):
        other = signed(flood.color[y + down * factor, x + across * factor, channel])
        change = max(change, abs(signed(flood.color[y, x, channel]) - other))
    return min(change, _LEVELS - 1)


@helper
def _offer(blocks: _Blocks, flood: _Flood, block: int, source: int, level: int, used: int) -> int:
    """Queue a block, unless it waits at a level as low. Gives the number of entries then used."""
    if level + 1 >= blocks.state[block]:
        return used
    is_own = blocks.before[block] == blocks.before[source]
    blocks.state[block], blocks.source[block] = level + 1, block if is_own else source
    flood.following[flood.last[level]], flood.following[used] = used, 0
    flood.block[used], flood.last[level] = block, used
    return used + 1


@kernel
def _flood(blocks: _Blocks, band: Ints, flood: _Flood) -> None:
    (width, inverse, _, state, source), used, lowest = blocks, signed(_LEVELS), signed(0)
    for level in range(_LEVELS):
        flood.last[level], flood.following[level] = level, 0
    for i in range(band.size):
        block = signed(band[i])
        row, column = _place_of(block, width)
        for down, across in _STEPS:
            other = block + down * width + across
            if state[other] == _FIXED and inverse[other] > 0:  # a hole may lie on either side
                level = _color_change(flood, row, column, down, across)
                used = _offer(blocks, flood, block, other, level, used)
    while lowest < _LEVELS:
        entry = flood.following[lowest]
        if entry == 0:
            lowest += 1
            continue
        block, flood.following[lowest] = signed(flood.block[entry]), flood.following[entry]
        if flood.following[entry] == 0:
            flood.last[lowest] = lowest
        if state[block] == _FIXED:
            continue
        state[block] = _FIXED
        row, column = _place_of(block, width)
        for down, across in _STEPS:
            other = block + down * width + across
            if state[other] != _FIXED:
                level = _color_change(flood, row, column, down, across)
                used = _offer(blocks, flood, other, signed(source[block]), level, used)
                lowest = min(lowest, level)


@kernel
def _repaint(
    blocks: _Blocks, band: Ints, reduction: Reduction, inverse: FloatImage, objects: LabelImage
) -> None:
    factor, top, left = reduction
    for block in band:
        source = blocks.source[block]
        if blocks.state[block] != _FIXED or source == block or blocks.inverse[block] == 0:
            continue
        (row, column), own = _place_of(signed(block), blocks.width), blocks.inverse[source]
        for y in range(top + row * factor, top + (row + 1) * factor):
            for x in range(left + column * factor, left + (column + 1) * factor):
                is_on = abs(inverse[y, x] - own) < _SAME_DEPTH * own
                objects[y, x] = blocks.before[source] * is_on
