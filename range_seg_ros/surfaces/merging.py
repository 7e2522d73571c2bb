"""Which regions touch, and the merging of those that one plane fits."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import FIT_LIMIT, MISFIT
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.planes import (
    NOISE,
    RESIDUAL,
    SUMS,
    N,
    cosine_between,
    joint_residual,
    refit,
)
from range_seg_ros.surfaces.regions import root, widening

_WIDEST_HOLE = 24  # pixels of missing depth across which two regions still count as touching
_MERGE = 2.6  # deviations by which one plane may miss the smaller region
_FLOOR = 25.0
_TURN = 10.0
_SEEN = 1.0
_MOST_SEEN = 6.0
_ROUNDS = (0.1, 0.3, 0.6, 1.0, 1.0)  # shares of that limit: the surest merges go first


@kernel
def find_contacts(
    owner: NDArray, fit: NDArray, first: int, end: int, stride: int, size: int, count: int
) -> NDArray:
    """Every pair of regions that meet, directly or across missing depth, once."""
    reach = _WIDEST_HOLE // size + 1
    capacity = 8 * count  # a planar graph has under 3 edges a node; holes add a few crossings
    pairs, following = np.empty((capacity, 2), np.int32), np.empty(capacity, np.int32)
    heads = np.zeros(count, np.int32)
    found = 1
    for step in (1, stride):
        for cell in range(first, end):
            region, other = owner[np.uint64(cell)], owner[np.uint64(cell + step)]
            if region == other or region == 0:
                continue
            at = cell + step
            for _ in range(reach):
                if (
                    other != 0
                    or fit[MISFIT, at] < FIT_LIMIT
                    or at >= end
                    or at % stride == stride - 1
                ):
                    break
                at += step
                other = owner[at]
            if other == 0 or other == region:
                continue
            low, high = min(region, other), max(region, other)
            pair = heads[high]  # the later region is mostly the smaller, with the shorter list
            while pair and pairs[pair, 0] != low:
                pair = following[pair]
            if pair == 0 and found < capacity:
                pairs[found, 0], pairs[found, 1] = low, high
                following[found], heads[high] = heads[high], found
                found += 1
    return pairs[1:found]


@helper
def absorb(regions: NDArray, parent: NDArray, large: int, small: int) -> None:
    """Merge one region into another."""
    for column in range(SUMS):
        regions[large, column] += regions[small, column]
        regions[small, column] = 0
    parent[small] = large
    refit(regions, large)


@kernel
def merge_coplanar(
    regions: NDArray,
    contacts: NDArray,
    size: int,
    waves: tuple[float, float],
    cosine: float,
    parent: NDArray,
) -> None:
    """Merge touching regions while one plane fits both. `parent` receives each one's new number.

    With `cosine` under 1, the paper's test of the angle between normals decides instead.
    """
    for region in range(parent.size):
        parent[region] = region
    for share in _ROUNDS:
        for pair in range(contacts.shape[0]):
            large, small = root(parent, contacts[pair, 0]), root(parent, contacts[pair, 1])
            if large == small:
                continue
            if regions[large, N] < regions[small, N]:
                large, small = small, large
            n, m = regions[small, N], regions[large, N]
            if n == 0:
                continue
            added = joint_residual(regions, large, small)
            added -= regions[large, RESIDUAL] + regions[small, RESIDUAL]
            seen = min(
                regions[large, RESIDUAL] / regions[large, NOISE] * _SEEN * (1 - n / m), _MOST_SEEN
            )
            variance = regions[small, NOISE] / n * max(widening(n * size * size, waves), seen)
            turn = 1 - cosine_between(regions, large, small)
            allowed = _MERGE**2 * n * m / (n + m) / (1 + _TURN * turn) + _FLOOR
            if added < share * variance * allowed or turn < share * (1 - cosine):
                absorb(regions, parent, large, small)
    for region in range(parent.size):
        parent[region] = root(parent, region)
