"""Join the facets of a curved surface, and name its shape."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.surfaces.growth import list_members
from range_seg_ros.surfaces.merging import absorb, by_size, forest
from range_seg_ros.surfaces.models import write_plane_as_quadric
from range_seg_ros.surfaces.planes import (
    COLUMNS,
    CURVED,
    CYLINDER,
    KIND,
    PLANE,
    QUADRIC,
    SCATTER,
    SPHERE,
    N,
    cosine_between,
    refit,
)
from range_seg_ros.surfaces.quadrics import (
    POINT_ROWS,
    PX,
    PY,
    PZ,
    QX,
    QY,
    QZ,
    TERMS,
    TRUST,
    fit_patch,
    misfit,
)
from range_seg_ros.surfaces.sheet import MEAN, NX, NY, NZ, RAY_X, RAY_Y, SIGMA, Sheet, Waves, root
from range_seg_ros.surfaces.tolerances import waviness

_SAMPLES = 48  # cells per region in a fit to two; twice as many name a shape
_LEAST_FACING = 0.35  # cosine; sideways error keeps grazing points from being exact
_OUTLIER = 25.0  # variances; no cell counts for more, so that one stray cannot veto a fit
_COSINES = (0.9, 0.75, 0.4, 0.4)  # between flat facets, by round: gentle bends join first
_PARALLEL = 0.999  # cosine; planes within 2.5 degrees that did not merge are a step apart
_LOPSIDED = 30.0  # a plane so many times larger than its neighbour is no facet of the same surface
_LEAST_JOIN = 0.08  # radians of spread in a patch's normals; with less, planes have had their say
_LEAST_BEND = 0.12  # the same for a finished surface to be called curved; a warped table has less
# A patch replaces two models if its misfit is under a ratio times theirs, plus some variances.
_FLAT_RATIO = 1.0  # of two planes: any more would round the edges of prisms
_FLAT_SLACK = 0.05
_CURVED_RATIO = 1.5  # once one is curved, since real things are not exact quadrics
_CURVED_SLACK = 0.5
_PART_RATIO = 2.0  # on the smaller region alone, which the larger would outvote
_PART_SLACK = 1.0
_ALONE = 0.3  # share of its plane's misfit that a patch may leave on a single region
_SHAPE_RATIO = 1.5  # a cylinder or sphere against the free patch, which has more parameters
_SHAPE_SLACK = 0.3


def curved_merges(sheet: Sheet, regions: NDArray, contacts: NDArray) -> NDArray:
    """Merge touching regions that one smooth patch fits as well as their own models do.

    That keeps the faces of a prism apart: planes fit them better than any patch across an edge.
    """
    members = sheet.scratch[0]
    starts = list_members(sheet.owner, sheet.span, regions, members)
    return _join(regions, contacts, starts, members, sheet.cells, sheet.grid.size**2, sheet.waves)


@kernel
def _join(
    regions: NDArray,
    contacts: NDArray,
    starts: NDArray,
    members: NDArray,
    cells: NDArray,
    area: int,
    waves: Waves,
) -> NDArray:
    count = regions.shape[0]
    parent, tail, chain = forest(count), forest(count), np.zeros(count, np.int64)
    tried = np.zeros(contacts.shape[0])
    points, work = np.empty((POINT_ROWS, 2 * _SAMPLES)), np.empty((TERMS + 4, TERMS + 1))
    trial, zero, half = np.zeros((1, COLUMNS)), signed(0), signed(_SAMPLES)
    for region in range(1, count):
        write_plane_as_quadric(regions, region)
    for least_cosine in _COSINES:
        for pair in range(contacts.shape[0]):
            large, small = by_size(regions, parent, contacts, pair)
            n, m = regions[small, N], regions[large, N]
            if large == small or tried[pair] == n + m:
                continue
            flat = regions[large, KIND] == PLANE and regions[small, KIND] == PLANE
            cosine = cosine_between(regions, large, small)
            if cosine < (least_cosine if flat else 0.0) or (flat and cosine > _PARALLEL):
                continue
            tried[pair] = n + m
            if regions[large, KIND] == PLANE and m > _LOPSIDED * n:
                continue
            middle = _sample(large, m, half, chain, starts, members, cells, points, zero)
            end = _sample(small, n, half, chain, starts, members, cells, points, middle)
            if fit_patch(points, end, signed(CURVED), work, trial) < _LEAST_JOIN:
                continue
            expected, cap = waviness(n * area, waves), _OUTLIER * waviness(m * area, waves)
            old_small = misfit(points, middle, end, regions, small, cap)
            new_small = misfit(points, middle, end, trial, zero, cap)
            if new_small >= _PART_RATIO * old_small + _PART_SLACK * expected:
                continue
            old = (m * misfit(points, zero, middle, regions, large, cap) + n * old_small) / (m + n)
            new = (m * misfit(points, zero, middle, trial, zero, cap) + n * new_small) / (m + n)
            ratio, slack = (_FLAT_RATIO, _FLAT_SLACK) if flat else (_CURVED_RATIO, _CURVED_SLACK)
            if new < ratio * old + slack * expected:
                absorb(regions, parent, large, small)
                chain[tail[large]], tail[large] = small, tail[small]
                _adopt(trial, new, regions, large)
    for region in range(1, count):
        parent[region], n = root(parent, region), regions[region, N]
        is_flat = n < 2 * TERMS or regions[region, SCATTER] < waviness(0.0, waves)
        if n > 0 and not (regions[region, KIND] == PLANE and is_flat):
            end = _sample(region, n, 2 * half, chain, starts, members, cells, points, zero)
            _name_shape(
                regions, region, points, end, _OUTLIER * waviness(n * area, waves), work, trial
            )
    return parent


@helper
def _name_shape(
    regions: NDArray,
    region: int,
    points: NDArray,
    end: int,
    cap: float,
    work: NDArray,
    trial: NDArray,
) -> None:
    """Give a region the simplest shape that fits about as well as any."""
    zero = signed(0)
    if fit_patch(points, end, signed(CURVED), work, trial) < _LEAST_BEND:
        regions[region, KIND] = PLANE
        refit(regions, region)
        return
    best = misfit(points, zero, end, trial, zero, cap)
    if regions[region, KIND] == PLANE and best + _FLAT_SLACK > _ALONE * misfit(
        points, zero, end, regions, region, cap
    ):
        return
    _adopt(trial, best, regions, region)
    allowed = _SHAPE_RATIO * best + _SHAPE_SLACK
    for kind in (signed(SPHERE), signed(CYLINDER)):
        if fit_patch(points, end, kind, work, trial) > 0:
            scatter = misfit(points, zero, end, trial, zero, cap)
            if scatter < allowed:
                _adopt(trial, scatter, regions, region)
                allowed = scatter


@helper
def _sample(
    region: int,
    total: float,
    wanted: int,
    chain: NDArray,
    starts: NDArray,
    members: NDArray,
    cells: NDArray,
    points: NDArray,
    count: int,
) -> int:
    """Add evenly spaced cells of a region, and of the facets chained to it, to the points."""
    spacing = max(total / wanted, 1.0)
    limit, position = count + wanted, 0.5 * spacing
    while region:
        length = starts[region + 1] - starts[region]
        while position < length and count < limit:
            cell, p = np.uint64(members[starts[region] + int(position)]), np.uint64(count)
            x, y, z = cells[RAY_X, cell], cells[RAY_Y, cell], 1 / max(cells[MEAN, cell], 1e-7)
            nx, ny, nz = cells[NX, cell], cells[NY, cell], cells[NZ, cell]
            points[PX, p], points[PY, p], points[PZ, p] = x * z, y * z, z
            points[QX, p], points[QY, p], points[QZ, p] = nx, ny, nz
            facing = max(abs(nx * x + ny * y + nz), _LEAST_FACING)
            points[TRUST, p] = 1 / (cells[SIGMA, cell] * z * z * facing)
            position, count = position + spacing, count + 1
        position, region = position - length, chain[region]
    return count


@helper
def _adopt(trial: NDArray, scatter: float, regions: NDArray, region: int) -> None:
    for column in range(QUADRIC, COLUMNS):
        regions[region, column] = trial[0, column]
    regions[region, SCATTER] = scatter
    refit(regions, region)
