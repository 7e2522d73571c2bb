"""Place region borders to the pixel: in cells along them, each pixel picks a nearby surface."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CELL
from range_seg_ros.compiled import Scalar, helper, kernel
from range_seg_ros.noise import DEPTH_SHIFT, Noise
from range_seg_ros.surfaces.models import inverse_depth_on, warp_at
from range_seg_ros.surfaces.planes import KIND, PIXELS, PLANE, REACH, SX, SY, A, B, C, N
from range_seg_ros.surfaces.sheet import (
    RAY_X,
    RAY_Y,
    X_PER_U,
    X_PER_V,
    Y_PER_U,
    Y_PER_V,
    Sheet,
    Span,
)

_AMBIGUOUS = 4.0  # deviations between two surfaces under which depth cannot tell them apart
_DISTINCT = 1.0  # deviations between them at the smaller one's middle that make a crease
_MOST_CANDIDATES = 6
_HOME = _MOST_CANDIDATES  # after the candidates comes a cell of each
_LANES = CELL * CELL


def paint_cells(sheet: Sheet, inverse: NDArray) -> NDArray[np.uint16]:
    """A label image in which every measured pixel has its cell's region."""
    labels = np.empty(inverse.shape, np.uint16)
    _paint(inverse, sheet.owner, sheet.span, labels)
    return labels


def place_borders(
    sheet: Sheet, regions: NDArray, inverse: NDArray, noise: Noise, labels: NDArray
) -> NDArray:
    """Relabel the pixels along borders. Returns the flat indices of those still in doubt."""
    count = _relabel(
        sheet.rims(),
        sheet.owner,
        sheet.cells,
        sheet.span,
        regions,
        inverse,
        noise.by_depth,
        labels,
        sheet.loose,
    )
    return sheet.loose[:count]


