"""Join the facets of a curved surface, and name its shape."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import MEAN, RAY_X, RAY_Y
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.merging import absorb
from range_seg_ros.surfaces.models import (
    AXIS,
    CENTRE,
    CURVED,
    CYLINDER,
    KIND,
    MODEL_COLUMNS,
    PLANE,
    RADIUS,
    SCATTER,
    SPHERE,
)
from range_seg_ros.surfaces.normals import NX, NY, NZ, SIGMA
from range_seg_ros.surfaces.planes import N, cosine_between
from range_seg_ros.surfaces.quadrics import (
    ACROSS,
    ALONG,
    ORIGIN,
    PX,
    PY,
    PZ,
    QX,
    QY,
    QZ,
    TERMS,
    TRUST,
    UP,
    bend,
    fit_quadric,
    misfit,
    place_frame,
    turn_axis,
    write_model,
)
from range_seg_ros.surfaces.regions import root, widening

_SAMPLES = 48  # cells per region in a fit
_LEAST_FACING = 0.35  # cosine; sideways error keeps grazing points from being exact
_ANGLES = (0.9, 0.75, 0.4)  # cosines between facets, by round: gentle bends join first
_RATIO = 1.0
_SLACK = 0.05
_CRATIO = 1.5
_CSLACK = 0.5
_PART = 1.0
_PRATIO = 2.0
_OUTLIER = 25.0
_LEAST_JOIN = 0.08
_LOPSIDED = 30.0
_LEAST_BEND = 0.12  # radians of spread in the normals; a warped table has less
_ALONE = 0.3
_LEAST_SCATTER = 1.0
_SHAPE_RATIO, _SHAPE_SLACK = 1.5, 0.3


@helper
def _sample(
    region: int,
    chain: NDArray,
    starts: NDArray,
    cells: NDArray,
    regions: NDArray,
    fit: NDArray,
    local: NDArray,
    rays: NDArray,
    points: NDArray,
    count: int,
) -> int:
    """Add evenly spaced cells of a region, and of the facets chained to it, to the points."""
    spacing = max(regions[region, N] / _SAMPLES, 1.0)
    limit, position = count + _SAMPLES, 0.5 * spacing
    while region:
        length = starts[region + 1] - starts[region]
        while position < length and count < limit:
            cell = np.uint64(cells[starts[region] + int(position)])
            position += spacing
            x, y, z = rays[RAY_X, cell], rays[RAY_Y, cell], 1 / max(fit[MEAN, cell], 1e-7)
            nx, ny, nz = local[NX, cell], local[NY, cell], local[NZ, cell]
            points[PX, count], points[PY, count], points[PZ, count] = x * z, y * z, z
            points[QX, count], points[QY, count], points[QZ, count] = nx, ny, nz
            facing = max(abs(nx * x + ny * y + nz), _LEAST_FACING)
            points[TRUST, count] = 1 / (local[SIGMA, cell] * z * z * facing)
            count += 1
        position, region = position - length, chain[region]
    return count


@helper
def _take(trial: NDArray, scatter: float, models: NDArray, region: int) -> None:
    for column in range(MODEL_COLUMNS):
        models[region, column] = trial[0, column]
    models[region, SCATTER] = scatter


@kernel
def join_facets(
    regions: NDArray,
    models: NDArray,
    contacts: NDArray,
    starts: NDArray,
    cells: NDArray,
    fit: NDArray,
    local: NDArray,
    rays: NDArray,
    size: int,
    waves: tuple[float, float],
    parent: NDArray,
) -> None:
    """Merge touching regions that one smooth patch fits as well as their own models do.

    That keeps the faces of a prism apart: planes fit them better than any patch across an edge.

    """
    count = regions.shape[0]
    chain, tail = np.zeros(count, np.int64), np.empty(count, np.int64)
    tried = np.zeros(contacts.shape[0])
    points, terms = np.empty((7, 2 * _SAMPLES)), np.empty((TERMS + 1, 2 * _SAMPLES))
    frame, system, trial = (
        np.empty((4, 3)),
        np.empty((TERMS, TERMS + 1)),
        np.zeros((1, MODEL_COLUMNS)),
    )
    zero, smooth = np.int64(0), np.int64(CURVED)
    for region in range(count):
        parent[region] = tail[region] = region
    for attempt in range(len(_ANGLES) + 1):
        for pair in range(contacts.shape[0]):
            large, small = root(parent, contacts[pair, 0]), root(parent, contacts[pair, 1])
            if regions[large, N] < regions[small, N]:
                large, small = small, large
            n, m = regions[small, N], regions[large, N]
            if large == small or n == 0 or tried[pair] == n + m:
                continue
            flat = models[large, KIND] == PLANE and models[small, KIND] == PLANE
            least = _ANGLES[min(attempt, len(_ANGLES) - 1)] if flat else 0.0
            if cosine_between(regions, large, small) < least or (
                models[large, KIND] == PLANE and m > _LOPSIDED * n
            ):
                continue
            tried[pair] = n + m
            expected = widening(n * size * size, waves)
            cap = _OUTLIER * widening(m * size * size, waves)
            middle = _sample(large, chain, starts, cells, regions, fit, local, rays, points, zero)
            end = _sample(small, chain, starts, cells, regions, fit, local, rays, points, middle)
            place_frame(points, end, frame)
            fit_quadric(points, end, frame, smooth, terms, system)
            if bend(terms, end, system) < _LEAST_JOIN:
                continue
            write_model(frame, system, smooth, trial, zero)
            old_large, old_small = (
                misfit(points, zero, middle, models, large, cap),
                misfit(points, middle, end, models, small, cap),
            )
            new_large, new_small = (
                misfit(points, zero, middle, trial, zero, cap),
                misfit(points, middle, end, trial, zero, cap),
            )
            old, new = (
                (m * old_large + n * old_small) / (m + n),
                (m * new_large + n * new_small) / (m + n),
            )
            ratio, slack = (_RATIO, _SLACK) if flat else (_CRATIO, _CSLACK)

            if (
                new < ratio * old + slack * expected
                and new_small < _PRATIO * old_small + _PART * expected
            ):
                absorb(regions, parent, large, small)
                chain[tail[large]], tail[large] = small, tail[small]
                _take(trial, new, models, large)
    for region in range(1, count):
        parent[region] = root(parent, region)
        if regions[region, N] < 2 * TERMS and models[region, KIND] == PLANE:
            continue
        if regions[region, N] == 0:
            continue
        end = _sample(
            np.int64(region), chain, starts, cells, regions, fit, local, rays, points, zero
        )
        if models[region, KIND] == PLANE and models[region, SCATTER] < _LEAST_SCATTER * widening(
            0.0, waves
        ):
            continue
        place_frame(points, end, frame)
        fit_quadric(points, end, frame, smooth, terms, system)
        if bend(terms, end, system) < _LEAST_BEND:
            for column in range(MODEL_COLUMNS):
                models[region, column] = 0
            continue
        write_model(frame, system, smooth, trial, zero)
        cap = _OUTLIER * widening(regions[region, N] * size * size, waves)
        best = misfit(points, zero, end, trial, zero, cap)
        if models[region, KIND] == PLANE and best + _SLACK > _ALONE * misfit(
            points, zero, end, models, np.int64(region), cap
        ):
            continue
        _take(trial, best, models, np.int64(region))
        allowed = _SHAPE_RATIO * best + _SHAPE_SLACK
        for kind in (np.int64(SPHERE), np.int64(CYLINDER)):
            for _ in range(3 if kind == CYLINDER else 0):
                fit_quadric(points, end, frame, kind, terms, system)
                half = -0.5 / (system[3, TERMS] + 1e-30)
                turn_axis(frame, 1.0, half * system[4, TERMS], half * system[5, TERMS])
            fit_quadric(points, end, frame, kind, terms, system)
            if kind == CYLINDER:
                system[1, TERMS] = system[4, TERMS] = system[5, TERMS] = 0.0
            write_model(frame, system, kind, trial, zero)
            scatter = misfit(points, zero, end, trial, zero, cap)
            if scatter < allowed and _describe(frame, system, kind, trial[0]):
                _take(trial, scatter, models, np.int64(region))
                allowed = scatter


@helper
def _describe(frame: NDArray, system: NDArray, kind: int, shape: NDArray) -> bool:
    """Write radius, centre and axis, if the fit has real ones."""
    half = 0.5 / (system[3, TERMS] + 1e-30)
    u, v = -half * system[1, TERMS], -half * system[2, TERMS]
    squared = u * u + v * v + half * half - 2 * half * system[0, TERMS]
    if not squared > 0:
        return False
    shape[RADIUS] = np.sqrt(squared)
    for i in range(3):
        shape[CENTRE + i] = (
            frame[ORIGIN, i] + u * frame[ALONG, i] + v * frame[ACROSS, i] + half * frame[UP, i]
        )
        shape[AXIS + i] = frame[ALONG, i] if kind == CYLINDER else np.nan
    return True
