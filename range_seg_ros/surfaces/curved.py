"""The rule by which the facets of a cylinder, a sphere or a like patch merge."""

import numpy as np

from range_seg_ros.kernels.arrays import Doubles, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed, subroutine
from range_seg_ros.kernels.forest import forest
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import Noise, waviness
from range_seg_ros.surfaces.adjacency import Adjacency
from range_seg_ros.surfaces.members import Members, hand_over, members_of
from range_seg_ros.surfaces.merging import absorb, by_size, compacted, may_merge, unmerged
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.patches import (
    CURVED,
    MOST_POINTS,
    PARAMETERS,
    Patch,
    PatchPoints,
    fit_patch,
    misfit,
    patch_points,
    put_cell,
)
from range_seg_ros.surfaces.regions import (
    Regions,
    cosine_between,
    make_curved,
    refit,
    shape_of,
    size_of,
)

_OUTLIER = 25.0  # variances; no cell counts for more, so that one stray cannot veto a fit
_COSINES = (0.9, 0.75, 0.4, 0.4)  # between flat facets, by round: gentle bends join first
_PARALLEL = 0.999  # cosine; planes within 2.5 degrees that did not merge are a step apart
_LOPSIDED = 30.0  # a plane so many times larger than its neighbour is no facet of the same surface
_LEAST_JOIN = 0.08  # radians of spread in a patch's normals; with less, planes have had their say
_LEAST_BEND = 0.12  # the same for a region to be called curved; a warped table has less
# A patch replaces two models if its misfit is under a ratio times theirs, plus some variances.
_FLAT_RATIO = 1.0  # of two planes: any more would round the edges of prisms
_FLAT_SLACK = 0.05
_CURVED_RATIO = 1.5  # once one is curved, since real things are not exact quadrics
_CURVED_SLACK = 0.5
_PART_RATIO = 2.0  # on the smaller region alone, which the larger would outvote
_PART_SLACK = 1.0
_ALONE = 0.3  # share of its plane's misfit that a patch may leave on a single region


@routine
def merge_curved(cell_map: CellMap, regions: Regions, adjacency: Adjacency) -> Regions:
    """Merge touching regions that one smooth patch fits as well as their own models do.

    That keeps the faces of a prism apart: planes fit them better than any patch across an edge.
    """
    merging, parent = unmerged(regions)
    members, tried = members_of(regions.owner, parent, len(parent)), np.zeros(adjacency.seam.size)
    _join(cell_map, merging, adjacency, parent, (members, patch_points(), tried))
    return compacted(merging, parent)[0]


@routine
def refit_curved(cell_map: CellMap, regions: Regions) -> None:
    """Fit the patches of the curved regions to their present cells."""
    count = len(regions.table)
    members = members_of(regions.owner, forest(count), count)
    _refit_curved(cell_map, members, patch_points(), regions.table)


@helper
def outlier_cap(noise: Noise, region: Record) -> float:
    return _OUTLIER * waviness(noise, size_of(region) * CELL_PIXELS)


@subroutine
def sample_region(
    cell_map: CellMap, members: Members, region: int, points: PatchPoints, start: int, stop: int
) -> int:
    """Make evenly spaced cells of a region the points from `start` on. Returns their end."""
    starts, run = members.starts, members.first[region]
    spacing = max(members.cells[region] / (stop - start), 1.0)
    position = 0.5 * spacing
    while run:
        length = starts[run + 1] - starts[run]
        while position < length and start < stop:
            put_cell(points, start, cell_map, signed(starts[run] + int(position)))
            position, start = position + spacing, start + 1
        position, run = position - length, members.following[run]
    return start


@helper
def may_be_curved(noise: Noise, region: Record) -> bool:
    rough = size_of(region) >= 2 * PARAMETERS and region.scatter >= waviness(noise, 0.0)
    return size_of(region) > 0 and (region.curved or rough)