@kernel
def _paint(inverse: NDArray, owner: NDArray, span: Span, labels: NDArray) -> None:
    first, _, stride, size = span
    height, width = inverse.shape
    line = np.empty(stride * CELL, np.uint16)
    for row in range((height + size - 1) // size):
        start = np.uint64(first + row * stride)
        for column in range(stride):
            region = np.uint16(owner[start + np.uint64(column)])
            for i in range(CELL):
                line[np.uint64(column * size + i)] = region
        for v in range(row * size, min(row * size + size, height)):
            for u in range(width):
                labels[np.uint64(v), u] = line[u] * np.uint16(inverse[np.uint64(v), u] > 0)


@helper
def _crease_side(regions: NDArray, i: int, j: int, sigma: Scalar) -> float:
    """+1 if i's pixels are those where it lies nearer than j, -1 if farther, 0 if they coincide.

    A face lies on one side of each of its creases, so the smaller region's middle tells.
    """
    small = i if regions[i, N] < regions[j, N] else j
    x = np.float32(regions[small, SX] / regions[small, N])
    y = np.float32(regions[small, SY] / regions[small, N])
    gap = inverse_depth_on(regions, i, x, y) - inverse_depth_on(regions, j, x, y)
    if abs(gap) < _DISTINCT * sigma:
        return 0.0
    return 1.0 if (gap > 0) == (small == i) else -1.0


@helper
def _candidates(owner: NDArray, cell: int, stride: int, near: NDArray) -> int:
    """List the regions in and around a cell, its own first. Diagonal ones only beside others."""
    found = 0
    for k, step in enumerate(
        (0, -1, 1, -stride, stride, -stride - 1, 1 - stride, stride - 1, stride + 1)
    ):
        if k == 5 and found == 1 and owner[np.uint64(cell)]:
            return 1
        region = owner[np.uint64(cell + step)]
        known = region == 0
        for j in range(found):
            known |= near[j] == region
        if not known and found < _MOST_CANDIDATES:
            near[found], near[_HOME + found] = region, cell + step
            found += 1
    return found


@helper
def _predict(
    regions: NDArray, region: int, home: int, cells: NDArray, cell: int, depths: NDArray, k: int
) -> None:
    """Fill depths[k] with the inverse depth of a region's surface at each pixel of a cell."""
    xu, xv, yu, yv = (
        cells[X_PER_U, cell],
        cells[X_PER_V, cell],
        cells[Y_PER_U, cell],
        cells[Y_PER_V, cell],
    )
    centre = np.float32((CELL - 1) / 2)
    x, y = cells[RAY_X, cell] - centre * (xu + xv), cells[RAY_Y, cell] - centre * (yu + yv)
    if regions[region, KIND] == PLANE:
        a, b = regions[region, A], regions[region, B]
        corner = np.float32(
            a * x + b * y + regions[region, C] + warp_at(regions, region, cells, np.uint64(home))
        )
        per_u, per_v = np.float32(a * xu + b * yu), np.float32(a * xv + b * yv)
        for lane in range(_LANES):
            depths[k, lane] = (
                corner + per_u * np.float32(lane % CELL) + per_v * np.float32(lane // CELL)
            )
    else:
        for lane in range(_LANES):
            i, j = np.float32(lane % CELL), np.float32(lane // CELL)
            depths[k, lane] = inverse_depth_on(
                regions, region, x + i * xu + j * xv, y + i * yu + j * yv
            )


@kernel
def _relabel(
    rims: NDArray,
    owner: NDArray,
    cells: NDArray,
    span: Span,
    regions: NDArray,
    inverse: NDArray,
    by_depth: NDArray,
    labels: NDArray,
    loose: NDArray,
) -> int:
    first, _, stride, _ = span
    height, width = inverse.shape
    bits = inverse.view(np.int32)
    near, depths = (
        np.empty(2 * _MOST_CANDIDATES, np.int64),
        np.empty((_MOST_CANDIDATES, _LANES), np.float32),
    )
    waiting = 0
    for rim in range(rims.size):
        cell = np.int64(rims[rim])
        own, found = np.int64(owner[cell]), _candidates(owner, cell, stride, near)
        if own and found == 1:
            continue
        for k in range(found):
            _predict(regions, near[k], near[_HOME + k], cells, cell, depths, k)
        row = np.int64(np.uint32(cell - first) // np.uint32(stride))
        top, left = row * CELL, (cell - first - row * stride) * CELL
        side, sided = 0.0, -1
        for j in range(min(CELL, height - top)):
            for i in range(min(CELL, width - left)):
                v, u, lane = np.uint64(top + j), np.uint64(left + i), np.uint64(j * CELL + i)
                w = inverse[v, u]
                if w == 0:
                    continue
                sigma = by_depth[np.uint64(bits[v, u] >> DEPTH_SHIFT)]
                best, second, least, next_least = 0, 0, np.float32(1e30), np.float32(1e30)
                for k in range(found):
                    off = abs(w - depths[k, lane])
                    second = best if off < least else (k if off < next_least else second)
                    best = k if off < least else best
                    least, next_least = min(least, off), min(next_least, max(least, off))
                low, high = np.uint64(min(best, second)), np.uint64(max(best, second))
                gap = depths[low, lane] - depths[high, lane]
                close = found > 1 and abs(gap) < np.float32(_AMBIGUOUS) * sigma
                if close:  # the line where the surfaces cross is surer than one noisy pixel
                    if sided != best * second + (best + second) * _LANES:
                        sided = best * second + (best + second) * _LANES
                        side = _crease_side(regions, near[low], near[high], sigma)
                    best = np.int64(low if side * gap >= 0 else high)
                region = near[np.uint64(best)] if found else 0
                if not least <= regions[np.uint64(region), REACH] * sigma:
                    region = 0
                if region == 0 or (close and own == 0):
                    loose[np.uint64(waiting)] = (top + j) * width + left + i
                    waiting += 1
                if region != own:
                    labels[v, u] = region
                    regions[np.uint64(own), PIXELS] -= 1
                    regions[np.uint64(region), PIXELS] += 1
    return waiting
