"""Plane fits to small square cells of the image, and to windows of 2, 4 and 8 cells a side.

Cells are stored row by row in flat arrays, with one empty cell after each row and empty rows above
and below. A neighbour is then a fixed offset away, and no loop needs a test for the image's edge.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.frame import Frame, is_blank
from range_seg_ros.rays import rays_at

CELL = 4  # pixels a side: two cells fit across the narrowest face that noise lets one find
LEVELS = 4  # the cell itself, then three doublings
_PIXEL_LEVELS = 5  # with a cell for each pixel, windows of up to 16 pixels

# The fields of a fit: inverse depth at its centre, slopes per pixel, and mean squared residual.
MEAN, SLOPE_U, SLOPE_V, MISFIT = range(4)
NO_FIT = np.float32(1e30)  # the misfit where too little was measured; windows inherit it
FIT_LIMIT = np.float32(1e20)  # any misfit above this descends from NO_FIT

# The fields of Grid.rays: the ray at a cell's centre, and its change per pixel along u and v.
RAY_X, RAY_Y, X_PER_U, X_PER_V, Y_PER_U, Y_PER_V = range(6)

_FEWEST_PIXELS = 7  # of 16: a plane takes three, and the rest tell its misfit
_LEAST_SPREAD = 0.25  # pixels^4; two full rows give 0.31, and less leaves a slope undetermined


class Grid(NamedTuple):
    """Where the cells of an image lie. Cell (row, column) is at `first + row * stride + column`."""

    size: int
    rows: int
    columns: int
    stride: int
    first: int
    end: int
    rays: NDArray[np.float32]


class Cells(NamedTuple):
    """`fits[level, field, cell]` is of the window with that top-left cell; `counts` are pixels.

    The rows before cell `first` and from `end` on have no depth, and their windows are not fitted.
    """

    grid: Grid
    fits: NDArray[np.float32]
    counts: NDArray[np.float32]
    first: int
    end: int


def _grid(camera: Camera, shape: tuple[int, ...], size: int, levels: int) -> Grid:
    margin = 2 ** (levels - 1) + 1  # empty rows, enough for the largest window to overhang
    rows, columns = -(-shape[0] // size), -(-shape[1] // size)
    u, v = (np.arange(n) * size + (size - 1) / 2 for n in (columns, rows))
    across = np.subtract(rays_at(camera, u + 2, v), rays_at(camera, u - 2, v)) / 4
    down = np.subtract(rays_at(camera, u, v + 2), rays_at(camera, u, v - 2)) / 4
    rays = np.zeros((6, rows + 2 * margin, columns + 1), np.float32)
    rays[:, margin:-margin, :-1] = *rays_at(camera, u, v), across[0], down[0], across[1], down[1]
    stride = columns + 1
    first = margin * stride
    return Grid(size, rows, columns, stride, first, first + rows * stride, rays.reshape(6, -1))


class CellFitter:
    """Fits the cells of each frame of a stream, into memory that it keeps between frames."""

    def __init__(self) -> None:
        self._cells: Cells | None = None
        self._layout: tuple = ()

    def fit_cells(self, frame: Frame) -> Cells:
        """The result holds until the next call."""
        grid, fits, counts, _, _ = self._memory(frame, CELL, LEVELS)
        _fit_cells(frame.inverse, grid.first, grid.stride, fits[0], counts)
        if frame.inverse.shape[0] % CELL or frame.inverse.shape[1] % CELL:
            _count_overhang(frame.inverse, grid, counts)
        return _with_windows(grid, fits, counts)

    def fit_pixels(self, frame: Frame, jump: float) -> Cells:
        """As published: a cell for each pixel. A step of `jump` metres marks a jump."""
        grid, fits, counts, _, _ = self._memory(frame, 1, _PIXEL_LEVELS)
        margin = grid.first // grid.stride
        inverse = np.pad(frame.inverse, ((margin, margin), (0, 1))).reshape(-1)
        counts[:] = usable = inverse > 0
        for step in (1, -1, grid.stride, -grid.stride):
            other = np.roll(inverse, step)
            usable &= (other == 0) | (abs(inverse - other) <= jump * inverse * other)
        fits[0, MEAN], fits[0, MISFIT] = inverse, NO_FIT * ~usable
        return _with_windows(grid, fits, counts)

    def _memory(self, frame: Frame, size: int, levels: int) -> Cells:
        layout = (frame.camera, frame.inverse.shape, size, levels)
        if self._cells is None or self._layout != layout:
            grid, self._layout = _grid(*layout), layout
            fits = np.zeros((levels, 4, grid.rays.shape[1]), np.float32)
            fits[:, MISFIT] = NO_FIT
            self._cells = Cells(grid, fits, np.zeros(grid.rays.shape[1], np.float32), 0, 0)
        return self._cells


def _with_windows(grid: Grid, fits: NDArray, counts: NDArray) -> Cells:
    first, end = _measured_rows(counts, grid.first, grid.end, grid.stride)
    # Windows reach into the empty rows below, which must not keep an earlier frame's fits.
    _double_windows(fits, first, min(end + grid.first, grid.end), grid.stride, grid.size)
    return Cells(grid, fits, counts, first, end)


@kernel
def _measured_rows(counts: NDArray, first: int, end: int, stride: int) -> tuple[int, int]:
    while end > first and counts[np.uint64(end - 1)] == 0:
        end -= 1
    while first < end and counts[np.uint64(first)] == 0:
        first += 1
    return first // stride * stride, (end + stride - 1) // stride * stride


@helper
def sampling_step(first: int, end: int, stride: int, samples: int) -> int:
    """Every so many cells gives about that many samples, and never just a few columns."""
    step = max((end - first) // samples, 1)
    while math.gcd(step, stride) > 1:
        step += 1
    return step


def _count_overhang(inverse: NDArray, grid: Grid, counts: NDArray) -> None:
    """Cells that reach past the image's edge get no fit, but their pixels still want labels."""
    table = counts[grid.first : grid.end].reshape(grid.rows, grid.stride)[:, :-1]
    for image, line in ((inverse, table[-1]), (inverse.T, table[:, -1])):
        strip = (image[(len(image) - 1) // CELL * CELL :] > 0).sum(axis=0)
        line[:] = np.add.reduceat(strip, np.arange(0, len(strip), CELL))


@kernel
def _fit_cells(inverse: NDArray, first: int, stride: int, fit: NDArray, counts: NDArray) -> None:
    zero, one = np.float32(0), np.float32(1)
    height, width = inverse.shape
    columns = width // CELL
    tile = np.empty((CELL * CELL, columns), np.float32)  # one row per pixel of a cell, to vectorise
    for row in range(height // CELL):
        start = np.uint64(first + row * stride)
        if is_blank(inverse[row * CELL : (row + 1) * CELL].reshape(-1)):
            for column in range(columns):
                cell = start + np.uint64(column)
                fit[MEAN, cell], fit[MISFIT, cell], counts[cell] = zero, NO_FIT, zero
            continue
        for j in range(CELL):
            line = inverse[row * CELL + j]
            for column in range(columns):
                for i in range(CELL):
                    tile[j * CELL + i, column] = line[np.uint64(CELL * column + i)]
        for column in range(columns):
            base = zero  # depths count from the cell's nearest, or float32 squares would cancel
            for k in range(CELL * CELL):
                base = tile[k, column] if tile[k, column] > base else base
            n = su = sv = suu = suv = svv = sw = suw = svw = sww = zero
            for j in range(CELL):
                v = np.float32(j - (CELL - 1) / 2)
                row_n = row_u = row_w = zero
                for i in range(CELL):
                    u, w = np.float32(i - (CELL - 1) / 2), tile[j * CELL + i, column]
                    present, w = (one, w - base) if w > zero else (zero, zero)
                    row_n, row_u, row_w = row_n + present, row_u + u * present, row_w + w
                    suu, suw, sww = suu + (u * u) * present, suw + u * w, sww + w * w
                n, su, sw = n + row_n, su + row_u, sw + row_w
                sv, suv, svv, svw = (
                    sv + v * row_n,
                    suv + v * row_u,
                    svv + (v * v) * row_n,
                    svw + v * row_w,
                )
            share = one / max(n, one)
            mu, mv, mw = su * share, sv * share, sw * share
            uu, uv, vv = suu - su * mu, suv - su * mv, svv - sv * mv
            uw, vw = suw - su * mw, svw - sv * mw
            spread = uu * vv - uv * uv
            fitted = (n >= _FEWEST_PIXELS) & (spread > np.float32(_LEAST_SPREAD) * n * n)
            scale = one / spread if fitted else zero
            slope_u, slope_v = (uw * vv - vw * uv) * scale, (vw * uu - uw * uv) * scale
            residual = max(sww - sw * mw - slope_u * uw - slope_v * vw, zero)
            cell = start + np.uint64(column)
            mean = base + mw - slope_u * mu - slope_v * mv
            fitted &= mean > zero  # a plane through a jump can pass behind the camera
            fit[MEAN, cell] = mean
            fit[SLOPE_U, cell], fit[SLOPE_V, cell] = slope_u, slope_v
            fit[MISFIT, cell] = residual / (n - np.float32(3)) if fitted else NO_FIT
            counts[cell] = n


@kernel
def _double_windows(fits: NDArray, first: int, end: int, stride: int, size: int) -> None:
    """Each window's exact least-squares fit follows from those of its four quarters."""
    quarter = np.float32(0.25)
    for level in range(1, fits.shape[0]):
        step = 1 << (level - 1)
        side = size * step
        within = np.float32((side * side - 1) / 12)  # variance of u inside a quarter
        between = np.float32(side * side / 4)  # and between the quarters' centres
        blend = np.float32(between / (within + between))
        per_pixel = np.float32(0.5 / side)
        old, new = fits[level - 1], fits[level]
        start, right, below = np.uint64(first), np.uint64(step), np.uint64(step * stride)
        for i in range(end - first):
            a = start + np.uint64(i)
            b, c, d = a + right, a + below, a + right + below
            wa, wb, wc, wd = old[MEAN, a], old[MEAN, b], old[MEAN, c], old[MEAN, d]
            falling, rising = wd - wa, wb - wc
            misfit = quarter * (old[MISFIT, a] + old[MISFIT, b] + old[MISFIT, c] + old[MISFIT, d])
            misfit += (quarter * ((wa - wb) + (wd - wc))) ** 2
            for field in range(SLOPE_U, SLOPE_V + 1):
                coarse = (falling + rising if field == SLOPE_U else falling - rising) * per_pixel
                sa, sb, sc, sd = old[field, a], old[field, b], old[field, c], old[field, d]
                fine = quarter * (sa + sb + sc + sd)
                slope = fine + blend * (coarse - fine)
                spread = (sa - slope) ** 2 + (sb - slope) ** 2 + (sc - slope) ** 2
                spread += (sd - slope) ** 2
                misfit += quarter * within * spread + between * (coarse - slope) ** 2
                new[field, a] = slope
            new[MEAN, a], new[MISFIT, a] = quarter * (wa + wb + wc + wd), misfit
