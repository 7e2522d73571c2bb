"""Plane fits to the cells of the image, and to windows of 2, 4 and 8 cells a side."""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import CellBytes, CellFloats, FloatImage
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS, Grid, cell_at, cell_grid
from range_seg_ros.sensing.observation import Observation, is_blank

LEVELS = 4  # the cell itself, then three doublings
NO_FIT = np.float32(1e30)  # the misfit where too little was measured; windows inherit it
FIT_LIMIT = np.float32(1e20)  # any misfit above this descends from NO_FIT

_FEWEST_PIXELS = 7  # of 16: a plane takes three, and the rest tell its misfit
_LEAST_SPREAD = 0.25  # pixels^4; two full rows give 0.31, and less leaves a slope undetermined
_STRAY = 8.0  # times the span of a cell's other pixels; a pixel farther from them is left out
_LEAST_STRAY = 0.1  # share of the depth

ByLevel = Annotated[NDArray[np.float32], "LEVELS, cells"]
_Tile = Annotated[NDArray[np.float32], "CELL_PIXELS, columns"]


class Cells(NamedTuple):
    """A plane in inverse depth for each cell. Only those from `first` to `end` have any depth."""

    first: int
    end: int
    mean: CellFloats  # at the cell's centre
    slope_u: CellFloats  # per pixel
    slope_v: CellFloats
    misfit: CellFloats  # the residuals' variance, or NO_FIT
    pixels: CellBytes  # with depth
    has_stray: CellBytes  # whether one of them was left out


class Windows(NamedTuple):
    """The same for the window of 2**level cells a side that has this cell at its top left."""

    mean: ByLevel
    slope_u: ByLevel
    slope_v: ByLevel
    misfit: ByLevel


def fit_cells(observation: Observation) -> tuple[Grid, Cells, Windows]:
    grid = cell_grid(observation.camera, observation.inverse.shape)
    return grid, *_fit(observation.inverse, grid)


@routine
def _fit(inverse: FloatImage, grid: Grid) -> tuple[Cells, Windows]:
    fits, counts = (
        np.empty((4, LEVELS, grid.x.size), np.float32),
        np.zeros((2, grid.x.size), np.uint8),
    )
    windows = Windows(fits[0], fits[1], fits[2], fits[3])
    cells = Cells(0, 0, fits[0][0], fits[1][0], fits[2][0], fits[3][0], counts[0], counts[1])
    first, end = _fit_cells(inverse, grid, np.empty((CELL_PIXELS, grid.columns), np.float32), cells)
    _double_windows(first, end, grid.stride, windows)
    return Cells(first, end, *cells[2:]), windows


