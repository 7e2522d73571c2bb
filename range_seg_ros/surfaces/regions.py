"""Connected regions of one class, and the splitting of those that hold two surfaces."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import MEAN, RAY_X, RAY_Y
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.classes import NO_CLASS
from range_seg_ros.surfaces.normals import HEIGHT, SIGMA, TILT_U, TILT_V
from range_seg_ros.surfaces.planes import A, B, C, N

_STEP = 2.8  # deviations between two cells' planes at which they no longer connect
_KINK = 4.5
_OFF_PLANE = 3.0  # deviations at a region's size; cells farther from its plane are split off
_FEWEST_CELLS = 3  # of a region; its plane is guesswork with fewer
_AVERAGED = 0.7  # share of the noise within cells that their means lose
_SPLIT_CLASS = 1 << 8  # added to the class of a cell that is split off
_LEFT, _UP = 1, 2


@helper
def root(parent: NDArray, i: int) -> int:
    """The set that holds i, in a union-find forest."""
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@helper
def widening(pixels: float, waves: tuple[float, float]) -> float:
    """How much cells' means vary about a flat patch of so many pixels, as a share of the noise."""
    growth, grain = waves
    return max(pixels / 256, 1.0) ** growth - _AVERAGED * grain


@kernel
def connect(
    classes: NDArray,
    local: NDArray,
    first: int,
    end: int,
    stride: int,
    size: int,
    scratch: NDArray,
    owner: NDArray,
) -> int:
    """Number the connected regions in `owner`, from 1. Returns one more than their count.

    Parallel planes share a class, so cells connect only where their planes also meet.
    """
    links, parent, sizes = scratch[0], scratch[1], scratch[2]
    start, half = np.uint64(first), np.float32(size / 2)
    for step, tilt, bit in ((1, TILT_U, _LEFT), (stride, TILT_V, _UP)):
        slope, back, flag = local[tilt], np.uint64(step), np.int32(bit)
        for i in range(end - first):
            cell = start + np.uint64(i)
            other = cell - back
            gap = local[HEIGHT, cell] - local[HEIGHT, other] - half * (slope[cell] + slope[other])
            kink = abs(local[TILT_U, cell] - local[TILT_U, other]) + abs(
                local[TILT_V, cell] - local[TILT_V, other]
            )
            joined = (classes[cell] == classes[other]) & (
                abs(gap) < np.float32(_STEP) * local[SIGMA, cell]
            )
            joined &= np.float32(2) * half * kink < np.float32(_KINK) * local[SIGMA, cell]
            links[cell] = (links[cell] if bit == _UP else np.int32(0)) | (
                flag if joined else np.int32(0)
            )
    runs, run, above = 1, 0, 0
    for i in range(end - first):
        cell = start + np.uint64(i)
        if classes[cell] == NO_CLASS:
            owner[cell] = 0
            continue
        if not links[cell] & _LEFT:
            run, runs, above = runs, runs + 1, 0
            parent[run], sizes[run] = run, 0
        owner[cell] = run
        sizes[np.uint64(run)] += 1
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
    renumber(owner, sizes)
    return count


@kernel
def renumber(owner: NDArray, numbers: NDArray) -> None:
    """Replace each cell's region by its entry in `numbers`."""
    for cell in range(owner.size):
        owner[cell] = numbers[np.uint64(owner[cell])]


@kernel
def split(
    owner: NDArray,
    regions: NDArray,
    fit: NDArray,
    local: NDArray,
    rays: NDArray,
    size: int,
    waves: tuple[float, float],
    classes: NDArray,
) -> int:
    """Move cells that lie off their region's plane to classes of their own. Returns how many."""
    limits = np.empty(regions.shape[0])
    for region in range(limits.size):
        limits[region] = _OFF_PLANE**2 * widening(regions[region, N] * size * size, waves)
    moved = 0
    for cell in range(owner.size):
        region = np.uint64(owner[cell])
        if region > 0:
            plane = regions[region, A] * rays[RAY_X, cell] + regions[region, B] * rays[RAY_Y, cell]
            off = fit[MEAN, cell] - plane - regions[region, C]
            if off * off > limits[region] * local[SIGMA, cell] ** 2:
                classes[cell] += _SPLIT_CLASS if off > 0 else 2 * _SPLIT_CLASS
                moved += 1
    return moved
