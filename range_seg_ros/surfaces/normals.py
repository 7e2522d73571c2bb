"""Edge-preserving normals: each cell takes the best of nine shifted windows that hold it.

Cells with a jump, or with no flat window about them, get no normal and take part in no fit.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import (
    FIT_LIMIT,
    LEVELS,
    MEAN,
    MISFIT,
    RAY_X,
    RAY_Y,
    SLOPE_U,
    SLOPE_V,
    X_PER_U,
    X_PER_V,
    Y_PER_U,
    Y_PER_V,
    Cells,
)
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.config import Config
from range_seg_ros.noise import DEPTH_SHIFT, Noise

# Fields of the local planes: the unit normal, the window's inverse depth at the cell and slopes
# per pixel, the noise there, and the window's level (0: no normal).
NX, NY, NZ, HEIGHT, TILT_U, TILT_V, SIGMA, LEVEL = range(8)
FIELDS = 8

_FLAT = 1.6  # deviations; a window of pure noise stays under this, one over a crease does not
_JUMP = 3.5  # deviations; a cell farther than this from its window's plane holds a jump
_TOP = 3
_SLANT = 0.2  # noise variance gained per squared tangent of the angle at which a surface is seen
_MOST_SLANT = 12.0  # the cap on that factor, or a jump would pass for a steep surface
_NONE = np.int32(0x7FFFFFFF)
_CODE_BITS = 6  # a key's low bits hold the window's shift down and across, three bits each
_LEVEL_SHIFT = 28


def find_normals(cells: Cells, noise: Noise, config: Config, local: NDArray, keys: NDArray) -> None:
    """Fill `local`. `keys` is scratch memory: three int32 for each cell."""
    grid, fits = cells.grid, cells.fits
    _look_up_noise(fits[0], fits[0, MEAN].view(np.int32), noise.by_depth, local[SIGMA])
    if config.jump_distance:
        _remove_jumps(cells, config.jump_distance)
    _choose_windows(
        fits,
        local[SIGMA],
        grid.rays[X_PER_U],
        noise.by_level,
        grid.first,
        grid.end,
        grid.stride,
        keys,
    )
    _read_windows(fits, keys[0], grid.first, grid.end, grid.stride, grid.size, local)
    _to_normals(fits[0], grid.rays, local)


def _remove_jumps(cells: Cells, distance: float) -> None:
    """The paper's test: a neighbour's depth differs by a fixed distance."""
    depth = 1 / np.maximum(cells.fits[0, MEAN], 1e-6)
    for step in (1, -1, cells.grid.stride, -cells.grid.stride):
        beside = np.roll(depth, step)
        cells.counts[(abs(depth - beside) > distance) & (beside < 1e6)] *= 1


@helper
def slant_gain(squared_tangent: float) -> float:
    """The factor on the noise's variance for a surface seen at this angle; 1 at 45 degrees."""
    gain = np.float32(1 - _SLANT) + np.float32(_SLANT) * np.float32(squared_tangent)
    return gain if gain < np.float32(_MOST_SLANT) else np.float32(_MOST_SLANT)


@kernel
def _look_up_noise(fit: NDArray, bits: NDArray, by_depth: NDArray, sigma: NDArray) -> None:
    for cell in range(sigma.size):
        sigma[cell] = by_depth[np.uint64(max(bits[cell], 0) >> DEPTH_SHIFT)]


