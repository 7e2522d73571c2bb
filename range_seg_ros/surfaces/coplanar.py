"""The rule by which flat regions merge."""

import numpy as np

from range_seg_ros.kernels.arrays import Ints, Record
from range_seg_ros.kernels.compiled import helper, kernel, routine
from range_seg_ros.kernels.solvers import fit_plane, pooled
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import waviness
from range_seg_ros.surfaces.adjacency import Adjacency
from range_seg_ros.surfaces.merging import (
    absorb,
    by_size,
    compacted,
    is_narrow,
    may_merge,
    unmerged,
)
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, cosine_between, size_of

_ROUNDS = (0.1, 0.3, 0.6, 1.0, 1.0)  # shares of the allowance: the surest merges go first
_MERGE = 2.6  # deviations by which one plane may miss the smaller region, if the two are parallel
_TURN = 10.0  # how fast that shrinks with one minus the cosine between them: to 0.65 at 30 degrees
_STEPPED = 5.0  # the same with the share of their seam that is a step: waves have none, a book has
_SEAM_PRIOR = 4.0  # cells added to each seam, since a short one says little
_FLOOR = 20.0  # variances added to the allowance, since a few cells can be that far off by chance
_MOST_SEEN = 6.0  # variances; cap on a large region's own scatter as evidence of wavy noise
_LEAST_WARPED = 100.0  # cells; a smaller region at a slight angle is more likely a low thing
_LEAST_SEAM = 1.2  # smooth cells of a seam, per root of the smaller region's cells: about one side
_STEP_WEIGHT = 3.0  # smooth cells that one step in the seam cancels, itself included
_WARP_ANGLE = 5.0  # degrees between regions of one size
_WARP_POWER = 0.35  # of their ratio, by which that grows: to 25 degrees at a hundred to one
_MOST_WARP = 25.0  # degrees
_PARALLEL = 0.99985  # cosine; planes within a degree that one does not fit are a step apart
_STRIP = 16.0  # pixels
_LEAST_LOOSE = 2.5  # loose pixels between two wide regions, per root of the smaller one's cells
_THIN = 2.0  # times the variance, for a strip of pixels, which runs through more waves than a patch


@routine
def merge_coplanar(
    cell_map: CellMap, regions: Regions, adjacency: Adjacency, by_pixels: bool
) -> tuple[Regions, Ints]:
    """Merge regions while one plane fits both within the noise. Gives their new numbers too.

    `by_pixels` if they meet in loose pixels, of which a few join no wide regions.
    """
    merging, parent = unmerged(regions)
    _merge(cell_map, merging, adjacency, parent, by_pixels)
    return compacted(merging, parent)


@kernel
def _merge(
    cell_map: CellMap, regions: Regions, adjacency: Adjacency, parent: Ints, by_pixels: bool
) -> None:
    table = regions.table
    for share in _ROUNDS:
        for pair in range(1, adjacency.pairs.used[0] + 1):
            i, j = by_size(table, parent, adjacency, pair)
            large, small = table[i], table[j]
            m, n = size_of(large), size_of(small)
            if i == j or n == 0 or small.curved:
                continue
            is_wide = by_pixels and not (small.thin or is_narrow(cell_map, small, _STRIP))
            if is_wide and adjacency.seam[pair] < _LEAST_LOOSE * np.sqrt(n):
                continue
            if not may_merge(cell_map, adjacency, pair, small):
                continue
            added = fit_plane(pooled(large.sums.moments, small.sums.moments)).residual
            added -= large.residual + small.residual
            seen = min(large.scatter * (1 - n / m), _MOST_SEEN)
            variance = small.sums.noise / n * max(waviness(cell_map.noise, n * CELL_PIXELS), seen)
            variance *= _THIN if small.thin else 1.0
            stepped = adjacency.steps[pair] / (adjacency.seam[pair] + _SEAM_PRIOR)
            doubt = 1 + _TURN * (1 - cosine_between(large, small)) + _STEPPED * stepped
            fits = added < share * variance * (_MERGE**2 * n * m / (n + m) / doubt + _FLOOR)
            if fits or (share == 1 and not by_pixels and _is_warp(large, small, adjacency, pair)):
                absorb(table, parent, i, j)


@helper
def _is_warp(large: Record, small: Record, adjacency: Adjacency, pair: int) -> bool:
    """Whether a region runs into a plane without a step and at a slight angle.

    Real sensors bend a table by many times their noise, most of all in the image's corners.
    """
    n, smooth = size_of(small), adjacency.seam[pair] - _STEP_WEIGHT * adjacency.steps[pair]
    if large.curved or n < _LEAST_WARPED or smooth < _LEAST_SEAM * np.sqrt(n):
        return False
    angle = min(_WARP_ANGLE * (size_of(large) / n) ** _WARP_POWER, _MOST_WARP)
    return np.cos(np.radians(angle)) < cosine_between(large, small) < _PARALLEL
