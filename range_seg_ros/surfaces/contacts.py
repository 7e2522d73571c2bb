"""Which regions touch, as the first two columns of an array with a row for each pair."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import FIT_LIMIT
from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.surfaces.sheet import MEAN, MISFIT, SIGMA, TILT_U, TILT_V, Sheet, Span

_WIDEST_HOLE = 24  # pixels of missing depth across which two regions still count as touching
_PAIRS_PER_REGION = 8  # a planar graph has under 3 edges a node; holes add a few crossings
_ROUGH = 2.0  # deviations of a step between two cells that smooth waves do not explain
# Further columns: the chain of one region's pairs; places where cells meet, and those with a step.
_NEXT, SEAM, STEPS = 2, 3, 4


def touching_cells(sheet: Sheet, count: int, across_holes: bool = True) -> NDArray:
    """The pairs of regions whose cells meet, directly or across missing depth."""
    hole = _WIDEST_HOLE * across_holes
    return _of_cells(sheet.rims(), sheet.owner, sheet.cells, sheet.span, hole, count)


@kernel
def renumbered(contacts: NDArray, numbers: NDArray) -> NDArray:
    """The contacts after regions have merged and taken these numbers."""
    pairs, heads = np.empty((contacts.shape[0] + 1, 5), np.int32), np.zeros(numbers.size, np.int32)
    for old in range(contacts.shape[0]):
        a, b = signed(numbers[contacts[old, 0]]), signed(numbers[contacts[old, 1]])
        if a != b:
            pair = _note(pairs, heads, a, b)
            pairs[pair, SEAM] += contacts[old, SEAM]
            pairs[pair, STEPS] += contacts[old, STEPS]
    return pairs[1 : heads[0] + 1]


@helper
def _note(pairs: NDArray, heads: NDArray, a: int, b: int) -> int:
    """Find or add a pair. heads[0] counts the rows in use, and row 0 takes any overflow."""
    low, high = min(a, b), max(a, b)
    pair = heads[high]  # the later region is mostly the smaller, with the shorter chain
    for _ in range(4 * _PAIRS_PER_REGION):  # a repeat is cheaper than a long search
        if pair == 0:
            break
        if pairs[pair, 0] == low:
            return pair
        pair = pairs[pair, _NEXT]
    if heads[0] + 1 < pairs.shape[0]:
        new = heads[0] = heads[0] + 1
        pairs[new, 0], pairs[new, 1], pairs[new, _NEXT], heads[high] = low, high, heads[high], new
        pairs[new, SEAM] = pairs[new, STEPS] = 0
        return new
    return 0


@kernel
def _of_cells(
    rims: NDArray, owner: NDArray, cells: NDArray, span: Span, hole: int, count: int
) -> NDArray:
    _, end, stride, size = span
    pairs, heads = np.empty((_PAIRS_PER_REGION * count, 5), np.int32), np.zeros(count, np.int32)
    for i in range(rims.size):
        cell = np.uint32(rims[i])
        region = signed(owner[cell])
        if region == 0:
            continue
        room = stride - 1 - signed(cell % np.uint32(stride))
        for step, most, tilt in ((1, room, TILT_U), (stride, end, TILT_V)):
            at, apart = np.uint64(cell + step), 1
            if owner[at] == region:
                continue
            while (
                cells[MISFIT, at] >= FIT_LIMIT and apart < min(hole // size + 1, most) and at < end
            ):
                at, apart = at + np.uint64(step), apart + 1
            if owner[at] == 0 or owner[at] == region:
                continue
            pair = _note(pairs, heads, region, signed(owner[at]))
            rise = 0.5 * (cells[tilt, cell] + cells[tilt, at]) * size * apart
            gap = abs(cells[MEAN, at] - cells[MEAN, cell] - rise)
            pairs[pair, SEAM] += 1
            pairs[pair, STEPS] += gap > _ROUGH * np.sqrt(apart) * cells[SIGMA, cell]
    return pairs[1 : heads[0] + 1]


@kernel
def touching_pixels(pixels: NDArray, labels: NDArray, width: int, count: int) -> NDArray:
    """The pairs of regions that meet at these pixels of a flat label image."""
    pairs, heads = np.empty((_PAIRS_PER_REGION * count, 5), np.int32), np.zeros(count, np.int32)
    for i in range(pixels.size):
        pixel = signed(pixels[i])
        region = signed(labels[pixel])
        if region == 0:
            continue
        last = region
        for other in beside(pixel, width, labels.size):
            if labels[other] != 0 and labels[other] != region and labels[other] != last:
                last = signed(labels[other])
                _note(pairs, heads, region, last)
    return pairs[1 : heads[0] + 1]


@helper
def beside(pixel: int, width: int, total: int) -> tuple[np.uint64, ...]:
    """A pixel's four neighbours in a flat image, or itself in place of those past the edge."""
    column = np.uint32(pixel) % np.uint32(width)
    return (
        np.uint64(pixel - (column > 0)),
        np.uint64(pixel + (column < width - 1)),
        np.uint64(pixel - width * (pixel >= width)),
        np.uint64(pixel + width * (pixel + width < total)),
    )