@helper
def sampling_step(grid: Grid, cells: Cells, samples: int) -> int:
    """Every so many cells gives about that many samples, and never just a few columns."""
    step = max((cells.end - cells.first) // samples, 1)
    while math.gcd(step, grid.stride) > 1:
        step += 1
    return step


@kernel
def _fit_cells(inverse: FloatImage, grid: Grid, tile: _Tile, cells: Cells) -> tuple[int, int]:
    for cell in range(cells.mean.size):
        cells.mean[cell] = cells.slope_u[cell] = cells.slope_v[cell] = 0
        cells.misfit[cell] = NO_FIT
    height, width = inverse.shape
    flat, whole = inverse.reshape(-1), width // CELL
    first, end = grid.end, grid.first
    for row in range(grid.rows):
        top, start = row * CELL, grid.first + row * grid.stride
        if is_blank(flat[top * width : (top + CELL) * width]):
            continue
        first, end = min(first, start), start + grid.stride
        fitted = whole if top + CELL <= height else 0
        # One row of the tile for each pixel of a cell, so that many cells are fitted at once.
        for j in range(CELL):
            for column in range(fitted):
                for i in range(CELL):
                    tile[j * CELL + i, column] = inverse[top + j, CELL * column + i]
        _fit_row(tile, fitted, start, cells)
        # Cells that reach past the image's edge get no fit, but their pixels still want labels.
        for v in range(top, min(top + CELL, height)):
            for u in range(fitted * CELL, width):
                cells.pixels[cell_at(grid, v, u)] += inverse[v, u] > 0
    return min(first, end), end


@helper
def _fit_row(tile: _Tile, columns: int, start: int, cells: Cells) -> None:
    zero, one = single(0), single(1)
    for column in range(columns):
        least, most, has_stray = _trusted_range(tile, column)
        n = su = sv = suu = suv = svv = sw = suw = svw = sww = zero
        for j in range(CELL):
            v = single(j - (CELL - 1) / 2)
            row_n = row_u = row_w = zero
            for i in range(CELL):
                u, w = single(i - (CELL - 1) / 2), tile[j * CELL + i, column]
                # Depths count from the cell's nearest, or float32 squares would cancel.
                present, w = (one, w - most) if (w > least) & (w <= most) else (zero, zero)
                row_n, row_u, row_w = row_n + present, row_u + u * present, row_w + w
                suu, suw, sww = suu + (u * u) * present, suw + u * w, sww + w * w
            n, su, sw, sv = n + row_n, su + row_u, sw + row_w, sv + v * row_n
            suv, svv, svw = suv + v * row_u, svv + (v * v) * row_n, svw + v * row_w
        share = one / max(n, one)
        mu, mv, mw = su * share, sv * share, sw * share
        uu, uv, vv = suu - su * mu, suv - su * mv, svv - sv * mv
        uw, vw = suw - su * mw, svw - sv * mw
        spread = uu * vv - uv * uv
        fitted = (n >= single(_FEWEST_PIXELS)) & (spread > single(_LEAST_SPREAD) * n * n)
        scale = one / spread if fitted else zero
        slope_u, slope_v = (uw * vv - vw * uv) * scale, (vw * uu - uw * uv) * scale
        residual = max(sww - sw * mw - slope_u * uw - slope_v * vw, zero)
        mean = most + mw - slope_u * mu - slope_v * mv
        fitted &= mean > zero  # a plane through a jump can pass behind the camera
        cell = start + column
        cells.mean[cell] = mean if mean > zero else most
        cells.slope_u[cell], cells.slope_v[cell] = slope_u, slope_v
        cells.misfit[cell] = residual / (n - single(3)) if fitted else NO_FIT
        cells.pixels[cell], cells.has_stray[cell] = np.int32(n) + has_stray, has_stray


@helper
def _trusted_range(tile: _Tile, column: int) -> tuple[Scalar, Scalar, bool]:
    """The inverse depths above and up to which a cell's pixels count, and if one does not."""
    high = next_high = single(0)
    low = next_low = single(np.inf)
    for k in range(CELL_PIXELS):
        w = tile[k, column]
        lower, high = (w, high) if w < high else (high, w)
        higher, low = (w, low) if w > low else (low, w)
        next_high = lower if lower > next_high else next_high
        next_low = higher if higher < next_low else next_low
    reach = single(_STRAY) * (next_high - next_low) + single(_LEAST_STRAY) * next_low
    too_near = (high - next_high > reach) & (next_low > 0)
    too_far = (next_low - low > reach) & (low > 0)
    return low if too_far else single(0), next_high if too_near else high, too_near | too_far


@kernel
def _double_windows(first: int, end: int, stride: int, windows: Windows) -> None:
    """Each window's exact least-squares fit follows from those of its four quarters."""
    quarter = single(0.25)
    mean, slope_u, slope_v, misfit = windows
    for new in range(1, LEVELS):
        for start, stop in ((0, first), (end, mean.shape[1])):
            for cell in range(start, stop):
                mean[new, cell] = slope_u[new, cell] = slope_v[new, cell] = 0
                misfit[new, cell] = NO_FIT
        old, step = new - 1, 1 << (new - 1)
        side = CELL * step
        within = single((side * side - 1) / 12)  # variance of u inside a quarter
        between = single(side * side / 4)  # and between the quarters' centres
        blend, per_pixel = between / (within + between), single(0.5 / side)
        for a in range(first, end):
            b, c, d = a + step, a + step * stride, a + step + step * stride
            wa, wb, wc, wd = mean[old, a], mean[old, b], mean[old, c], mean[old, d]
            mean[new, a] = quarter * (wa + wb + wc + wd)
            twist = quarter * ((wa - wb) + (wd - wc))
            parts = misfit[old, a] + misfit[old, b] + misfit[old, c] + misfit[old, d]
            misfit[new, a] = quarter * parts + twist * twist
        for slopes, sign in ((slope_u, single(1)), (slope_v, single(-1))):
            for a in range(first, end):
                b, c, d = a + step, a + step * stride, a + step + step * stride
                falling, rising = mean[old, d] - mean[old, a], mean[old, b] - mean[old, c]
                coarse = (falling + sign * rising) * per_pixel
                sa, sb, sc, sd = slopes[old, a], slopes[old, b], slopes[old, c], slopes[old, d]
                fine = quarter * (sa + sb + sc + sd)
                slopes[new, a] = slope = fine + blend * (coarse - fine)
                spread = (sa - slope) ** 2 + (sb - slope) ** 2 + (sc - slope) ** 2
                spread += (sd - slope) ** 2
                misfit[new, a] += quarter * within * spread + between * (coarse - slope) ** 2
