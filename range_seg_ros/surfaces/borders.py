"""Place region borders to the pixel: in cells along them, each pixel picks a nearby surface."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CELL, RAY_X, RAY_Y, X_PER_U, X_PER_V, Y_PER_U, Y_PER_V
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.noise import DEPTH_SHIFT
from range_seg_ros.surfaces.models import KIND, PLANE, REACH, inverse_depth_on
from range_seg_ros.surfaces.planes import PIXELS, SX, SY, N

_AMBIGUOUS = 4.0  # deviations between two surfaces under which depth cannot tell them apart
_DISTINCT = 1.0  # deviations between them at the smaller one's middle that make a crease
_MOST_CANDIDATES = 6
_NEIGHBOURS = ((0, 0), (0, -1), (0, 1), (-1, 0), (1, 0), (-1, -1), (-1, 1), (1, -1), (1, 1))


@kernel
def paint_cells(
    inverse: NDArray, owner: NDArray, first: int, stride: int, size: int, labels: NDArray
) -> None:
    """Give every measured pixel its cell's region."""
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


@kernel
def find_border_cells(
    owner: NDArray, counts: NDArray, first: int, end: int, stride: int, border: NDArray
) -> int:
    """List the measured cells that have no region, or that touch another region."""
    one, row = np.uint64(1), np.uint64(stride)
    for i in range(end - first):
        cell = np.uint64(first + i)
        own = owner[cell]
        differs = own == 0
        for other in (owner[cell - one], owner[cell + one], owner[cell - row], owner[cell + row]):
            differs |= (other != own) & (other != 0)
        border[i] = differs & (counts[cell] > 0)
    found = 0
    for i in range(end - first):
        if border[i]:
            border[np.uint64(found)] = first + i
            found += 1
    return found


@helper
def _crease_side(models: NDArray, regions: NDArray, i: int, j: int, sigma: float) -> float:
    """+1 if i's pixels are those where it lies nearer than j, -1 if farther, 0 if they coincide.

    A face lies on one side of each of its creases, so the smaller region's middle tells.
    """
    small = i if regions[i, N] < regions[j, N] else j
    x, y = regions[small, SX] / regions[small, N], regions[small, SY] / regions[small, N]
    gap = inverse_depth_on(models, i, x, y) - inverse_depth_on(models, j, x, y)
    if abs(gap) < _DISTINCT * sigma:
        return 0.0
    return 1.0 if (gap > 0) == (small == i) else -1.0


@kernel
def label_border_pixels(
    border: NDArray,
    owner: NDArray,
    regions: NDArray,
    models: NDArray,
    inverse: NDArray,
    rays: NDArray,
    by_depth: NDArray,
    first: int,
    stride: int,
    size: int,
    labels: NDArray,
    loose: NDArray,
) -> int:
    """Relabel the pixels of these cells. Lists those on no surface in `loose`, and counts them."""
    height, width = inverse.shape
    bits = inverse.view(np.int32)
    near = np.empty(_MOST_CANDIDATES, np.int64)
    centre = 0.5 * (size - 1)
    # Each candidate's depth over the cell is the first row, plus the root of the second if curved.
    lanes = np.empty((_MOST_CANDIDATES, CELL * CELL), np.float32)
    waiting = 0
    for b in range(border.size):
        cell = np.int64(border[b])
        row = np.int64(np.uint32(cell - first) // np.uint32(stride))
        top, left = row * size, (cell - first - row * stride) * size
        found = 0
        for down, across in _NEIGHBOURS:
            region = owner[np.uint64(cell + down * stride + across)]
            known = region == 0
            for k in range(found):
                known |= near[k] == region
            if not known and found < _MOST_CANDIDATES:
                near[found] = region
                found += 1
        xu, xv, yu, yv = (
            rays[X_PER_U, cell],
            rays[X_PER_V, cell],
            rays[Y_PER_U, cell],
            rays[Y_PER_V, cell],
        )
        x, y = rays[RAY_X, cell] - centre * (xu + xv), rays[RAY_Y, cell] - centre * (yu + yv)
        for k in range(found):
            region = near[k]
            if models[region, KIND] == PLANE:
                a, c = models[region, 6], models[region, 7]
                corner = np.float32(-(a * x + c * y + models[region, 8]))
                per_u, per_v = np.float32(a * xu + c * yu), np.float32(a * xv + c * yv)
                for lane in range(CELL * CELL):
                    lanes[k, lane] = (
                        corner - per_u * np.float32(lane % CELL) - per_v * np.float32(lane // CELL)
                    )
            else:
                for lane in range(CELL * CELL):
                    i, j = lane % CELL, lane // CELL
                    lanes[k, lane] = inverse_depth_on(
                        models, region, x + i * xu + j * xv, y + i * yu + j * yv
                    )
        own = np.int64(owner[cell])
        side = np.nan
        for j in range(min(size, height - top)):
            for i in range(min(size, width - left)):
                v, u, lane = np.uint64(top + j), np.uint64(left + i), np.uint64(j * CELL + i)
                w = inverse[v, u]
                if w == 0:
                    continue
                sigma = by_depth[np.uint64(bits[v, u] >> DEPTH_SHIFT)]
                best, second, least, next_least = 0, 0, np.float32(1e30), np.float32(1e30)
                for k in range(found):
                    off = abs(w - lanes[k, lane])
                    second = best if off < least else (k if off < next_least else second)
                    best = k if off < least else best
                    least, next_least = min(least, off), min(next_least, max(least, off))
                gap = lanes[np.uint64(best), lane] - lanes[np.uint64(second), lane]
                if found > 1 and abs(gap) < np.float32(_AMBIGUOUS) * sigma:
                    side = _crease_side(
                        models, regions, near[best], near[second], np.float64(sigma)
                    )
                    best = min(best, second) if side == 0 else (best if side * gap > 0 else second)
                region = near[np.uint64(best)] if found else 0
                if least > models[np.uint64(region), REACH] * sigma:
                    region = 0
                    loose[np.uint64(waiting)] = (top + j) * width + left + i
                    waiting += 1
                if region != own:
                    labels[v, u] = region
                    regions[np.uint64(own), PIXELS] -= 1
                    regions[np.uint64(region), PIXELS] += 1
    return waiting
