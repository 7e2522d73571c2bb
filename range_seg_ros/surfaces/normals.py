"""Edge-preserving normals: each cell takes the best of nine shifted windows that hold it.

Cells with a jump, or with no flat window about them, get no normal and take part in no fit.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import FIT_LIMIT, Cells
from range_seg_ros.compiled import kernel
from range_seg_ros.noise import DEPTH_SHIFT, Noise
from range_seg_ros.surfaces.sheet import (
    HEIGHT,
    LEVEL,
    MEAN,
    MISFIT,
    NX,
    NY,
    NZ,
    RAY_X,
    RAY_Y,
    SIGMA,
    SLOPE_U,
    SLOPE_V,
    TILT_U,
    TILT_V,
    X_PER_U,
    X_PER_V,
    Y_PER_U,
    Y_PER_V,
    Sheet,
    Span,
)
from range_seg_ros.surfaces.tolerances import slant_gain

# A window is flat if its residual is under so many deviations.
_FLAT_LARGE = 1.4  # pure noise stays under this, and a crease does not
_FLAT_MIDDLE = 0.9  # stricter: where the large window failed, a crease is near
_FLAT_SMALL = 1.7  # more lenient: the last chance of a small ball
_ANY_WINDOW = 30.0  # deviations; as published, a window need only be free of jumps
_JUMP = 3.5  # deviations; a cell farther than this from its window's plane holds a jump

# A window's key is one integer, so that the best of nine is a plain minimum. From the top, it
# holds the level counted downwards, 20 bits of misfit, and the shifts down and across.
_NONE = np.int32(0x7FFFFFFF)
_LEVEL_SHIFT, _TOP_RANK = 28, 7
_SHIFT_BITS, _SHIFT_MASK = 4, 15


def find_normals(sheet: Sheet, fitted: Cells, noise: Noise, refined: bool) -> None:
    """Start the sheet for a new frame, and give it the normals."""
    cells, fits = sheet.cells, fitted.fits
    sheet.start(fitted, noise)
    limits = noise.by_level if refined else np.full(len(fits), _ANY_WINDOW, np.float32)
    _choose_windows(fits, cells, noise.by_depth, limits, sheet.span, sheet.scratch)
    _read_windows(fits, sheet.scratch[0], sheet.span, cells)
    _to_normals(cells, sheet.span, 1.0 if refined else _ANY_WINDOW)


@kernel
def _choose_windows(
    fits: NDArray, cells: NDArray, by_depth: NDArray, limits: NDArray, span: Span, keys: NDArray
) -> None:
    """Leave in keys[0] each cell's least key: larger flat windows first, then smaller misfits."""
    first, end, stride, _ = span
    best, own, across = keys[0], keys[1], keys[2]
    sigma, pitch, bits = cells[SIGMA], cells[X_PER_U], cells[MEAN].view(np.int32)
    for i in range(end - first):
        cell = np.uint64(first) + np.uint64(i)
        sigma[cell] = by_depth[np.uint64(max(bits[cell], 0) >> DEPTH_SHIFT)]
    for i in range(best.size):
        best[i] = own[i] = across[i] = _NONE
    start = np.uint64(first)
    for level in range(1, fits.shape[0]):
        fit = fits[level]
        far, middle = (1 << level) - 1, 1 << (level - 1)
        flat = _FLAT_SMALL if level == 1 else (_FLAT_MIDDLE if level == 2 else _FLAT_LARGE)
        limit = np.float32((flat * limits[level]) ** 2)
        rank = np.int32((_TOP_RANK - level) << _LEVEL_SHIFT)
        for i in range(end - first):
            cell = start + np.uint64(i)
            steepness = fit[SLOPE_U, cell] ** 2 + fit[SLOPE_V, cell] ** 2
            gain = slant_gain(steepness / (fit[MEAN, cell] * pitch[cell]) ** 2)
            share = fit[MISFIT, cell] / (limit * sigma[cell] ** 2 * gain)
            key = np.int32(min(share, np.float32(1)) * np.float32(1 << 20)) << 2 * _SHIFT_BITS
            own[cell] = np.int32(key | rank) if share < 1 else _NONE
        for source, target, step, place in (
            (own, across, 1, 0),
            (across, best, stride, _SHIFT_BITS),
        ):
            near, distant = np.uint64(middle * step), np.uint64(far * step)
            near_code, distant_code = np.int32(middle << place), np.int32(far << place)
            for i in range(end - first):
                cell = start + np.uint64(i)
                key = min(np.int32(source[cell - near] | near_code), source[cell])
                key = min(np.int32(source[cell - distant] | distant_code), key)
                target[cell] = min(key, target[cell] if place else _NONE)


@kernel
def _read_windows(fits: NDArray, best: NDArray, span: Span, cells: NDArray) -> None:
    first, end, stride, size = span
    for i in range(end - first):
        cell = np.uint64(first + i)
        key = best[cell] if best[cell] != _NONE else _TOP_RANK << _LEVEL_SHIFT
        level = _TOP_RANK - (key >> _LEVEL_SHIFT)
        across, down = key & _SHIFT_MASK, key >> _SHIFT_BITS & _SHIFT_MASK
        window, source = np.uint64(first + i - across - down * stride), np.uint64(level)
        centre = np.float32((1 << level) - 1) * np.float32(0.5)
        slope_u, slope_v = fits[source, SLOPE_U, window], fits[source, SLOPE_V, window]
        rise = slope_u * (np.float32(across) - centre) + slope_v * (np.float32(down) - centre)
        cells[HEIGHT, cell] = fits[source, MEAN, window] + np.float32(size) * rise
        cells[TILT_U, cell], cells[TILT_V, cell], cells[LEVEL, cell] = slope_u, slope_v, level


@kernel
def _to_normals(cells: NDArray, span: Span, leeway: float) -> None:
    first, end = span[0], span[1]
    for i in range(end - first):
        cell = np.uint64(first) + np.uint64(i)
        # The plane is 1/z = a*x + b*y + c in ray coordinates, and (a, b, c) is normal to it.
        slope_u, slope_v = cells[TILT_U, cell], cells[TILT_V, cell]
        xu, xv = cells[X_PER_U, cell], cells[X_PER_V, cell]
        yu, yv = cells[Y_PER_U, cell], cells[Y_PER_V, cell]
        a, b = slope_u * yv - slope_v * yu, slope_v * xu - slope_u * xv
        c = (
            cells[HEIGHT, cell] * (xu * yv - xv * yu)
            - a * cells[RAY_X, cell]
            - b * cells[RAY_Y, cell]
        )
        length = np.sqrt(a * a + b * b + c * c)
        towards = np.float32(-1) / length if length > 0 else np.float32(0)
        cells[NX, cell], cells[NY, cell], cells[NZ, cell] = a * towards, b * towards, c * towards
    limit = np.float32((leeway * _JUMP) ** 2)
    for i in range(end - first):
        cell = np.uint64(first) + np.uint64(i)
        steepness = cells[TILT_U, cell] ** 2 + cells[TILT_V, cell] ** 2
        gain = slant_gain(steepness / (cells[HEIGHT, cell] * cells[X_PER_U, cell]) ** 2)
        variance = cells[SIGMA, cell] ** 2 * gain
        off = (cells[MEAN, cell] - cells[HEIGHT, cell]) ** 2 + min(cells[MISFIT, cell], FIT_LIMIT)
        cells[SIGMA, cell] = np.sqrt(variance)
        cells[LEVEL, cell] *= np.float32(off < limit * variance)