@kernel
def _choose_windows(
    fits: NDArray,
    sigma: NDArray,
    pitch: NDArray,
    by_level: NDArray,
    first: int,
    end: int,
    stride: int,
    keys: NDArray,
) -> None:
    """Leave in keys[0] each cell's least key: larger flat windows first, then smaller misfits."""
    best, own, across = keys[0], keys[1], keys[2]
    for cell in range(best.size):
        best[cell] = own[cell] = across[cell] = _NONE
    start = np.uint64(first)
    for level in range(1, _TOP + 1):
        fit = fits[level]
        far, middle = (1 << level) - 1, 1 << (level - 1)
        limit = np.float32((_FLAT * by_level[level]) ** 2)
        rank = np.int32((LEVELS - level) << _LEVEL_SHIFT)
        for i in range(end - first):
            cell = start + np.uint64(i)
            steepness = fit[SLOPE_U, cell] ** 2 + fit[SLOPE_V, cell] ** 2
            gain = slant_gain(steepness / (fit[MEAN, cell] * pitch[cell]) ** 2)
            share = fit[MISFIT, cell] / (limit * sigma[cell] ** 2 * gain)
            key = np.int32(min(share, np.float32(1)) * np.float32(1 << 20)) << _CODE_BITS | rank
            own[cell] = key if share < 1 else _NONE
        for source, target, step, bits in ((own, across, 1, 0), (across, best, stride, 3)):
            near, distant = np.uint64(middle * step), np.uint64(far * step)
            near_code, distant_code = np.int32(middle << bits), np.int32(far << bits)
            for i in range(end - first):
                cell = start + np.uint64(i)
                key = min(np.int32(source[cell - near] | near_code), source[cell])
                key = min(np.int32(source[cell - distant] | distant_code), key)
                target[cell] = min(key, target[cell] if bits else _NONE)


@kernel
def _read_windows(
    fits: NDArray, best: NDArray, first: int, end: int, stride: int, size: int, local: NDArray
) -> None:
    for i in range(end - first):
        cell = np.uint64(first + i)
        key = best[cell]
        level = 0 if key == _NONE else LEVELS - (key >> _LEVEL_SHIFT)
        across, down = (key & 7, key >> 3 & 7) if level else (0, 0)
        window, source = np.uint64(first + i - across - down * stride), np.uint64(level)
        centre = np.float32((1 << level) - 1) * np.float32(0.5)
        slope_u, slope_v = fits[source, SLOPE_U, window], fits[source, SLOPE_V, window]
        rise = slope_u * (np.float32(across) - centre) + slope_v * (np.float32(down) - centre)
        local[HEIGHT, cell] = fits[source, MEAN, window] + np.float32(size) * rise
        local[TILT_U, cell], local[TILT_V, cell], local[LEVEL, cell] = slope_u, slope_v, level


@kernel
def _to_normals(fit: NDArray, rays: NDArray, local: NDArray) -> None:
    for cell in range(fit.shape[1]):
        # The plane is 1/z = a*x + b*y + c in ray coordinates, and (a, b, c) is normal to it.
        slope_u, slope_v = local[TILT_U, cell], local[TILT_V, cell]
        xu, xv = rays[X_PER_U, cell], rays[X_PER_V, cell]
        yu, yv = rays[Y_PER_U, cell], rays[Y_PER_V, cell]
        scale = xu * yv - xv * yu
        a, b = slope_u * yv - slope_v * yu, slope_v * xu - slope_u * xv
        c = local[HEIGHT, cell] * scale - a * rays[RAY_X, cell] - b * rays[RAY_Y, cell]
        length = np.sqrt(a * a + b * b + c * c)
        towards = np.float32(-1) / length if length > 0 else np.float32(0)
        local[NX, cell], local[NY, cell], local[NZ, cell] = a * towards, b * towards, c * towards
    for cell in range(fit.shape[1]):
        variance = local[SIGMA, cell] ** 2
        steepness = local[TILT_U, cell] ** 2 + local[TILT_V, cell] ** 2
        variance *= slant_gain(steepness / (local[HEIGHT, cell] * rays[X_PER_U, cell]) ** 2)
        off = (fit[MEAN, cell] - local[HEIGHT, cell]) ** 2 + min(fit[MISFIT, cell], FIT_LIMIT)
        local[SIGMA, cell] = np.sqrt(variance)
        local[LEVEL, cell] *= np.float32(off < np.float32(_JUMP**2) * variance)
