"""Place region borders to the pixel, and label the pixels of cells that hold a jump."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CELL, RAY_X, RAY_Y
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.noise import DEPTH_SHIFT
from range_seg_ros.surfaces.models import KIND, PLANE, SCATTER, inverse_depth_on

LANES = CELL * CELL
_NEAR = 6.0  # deviations from a surface within which a pixel may join it
_AMBIGUOUS = 4.0  # deviations between two surfaces under which depth cannot tell them apart
_MOST_CANDIDATES = 8


@kernel
def find_border_cells(
    owner: NDArray, counts: NDArray, first: int, end: int, stride: int, border: NDArray
) -> int:
    """List the cells whose pixels need a look each: those at a border, and those with no region."""
    found = 0
    one, row = np.uint64(1), np.uint64(stride)
    for i in range(end - first):
        cell = np.uint64(first + i)
        own = owner[cell]
        differs = (own ^ owner[cell - one]) | (own ^ owner[cell + one])
        differs |= (own ^ owner[cell - row]) | (own ^ owner[cell + row])
        border[np.uint64(found)] = cell
        found += ((differs != 0) | (own == 0)) & (counts[cell] > 0)
    return found


@helper
def _candidates(owner: NDArray, cell: int, stride: int, regions: NDArray, homes: NDArray) -> int:
    """The regions of the 5x5 cells about this one, nearest first, with a cell of each."""
    found = 0
    for k in range(_AROUND.shape[0]):
        at = cell + _AROUND[k, 0] * stride + _AROUND[k, 1]
        region = owner[np.uint64(at)]
        if k == 9 and owner[np.uint64(cell)] != 0:
            break
        if region == 0:
            continue
        known = False
        for i in range(found):
            known |= regions[i] == region
        if not known and found < _MOST_CANDIDATES:
            regions[found], homes[found] = region, at
            found += 1
    return found


_AROUND = np.array(sorted(np.ndindex(5, 5), key=lambda p: (p[0] - 2) ** 2 + (p[1] - 2) ** 2)) - 2


@kernel
def label_border_pixels(
    border: NDArray,
    owner: NDArray,
    models: NDArray,
    centres: NDArray,
    inverse: NDArray,
    bits: NDArray,
    ray_x: NDArray,
    ray_y: NDArray,
    rays: NDArray,
    by_depth: NDArray,
    first: int,
    stride: int,
    size: int,
    patches: NDArray,
) -> None:
    """Fill patches[i] with the region of each pixel of the cell border[i]."""
    height, width = inverse.shape
    regions, homes = np.empty(_MOST_CANDIDATES, np.int64), np.empty(_MOST_CANDIDATES, np.int64)
    predicted = np.empty(_MOST_CANDIDATES)
    for b in range(border.size):
        cell = np.int64(border[b])
        top, left = (cell - first) // stride * size, (cell - first) % stride * size
        found = _candidates(owner, cell, stride, regions, homes)
        for lane in range(LANES):
            patches[b, lane] = 0
            v, u = top + lane // CELL, left + lane % CELL
            if v >= min(height, top + size) or u >= min(width, left + size) or inverse[v, u] == 0:
                continue
            w, sigma = inverse[v, u], by_depth[bits[v, u] >> DEPTH_SHIFT]
            best, second, least, next_least = -1, -1, np.inf, np.inf
            for k in range(found):
                predicted[k] = inverse_depth_on(models, regions[k], ray_x[v, u], ray_y[v, u])
                off = abs(w - predicted[k])
                if off < least:
                    best, second, least, next_least = k, best, off, least
                elif off < next_least:
                    second, next_least = k, off
            if best < 0 or least * least > (_NEAR * sigma) ** 2 * max(
                models[regions[best], SCATTER], 1.0
            ):
                continue
            if second >= 0 and abs(predicted[best] - predicted[second]) < _AMBIGUOUS * sigma:
                i, j = regions[best], regions[second]
                xi, yi, xj, yj = centres[i, 0], centres[i, 1], centres[j, 0], centres[j, 1]
                if models[i, KIND] != PLANE or centres[i, 2] > centres[j, 2]:
                    xi, yi = rays[RAY_X, homes[best]], rays[RAY_Y, homes[best]]
                side_j = inverse_depth_on(models, i, xj, yj) - inverse_depth_on(models, j, xj, yj)
                xi, yi = centres[i, 0], centres[i, 1]
                side_i = inverse_depth_on(models, i, xi, yi) - inverse_depth_on(models, j, xi, yi)
                if side_i * side_j < 0 and models[i, KIND] == PLANE and models[j, KIND] == PLANE:
                    best = best if (predicted[best] - predicted[second]) * side_i > 0 else second
            patches[b, lane] = regions[best]


@kernel
def paint(
    inverse: NDArray,
    owner: NDArray,
    border: NDArray,
    patches: NDArray,
    ids: NDArray,
    first: int,
    stride: int,
    size: int,
    labels: NDArray,
) -> None:
    """Write every measured pixel's id."""
    height, width = inverse.shape
    line = np.empty(stride * CELL, np.uint16)
    for row in range((height + size - 1) // size):
        start = np.uint64(first + row * stride)
        for column in range(stride):
            label = ids[np.uint64(owner[start + np.uint64(column)])]
            for i in range(CELL):
                line[np.uint64(column * size + i)] = label
        for v in range(row * size, min(row * size + size, height)):
            for u in range(width):
                labels[np.uint64(v), u] = line[u] * np.uint16(inverse[np.uint64(v), u] > 0)
    for b in range(border.size):
        row, column = divmod(np.uint32(border[b] - first), np.uint32(stride))
        top, left = np.int64(row) * size, np.int64(column) * size
        for j in range(min(size, height - top)):
            for i in range(min(size, width - left)):
                labels[np.uint64(top + j), np.uint64(left + i)] = ids[
                    np.uint64(patches[b, j * CELL + i])
                ]
