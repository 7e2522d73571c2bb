"""Cells without a region join the neighbouring surface that they lie on."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import FIT_LIMIT, MEAN, MISFIT, RAY_X, RAY_Y
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.models import SCATTER, inverse_depth_on
from range_seg_ros.surfaces.normals import SIGMA
from range_seg_ros.surfaces.planes import N
from range_seg_ros.surfaces.regions import widening

_GROW = 2.5  # deviations from a surface within which a cell may join it
_PRICE = 1.0
_STAY = 0.5
_HOLD = 0.7
_BASE = 8.0
_LARGEST_SLIVER = 150


@helper
def _cost(
    models: NDArray, region: int, fit: NDArray, local: NDArray, rays: NDArray, cell: int
) -> float:
    """A cell's squared distance from a surface, in units of the noise's variance."""
    off = fit[MEAN, cell] - inverse_depth_on(models, region, rays[RAY_X, cell], rays[RAY_Y, cell])
    return off * off / local[SIGMA, cell] ** 2


@kernel
def grow(
    owner: NDArray,
    models: NDArray,
    fit: NDArray,
    local: NDArray,
    rays: NDArray,
    first: int,
    end: int,
    stride: int,
    queue: NDArray,
) -> None:
    """Give free cells to the best fitting neighbour, and move border cells to a better one."""
    waiting = 0
    for i in range(end - first):
        cell = np.uint64(first + i)
        own = owner[cell]
        differs = (own ^ owner[cell - np.uint64(1)]) | (own ^ owner[cell + np.uint64(1)])
        differs |= (own ^ owner[cell - np.uint64(stride)]) | (own ^ owner[cell + np.uint64(stride)])
        if differs and fit[MISFIT, cell] < FIT_LIMIT:
            queue[waiting] = cell
            waiting += 1
    done = 0
    while done < waiting:
        at = np.int64(queue[done])
        done += 1
        own = np.int64(owner[at])
        rough = fit[MISFIT, at] / local[SIGMA, at] ** 2
        best, least = own, np.inf
        for step in (0, -1, 1, -stride, stride):
            region = np.int64(owner[at + step])
            if region == 0 or (step != 0 and (region == own or region == best)):
                continue
            cost = _cost(models, region, fit, local, rays, at)
            if step == 0:
                least = _STAY * cost - _HOLD
            elif cost < least and cost + rough < _GROW**2 * max(models[region, SCATTER], 1.0):
                best, least = region, cost
        if best != own:
            owner[at] = best
            for step in (-1, 1, -stride, stride):
                if (
                    owner[at + step] != best
                    and fit[MISFIT, at + step] < FIT_LIMIT
                    and waiting < queue.size
                ):
                    queue[waiting] = at + step
                    waiting += 1


@kernel
def list_cells(owner: NDArray, regions: NDArray, cells: NDArray) -> NDArray:
    """Sort cells by region into `cells`. Returns where each region's cells start."""
    starts = np.zeros(regions.shape[0] + 1, np.int64)
    for region in range(1, regions.shape[0]):
        starts[region + 1] = starts[region] + int(regions[region, N])
    ends = starts.copy()
    for cell in range(owner.size):
        region = np.uint64(owner[cell])
        if region > 0:
            cells[np.uint64(ends[region])] = cell
            ends[region] += 1
    return starts


@kernel
def dissolve_slivers(
    owner: NDArray,
    models: NDArray,
    regions: NDArray,
    starts: NDArray,
    cells: NDArray,
    fit: NDArray,
    local: NDArray,
    rays: NDArray,
    stride: int,
    size: int,
    waves: tuple[float, float],
) -> None:
    """Free the cells of small regions that their larger neighbours explain nearly as well.

    Such regions lie along creases, where windows and sensors round the corner.
    """
    around = np.empty(16, np.int64)
    for region in range(1, regions.shape[0]):
        n = starts[region + 1] - starts[region]
        if n == 0 or n > _LARGEST_SLIVER:
            continue
        found = 0
        for i in range(starts[region], starts[region + 1]):
            for step in (-1, 1, -stride, stride, -2, 2, -2 * stride, 2 * stride):
                other = owner[cells[i] + step]
                if other != region and regions[other, N] >= n:
                    known = False
                    for k in range(found):
                        known |= around[k] == other
                    if not known and found < around.size:
                        around[found] = other
                        found += 1
        loss = 0.0
        for i in range(starts[region], starts[region + 1]):
            cell, least = np.int64(cells[i]), 100.0
            for k in range(found):
                least = min(
                    least,
                    _cost(models, around[k], fit, local, rays, cell)
                    / max(models[around[k], SCATTER], 1.0),
                )
            loss += least - _cost(models, region, fit, local, rays, cell)
        if loss < (_BASE + _PRICE * n) * widening(n * size * size, waves):
            regions[region, N] = 0
            for i in range(starts[region], starts[region + 1]):
                owner[cells[i]] = 0
