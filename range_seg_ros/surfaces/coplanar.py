"""The rule by which flat regions merge."""

from range_seg_ros.kernels.arrays import Ints
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.solvers import fit_plane, pooled
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import waviness
from range_seg_ros.surfaces.adjacency import Adjacency
from range_seg_ros.surfaces.merging import absorb, by_size, may_merge
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, cosine_between, size_of

_ROUNDS = (0.1, 0.3, 0.6, 1.0, 1.0)  # shares of the allowance: the surest merges go first
_MERGE = 2.6  # deviations by which one plane may miss the smaller region, if the two are parallel
_TURN = 10.0  # how fast that shrinks with one minus the cosine between them: to 0.65 at 30 degrees
_STEPPED = 5.0  # the same with the share of their seam that is a step: waves have none, a book has
_SEAM_PRIOR = 4.0  # cells added to each seam, since a short one says little
_FLOOR = 20.0  # variances added to the allowance, since a few cells can be that far off by chance
_MOST_SEEN = 6.0  # variances; cap on a large region's own scatter as evidence of wavy noise
_THIN = 2.0  # times the variance, for a strip of pixels, which runs through more waves than a patch


@kernel
def coplanar_merges(
    cell_map: CellMap, regions: Regions, adjacency: Adjacency, parent: Ints
) -> None:
    """Merge regions while one plane fits both within the noise."""
    table = regions.table
    for share in _ROUNDS:
        for pair in range(1, adjacency.pairs.used[0] + 1):
            i, j = by_size(table, parent, adjacency, pair)
            large, small = table[i], table[j]
            m, n = size_of(large), size_of(small)
            if i == j or n == 0 or small.curved:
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
            if added < share * variance * (_MERGE**2 * n * m / (n + m) / doubt + _FLOOR):
                absorb(table, parent, i, j)
