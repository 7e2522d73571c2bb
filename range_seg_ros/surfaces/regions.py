"""Connected regions of one class, and the splitting of those that hold two surfaces."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel
from range_seg_ros.surfaces.planes import A, B, C, N, sum_regions
from range_seg_ros.surfaces.sheet import (
    HEIGHT,
    MEAN,
    NO_CLASS,
    RAY_X,
    RAY_Y,
    SIGMA,
    TILT_U,
    TILT_V,
    Sheet,
    Span,
    Waves,
    root,
)
from range_seg_ros.surfaces.tolerances import waviness

_STEP = 1.2  # deviations between two cells' planes at which they no longer connect
_KINK = 4.0  # the same for how far the planes part over the width of a cell
_OFF_PLANE = 3.0  # deviations at a region's size; cells farther from its plane are split off
_FEWEST_CELLS = 3  # of a region; its plane is guesswork with fewer
_SPLIT_CLASS = 1 << 8  # added to the class of a cell that is split off
_LEFT, _UP = 1, 2


def connect_regions(sheet: Sheet, refined: bool) -> NDArray:
    """Number the connected regions of each class in `sheet.owner`, and fit their planes.

    Parallel planes share a class, so when refined, cells connect only where their planes meet.
    """
    _link(sheet.classes, sheet.cells, sheet.span, 1.0 if refined else np.inf, sheet.scratch[0])
    count = _connect(sheet.classes, sheet.span, sheet.scratch, sheet.owner)
    sheet.renumber(sheet.scratch[2])
    return sum_regions(sheet, count)


def split_regions(sheet: Sheet, regions: NDArray) -> NDArray:
    """Where a patch lies off its region's plane, give it a class of its own and connect again."""
    patches = _split(sheet.owner, regions, sheet.cells, sheet.span, sheet.waves, sheet.classes)
    return connect_regions(sheet, refined=True) if patches >= _FEWEST_CELLS else regions


@kernel
def _link(classes: NDArray, cells: NDArray, span: Span, leeway: float, links: NDArray) -> None:
    first, end, stride, size = span
    half = np.float32(size / 2)
    most_gap, most_kink = np.float32(leeway * _STEP), np.float32(leeway * _KINK / size)
    for step, tilt, bit in ((1, TILT_U, _LEFT), (stride, TILT_V, _UP)):
        slope, back, flag = cells[tilt], np.uint64(step), np.int32(bit)
        for i in range(end - first):
            cell = np.uint64(first) + np.uint64(i)
            other, sigma = cell - back, cells[SIGMA, cell]
            gap = cells[HEIGHT, cell] - cells[HEIGHT, other] - half * (slope[cell] + slope[other])
            kink = abs(cells[TILT_U, cell] - cells[TILT_U, other])
            kink += abs(cells[TILT_V, cell] - cells[TILT_V, other])
            joined = classes[cell] == classes[other]
            joined &= (abs(gap) < most_gap * sigma) & (kink < most_kink * sigma)
            links[cell] = (links[cell] if bit == _UP else np.int32(0)) | (
                flag if joined else np.int32(0)
            )


@kernel
def _connect(classes: NDArray, span: Span, scratch: NDArray, owner: NDArray) -> int:
    """Number runs of linked cells in `owner`, and leave each run's region in scratch[2]."""
    first, end, stride, _ = span
    links, parent, sizes = scratch[0], scratch[1], scratch[2]
    runs, run, above, length = 1, 0, 0, 0
    for i in range(end - first):
        cell = np.uint64(first) + np.uint64(i)
        if classes[cell] == NO_CLASS:
            owner[cell] = 0
            continue
        if not links[cell] & _LEFT:
            run, runs, above, length = runs, runs + 1, 0, 0
            parent[run] = run
        length += 1
        owner[cell], sizes[np.uint64(run)] = run, length
        if links[cell] & _UP and owner[cell - np.uint64(stride)] != above:
            above = owner[cell - np.uint64(stride)]
            a, b = root(parent, run), root(parent, above)
            parent[max(a, b)] = min(a, b)
    for run in range(1, runs):  # a parent precedes its children
        parent[run] = parent[parent[run]]
        if parent[run] != run:
            sizes[parent[run]] += sizes[run]
    count, sizes[0] = 1, 0
    for run in range(1, runs):  # from here on, sizes holds each run's region
        if parent[run] != run:
            sizes[run] = sizes[parent[run]]
        elif sizes[run] >= _FEWEST_CELLS:
            sizes[run], count = count, count + 1
        else:
            sizes[run] = 0
    return count


@kernel
def _split(
    owner: NDArray, regions: NDArray, cells: NDArray, span: Span, waves: Waves, classes: NDArray
) -> int:
    """Returns how many of the cells that were split off have such cells above and to the left."""
    first, end, stride, size = span
    planes = np.zeros((regions.shape[0], 4), np.float32)
    planes[0, 3] = np.inf
    for i in range(1, planes.shape[0]):
        planes[i, 0], planes[i, 1], planes[i, 2] = regions[i, A], regions[i, B], regions[i, C]
        planes[i, 3] = _OFF_PLANE * np.sqrt(waviness(regions[i, N] * size * size, waves))
    solid = 0
    for i in range(end - first):
        cell = np.uint64(first) + np.uint64(i)
        region = np.uint64(owner[cell])
        plane = planes[region, 0] * cells[RAY_X, cell] + planes[region, 1] * cells[RAY_Y, cell]
        off = cells[MEAN, cell] - plane - planes[region, 2]
        if abs(off) > planes[region, 3] * cells[SIGMA, cell]:
            classes[cell] += _SPLIT_CLASS if off > 0 else 2 * _SPLIT_CLASS
            solid += classes[first + i - 1] == classes[cell] == classes[first + i - stride]
    return solid
