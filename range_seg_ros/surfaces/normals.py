"""Edge-preserving normals: each cell takes the best of nine shifted windows that hold it.

Cells with a jump, or with no flat window about them, get no normal and take part in no fit.
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import CellBytes, CellFloats, CellInts
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, single
from range_seg_ros.sensing.cells import FIT_LIMIT, LEVELS, Cells, Windows
from range_seg_ros.sensing.grid import CELL, Grid
from range_seg_ros.sensing.noise import REFERENCE_LEVEL, Noise, patch_noise, slant_gain

# A window is flat if its residual is under so many deviations.
_FLAT_LARGE = 1.4  # pure noise stays under this, and a crease does not
_FLAT_MIDDLE = 0.9  # stricter: where the large window failed, a crease is near
_FLAT_SMALL = 1.7  # of the middle window's noise: the last chance of a small ball or a thin rod
_JUMP = 3.5  # deviations; a cell farther than this from its window's plane holds a jump

# A window's key is one integer, so that the best of nine is a plain minimum. From the top, it
# holds the level counted downwards, 20 bits of misfit, and the shifts down and across.
_NONE = np.int32(0x7FFFFFFF)
_LEVEL_SHIFT, _TOP_RANK = 28, 7
_SHIFT_BITS, _SHIFT_MASK = 4, 15


class Normals(NamedTuple):
    """The plane of each cell's chosen window."""

    level: CellBytes  # of the window; 0 where the cell has no normal
    inverse: CellFloats  # at the cell's centre
    slope_u: CellFloats  # per pixel
    slope_v: CellFloats
    x: CellFloats  # the unit normal, facing the camera
    y: CellFloats
    z: CellFloats
    sigma: CellFloats  # the noise there, in 1/m


class CellMap(NamedTuple):
    """All that is measured on the grid of cells, which the steps that make regions read."""

    grid: Grid
    cells: Cells
    noise: Noise
    normals: Normals


class _Keys(NamedTuple):
    own: CellInts  # of the window that starts at a cell
    across: CellInts  # the best of three such in a row
    best: CellInts  # the best of nine, at any level


def find_normals(grid: Grid, cells: Cells, windows: Windows, noise: Noise) -> CellMap:
    return CellMap(grid, cells, noise, _find(grid, cells, windows, noise))


@routine
def _find(grid: Grid, cells: Cells, windows: Windows, noise: Noise) -> Normals:
    size, span = grid.x.size, (cells.first, cells.end)
    f, k = np.empty((7, size), np.float32), np.empty((3, size), np.int32)
    normals = Normals(np.zeros(size, np.uint8), f[0], f[1], f[2], f[3], f[4], f[5], f[6])
    keys = _Keys(k[0], k[1], k[2])
    _choose_windows(grid, span, windows, noise, keys, normals.sigma)
    _read_windows(grid.stride, span, windows, keys.best, normals)
    _to_normals(grid, cells, normals)
    return normals


@helper
def _slant(slope_u: Scalar, slope_v: Scalar, inverse: Scalar, pitch: Scalar) -> Scalar:
    return slant_gain((slope_u * slope_u + slope_v * slope_v) / (inverse * pitch) ** 2)


@kernel
def _choose_windows(
    grid: Grid,
    span: tuple[int, int],
    windows: Windows,
    noise: Noise,
    keys: _Keys,
    sigma: CellFloats,
) -> None:
    """Larger flat windows come first, then smaller misfits."""
    first, end = span
    for cell in range(first):
        keys.own[cell] = keys.across[cell] = _NONE
    for cell in range(first, end):
        sigma[cell], keys.best[cell] = patch_noise(noise, windows.mean[0, cell]), _NONE
    for level in range(1, LEVELS):
        far, middle = (1 << level) - 1, 1 << (level - 1)
        flat = _FLAT_SMALL if level == 1 else (_FLAT_MIDDLE if level == 2 else _FLAT_LARGE)
        limit = single((flat * noise.by_level[max(level, REFERENCE_LEVEL)]) ** 2)
        rank = np.int32((_TOP_RANK - level) << _LEVEL_SHIFT)
        for cell in range(first, end):
            slope_u, slope_v = windows.slope_u[level, cell], windows.slope_v[level, cell]
            gain = _slant(slope_u, slope_v, windows.mean[level, cell], grid.x_per_u[cell])
            share = windows.misfit[level, cell] / (limit * sigma[cell] ** 2 * gain)
            key = np.int32(min(share, single(1)) * single(1 << 20)) << 2 * _SHIFT_BITS
            keys.own[cell] = np.int32(key | rank) if share < 1 else _NONE
        for cell in range(first, end):
            keys.across[cell] = _best_of_three(keys.own, cell, 1, middle, far, 0)
        for cell in range(first, end):
            key = _best_of_three(keys.across, cell, grid.stride, middle, far, _SHIFT_BITS)
            keys.best[cell] = min(key, keys.best[cell])


@helper
def _best_of_three(keys: CellInts, cell: int, step: int, middle: int, far: int, bit: int) -> Scalar:
    near = np.int32(keys[cell - middle * step] | (middle << bit))
    return min(keys[cell], near, np.int32(keys[cell - far * step] | (far << bit)))


@kernel
def _read_windows(
    stride: int, span: tuple[int, int], windows: Windows, best: CellInts, normals: Normals
) -> None:
    for cell in range(span[0], span[1]):
        key = best[cell] if best[cell] != _NONE else _TOP_RANK << _LEVEL_SHIFT
        level = _TOP_RANK - (key >> _LEVEL_SHIFT)
        across, down = key & _SHIFT_MASK, key >> _SHIFT_BITS & _SHIFT_MASK
        window, centre = cell - across - down * stride, single((1 << level) - 1) * single(0.5)
        slope_u, slope_v = windows.slope_u[level, window], windows.slope_v[level, window]
        rise = slope_u * (single(across) - centre) + slope_v * (single(down) - centre)
        normals.inverse[cell] = windows.mean[level, window] + single(CELL) * rise
        normals.slope_u[cell], normals.slope_v[cell], normals.level[cell] = slope_u, slope_v, level


@kernel
def _to_normals(grid: Grid, cells: Cells, normals: Normals) -> None:
    for field in normals[1:]:
        for start, stop in ((0, cells.first), (cells.end, field.size)):
            for cell in range(start, stop):
                field[cell] = 0
    for cell in range(cells.first, cells.end):
        # The plane is 1/z = a*x + b*y + c in ray coordinates, and (a, b, c) is normal to it.
        inverse, slope_u, slope_v = (
            normals.inverse[cell],
            normals.slope_u[cell],
            normals.slope_v[cell],
        )
        xu, xv = grid.x_per_u[cell], grid.x_per_v[cell]
        yu, yv = grid.y_per_u[cell], grid.y_per_v[cell]
        a, b = slope_u * yv - slope_v * yu, slope_v * xu - slope_u * xv
        c = inverse * (xu * yv - xv * yu) - a * grid.x[cell] - b * grid.y[cell]
        length = np.sqrt(a * a + b * b + c * c)
        towards = single(-1) / length if length > 0 else single(0)
        normals.x[cell], normals.y[cell], normals.z[cell] = a * towards, b * towards, c * towards

        variance = normals.sigma[cell] ** 2 * _slant(slope_u, slope_v, inverse, xu)
        off = (cells.mean[cell] - inverse) ** 2 + min(cells.misfit[cell], FIT_LIMIT)
        normals.sigma[cell] = np.sqrt(variance)
        normals.level[cell] *= off < single(_JUMP**2) * variance