@helper
def choose_shape(region: Record, points: PatchPoints, count: int, cap: float) -> Patch:
    """Make a region flat or curved, whichever its points ask for."""
    patch, start = fit_patch(points, count, signed(CURVED)), signed(0)
    scatter = misfit(points, start, count, patch.quadric, cap)
    if patch.bend < _LEAST_BEND:
        region.curved = False
        refit(region)
    elif region.curved or scatter + _FLAT_SLACK < _ALONE * misfit(
        points, start, count, shape_of(region), cap
    ):
        make_curved(region, patch.quadric, scatter)
    return patch


@kernel
def _join(
    cell_map: CellMap,
    regions: Regions,
    adjacency: Adjacency,
    parent: Ints,
    memory: tuple[Members, PatchPoints, Doubles],
) -> None:
    (members, points, tried), table, noise = memory, regions.table, cell_map.noise
    start, half, stop = signed(0), signed(MOST_POINTS // 2), signed(MOST_POINTS)
    for least_cosine in _COSINES:
        for pair in range(1, adjacency.pairs.used[0] + 1):
            i, j = by_size(table, parent, adjacency, pair)
            large, small = table[i], table[j]
            m, n = size_of(large), size_of(small)
            if i == j or tried[pair] == n + m or not may_merge(cell_map, adjacency, pair, small):
                continue
            flat, cosine = not (large.curved or small.curved), cosine_between(large, small)
            if cosine < (least_cosine if flat else 0.0) or (flat and cosine > _PARALLEL):
                continue
            tried[pair] = n + m
            if not large.curved and m > _LOPSIDED * n:
                continue
            middle = sample_region(cell_map, members, i, points, start, half)
            end = sample_region(cell_map, members, j, points, middle, middle + half)
            patch = fit_patch(points, end, signed(CURVED))
            scatter = _joint_scatter(noise, large, small, patch, points, (middle, end))
            if scatter < np.inf:
                absorb(table, parent, i, j)
                hand_over(members, i, j)
                make_curved(large, patch.quadric, scatter)
    for i in range(1, len(table)):
        if may_be_curved(noise, table[i]) and not table[i].carried:
            count = sample_region(cell_map, members, i, points, start, stop)
            choose_shape(table[i], points, count, outlier_cap(noise, table[i]))


@kernel
def _refit_curved(cell_map: CellMap, members: Members, points: PatchPoints, table: Records) -> None:
    for i in range(1, len(table)):
        table[i].curved &= members.cells[i] > PARAMETERS
        if table[i].curved:
            count = sample_region(cell_map, members, i, points, signed(0), signed(MOST_POINTS))
            quadric = fit_patch(points, count, signed(CURVED)).quadric
            cap = outlier_cap(cell_map.noise, table[i])
            make_curved(table[i], quadric, misfit(points, signed(0), count, quadric, cap))


@helper
def _joint_scatter(
    noise: Noise,
    large: Record,
    small: Record,
    patch: Patch,
    points: PatchPoints,
    ends: tuple[int, int],
) -> float:
    """The scatter of two regions about a patch, or infinity if their own shapes fit better."""
    if patch.bend < _LEAST_JOIN:
        return np.inf
    start, (middle, end), m, n = signed(0), ends, size_of(large), size_of(small)
    expected, cap = waviness(noise, n * CELL_PIXELS), outlier_cap(noise, large)
    old_small = misfit(points, middle, end, shape_of(small), cap)
    new_small = misfit(points, middle, end, patch.quadric, cap)
    if new_small >= _PART_RATIO * old_small + _PART_SLACK * expected:
        return np.inf
    old = (m * misfit(points, start, middle, shape_of(large), cap) + n * old_small) / (m + n)
    new = (m * misfit(points, start, middle, patch.quadric, cap) + n * new_small) / (m + n)
    curved = large.curved or small.curved
    ratio, slack = (_CURVED_RATIO, _CURVED_SLACK) if curved else (_FLAT_RATIO, _FLAT_SLACK)
    return new if new < ratio * old + slack * expected else np.inf
