"""Place region borders to the pixel: in cells along them, each pixel picks a nearby surface."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CELL
from range_seg_ros.compiled import Scalar, helper, kernel, signed
from range_seg_ros.lanes import (
    as_bits,
    count_bits,
    load_cell,
    magnitude,
    spread,
    square_root,
    store_cell,
    where,
)
from range_seg_ros.noise import DEPTH_SHIFT, Noise
from range_seg_ros.surfaces.models import ONE, inverse_depth_on, ray_equation, warp_at
from range_seg_ros.surfaces.planes import KIND, PIXELS, PLANE, REACH, SX, SY, A, B, C, N
from range_seg_ros.surfaces.sheet import (
    COUNT,
    MEAN,
    RAY_X,
    RAY_Y,
    X_PER_U,
    X_PER_V,
    Y_PER_U,
    Y_PER_V,
    Sheet,
)

_AMBIGUOUS = 4.0  # deviations between two surfaces under which depth cannot tell them apart
_DISTINCT = 1.0  # deviations between them at the smaller one's middle that make a crease
_MOST_CANDIDATES = 6
_HOME = _MOST_CANDIDATES  # after the candidates comes a cell of each
_DOWN, _ACROSS = np.indices((CELL, CELL), np.float32) - np.float32((CELL - 1) / 2)


def paint_cells(sheet: Sheet, inverse: NDArray) -> NDArray[np.uint16]:
    """A label image in which every measured pixel has its cell's region."""
    grid, labels = sheet.grid, np.empty(inverse.shape, np.uint16)
    _paint(inverse, sheet.owner, grid.first, grid.stride, grid.size, labels)
    return labels


def place_borders(
    sheet: Sheet, regions: NDArray, inverse: NDArray, noise: Noise, labels: NDArray
) -> NDArray:
    """Relabel the pixels along borders. Returns the flat indices of those still in doubt."""
    count = _relabel(
        sheet.rims(),
        sheet.owner,
        sheet.cells,
        sheet.grid.first,
        sheet.grid.stride,
        regions,
        inverse,
        noise.by_depth,
        labels,
        sheet.loose,
    )
    return sheet.loose[:count]


@kernel
def _paint(
    inverse: NDArray, owner: NDArray, first: int, stride: int, size: int, labels: NDArray
) -> None:
    height, width = inverse.shape
    # A cell of four pixels is one word of the line, and a cell of one pixel a quarter of it.
    line = np.empty(stride * CELL, np.uint16)
    words = line.view(np.uint64)
    for row in range((height + size - 1) // size):
        start = np.uint64(first + row * stride)
        for column in range(stride):
            region = np.uint64(owner[start + np.uint64(column)])
            if size == CELL:
                words[column] = region * np.uint64(0x0001000100010001)
            else:
                line[column] = region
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
def _predict(r: NDArray, i: int, x: Scalar, y: Scalar, warp: float) -> Scalar:
    """`inverse_depth_on` for all the rays of a cell."""
    if r[i, KIND] == PLANE:
        return r[i, A] * x + r[i, B] * y + (r[i, C] + warp)
    linear, discriminant = ray_equation(r, i, x, y)
    root = square_root(where(discriminant < 0, 0, discriminant))
    return (root - linear) * (0.5 / r[i, ONE])


@kernel
def _relabel(
    rims: NDArray,
    owner: NDArray,
    cells: NDArray,
    first: int,
    stride: int,
    regions: NDArray,
    inverse: NDArray,
    by_depth: NDArray,
    labels: NDArray,
    loose: NDArray,
) -> int:

    height, width = inverse.shape
    near = np.empty(2 * _MOST_CANDIDATES, np.int64)
    across, down = load_cell(_ACROSS, 0, 0), load_cell(_DOWN, 0, 0)
    # Stand-ins for a cell that overhangs the image.
    depth_patch, label_patch = np.zeros((CELL, CELL), np.float32), np.zeros((CELL, CELL), np.uint16)
    waiting = 0
    for rim in range(rims.size):
        cell = np.uint64(rims[rim])
        own, found = signed(owner[cell]), _candidates(owner, signed(cell), stride, near)
        if own and found == 1:
            continue
        row = signed(np.uint32(rims[rim] - first) // np.uint32(stride))
        top, left = row * CELL, (rims[rim] - first - row * stride) * CELL
        whole = top + CELL <= height and left + CELL <= width
        for lane in range(0 if whole else CELL * CELL):
            v, u = top + lane // CELL, left + lane % CELL
            depth_patch[lane // CELL, lane % CELL] = (
                inverse[v, u] if v < height and u < width else 0
            )
        w = load_cell(inverse, top, left) if whole else load_cell(depth_patch, 0, 0)
        x = cells[RAY_X, cell] + across * cells[X_PER_U, cell] + down * cells[X_PER_V, cell]
        y = cells[RAY_Y, cell] + across * cells[Y_PER_U, cell] + down * cells[Y_PER_V, cell]

        best, held, least = spread(0), spread(0), spread(np.inf)
        fits = close = least < 0
        for k in range(found):
            region, home = near[k], np.uint64(near[_HOME + k])
            sigma = by_depth[np.uint64(np.float32(cells[MEAN, home]).view(np.int32) >> DEPTH_SHIFT)]
            depth = _predict(regions, region, x, y, warp_at(regions, region, cells, home))
            off, gap = magnitude(w - depth), depth - held
            lead = least - off
            # Where two surfaces nearly meet, the line where they cross is surer than a noisy pixel.
            doubtful = magnitude(gap) < _AMBIGUOUS * sigma
            for j in range(k if as_bits(doubtful) else 0):
                pair = doubtful & (magnitude(best - near[j]) < 0.5)
                if as_bits(pair):
                    side = _crease_side(regions, region, near[j], sigma)
                    lead, close = where(pair, gap * side, lead), close | pair
            wins = spread(0) < lead
            best, held, least = (
                where(wins, region, best),
                where(wins, depth, held),
                where(wins, off, least),
            )
            fits = fits | (off < regions[region, REACH] * sigma)

        measured = spread(0) < w
        best = where(fits & measured, best, 0)
        if whole:
            store_cell(labels, top, left, best)
        else:
            store_cell(label_patch, 0, 0, best)
            for lane in range(CELL * CELL):
                if depth_patch[lane // CELL, lane % CELL] > 0:
                    labels[top + lane // CELL, left + lane % CELL] = label_patch[
                        lane // CELL, lane % CELL
                    ]
        regions[own, PIXELS] -= cells[COUNT, cell]
        for k in range(found):
            regions[near[k], PIXELS] += count_bits(as_bits(magnitude(best - near[k]) < 0.5))
        in_doubt = as_bits(measured) & (as_bits(best < 0.5) | (0 if own else as_bits(close)))
        while in_doubt:
            lane = count_bits((in_doubt - 1) & ~in_doubt)
            loose[np.uint64(waiting)] = (top + (lane >> 2)) * width + left + (lane & 3)
            waiting, in_doubt = waiting + 1, in_doubt & (in_doubt - 1)
    return waiting
