"""Sums over a region's cells, from which its plane follows in constant time.

A plane is 1/z = a*x + b*y + c in ray coordinates. Sums add when regions merge.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import double, helper, kernel, signed
from range_seg_ros.flags import list_flagged, row_of_flags
from range_seg_ros.surfaces.sheet import (
    COUNT,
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
    X_PER_U,
    X_PER_V,
    Y_PER_U,
    Y_PER_V,
    Sheet,
    Span,
)
from range_seg_ros.surfaces.tolerances import slant_gain

# A region is one row of an array. Row 0 stands for "no region". First come its sums over cells:
N, SX, SY, SW, SXX, SXY, SYY, SXW, SYW, SWW = range(10)
NOISE, GRAIN = 10, 11  # the variance expected of the sensor, and that seen within the cells
SXZ, SYZ, SZ = 12, 13, 14  # points
SZZZ, AREA = 15, 16  # a pixel's area: on a plane at distance 1, and by its cell's own normal
PIXELS = 17
SUMS = 18
# then its plane and the squared residual that the plane leaves,
A, B, C, RESIDUAL = range(SUMS, SUMS + 4)
# then its shape, which models.py explains.
QUADRIC, KIND, SCATTER, REACH, RADIUS, CENTRE, AXIS, COLUMNS = 22, 32, 33, 34, 35, 36, 39, 42
PLANE, CYLINDER, SPHERE, CURVED = range(4)

_LEAST_FACING = 0.15  # cosine; caps the area of a pixel on a silhouette
_NEAR = 3.0  # deviations from a plane within which a pixel may join it
_NEAR_CURVED = 8.0  # the same on curved surfaces, whose depth changes fast towards the silhouette
_MOST_SCATTER = 9.0  # times the noise's variance; a rougher region reaches no farther for it


def sum_regions(sheet: Sheet, count: int) -> NDArray:
    """The rows of the regions in `sheet.owner`, each with its plane."""
    regions = np.zeros((count, COLUMNS))
    move_sums(
        sheet.owner, np.zeros_like(sheet.owner), sheet.cells, sheet.span, sheet.scratch, regions
    )
    return regions


@helper
def _solve(
    n: float,
    sx: float,
    sy: float,
    sw: float,
    sxx: float,
    sxy: float,
    syy: float,
    sxw: float,
    syw: float,
    sww: float,
) -> tuple[float, float, float, float]:
    """The least-squares plane (a, b, c) and its summed squared residual."""
    x, y, w = sx / n, sy / n, sw / n
    ridge = 1e-12 * n  # keeps a single row of pixels solvable
    xx, xy, yy = sxx - sx * x + ridge, sxy - sx * y, syy - sy * y + ridge
    xw, yw = sxw - sx * w, syw - sy * w
    scale = 1 / max(xx * yy - xy * xy, ridge * ridge)
    a, b = (xw * yy - yw * xy) * scale, (yw * xx - xw * xy) * scale
    return a, b, w - a * x - b * y, max(sww - sw * w - a * xw - b * yw, 0.0)


@helper
def refit(r: NDArray, i: int) -> None:
    """Bring a region's plane, and how far from it a pixel may lie, up to date with its sums."""
    if r[i, N] <= 0:
        return
    r[i, A], r[i, B], r[i, C], r[i, RESIDUAL] = _solve(
        r[i, N],
        r[i, SX],
        r[i, SY],
        r[i, SW],
        r[i, SXX],
        r[i, SXY],
        r[i, SYY],
        r[i, SXW],
        r[i, SYW],
        r[i, SWW],
    )
    near = _NEAR_CURVED
    if r[i, KIND] == PLANE:
        r[i, SCATTER], near = r[i, RESIDUAL] / r[i, NOISE], _NEAR * np.sqrt(slant_of(r, i))
    r[i, REACH] = near * np.sqrt(min(max(r[i, SCATTER], 1.0), _MOST_SCATTER))


@helper
def joint_residual(r: NDArray, i: int, j: int) -> float:
    """The squared residual of one plane through both regions."""
    return _solve(
        r[i, N] + r[j, N],
        r[i, SX] + r[j, SX],
        r[i, SY] + r[j, SY],
        r[i, SW] + r[j, SW],
        r[i, SXX] + r[j, SXX],
        r[i, SXY] + r[j, SXY],
        r[i, SYY] + r[j, SYY],
        r[i, SXW] + r[j, SXW],
        r[i, SYW] + r[j, SYW],
        r[i, SWW] + r[j, SWW],
    )[3]


@helper
def slant_of(r: NDArray, i: int) -> float:
    """The factor on the noise's variance for the angle at which this region is seen."""
    return slant_gain((r[i, A] ** 2 + r[i, B] ** 2) * (r[i, N] / r[i, SW]) ** 2)


@helper
def steepness_of(r: NDArray, i: int) -> float:
    """The length of (a, b, c): one over the plane's distance from the camera."""
    return np.sqrt(r[i, A] ** 2 + r[i, B] ** 2 + r[i, C] ** 2) + 1e-100


@helper
def cosine_between(r: NDArray, i: int, j: int) -> float:
    """Of the angle between two regions' normals."""
    product = r[i, A] * r[j, A] + r[i, B] * r[j, B] + r[i, C] * r[j, C]
    return product / (steepness_of(r, i) * steepness_of(r, j))


@kernel
def move_sums(
    owner: NDArray, before: NDArray, cells: NDArray, span: Span, scratch: NDArray, regions: NDArray
) -> None:
    """Take the cells that changed hands out of the sums of `before` and into those of `owner`."""
    first, end, _, size = span
    flags, words = row_of_flags(end)
    for i in range(end - first):
        cell, left = np.uint64(first) + np.uint64(i), np.uint64(first - 1) + np.uint64(i)
        flags[cell] = (owner[cell] != owner[left]) | (before[cell] != before[left])
    starts, sums = scratch[0], np.empty(SUMS)
    inertia = (size * size - 1) / 12  # variance of a pixel's position within its cell
    # The empty cell after each row ends the last run of a region.
    for run in range(list_flagged(words, signed(0), scratch[1], starts, signed(0)) - 1):
        start, n = np.uint64(starts[run]), starts[run + 1] - starts[run]
        gainer, loser = owner[start], before[start]
        if gainer == loser:
            continue
        sx = sy = sw = sxx = sxy = syy = sxw = syw = sww = slopes = 0.0
        for i in range(n):
            cell = start + np.uint64(i)
            x, y, w = (
                double(cells[RAY_X, cell]),
                double(cells[RAY_Y, cell]),
                double(cells[MEAN, cell]),
            )
            sx, sy, sw, sxx, sxy, syy = (
                sx + x,
                sy + y,
                sw + w,
                sxx + x * x,
                sxy + x * y,
                syy + y * y,
            )
            sxw, syw, sww = sxw + x * w, syw + y * w, sww + w * w
            slopes += double(cells[SLOPE_U, cell] ** 2 + cells[SLOPE_V, cell] ** 2)
        noise = grain = su = sv = sxz = syz = sz = szzz = area = pixels = np.float32(0)
        for i in range(n):
            cell = start + np.uint64(i)
            z, rx, ry = np.float32(1) / cells[MEAN, cell], cells[RAY_X, cell], cells[RAY_Y, cell]
            facing = abs(cells[NX, cell] * rx + cells[NY, cell] * ry + cells[NZ, cell])
            su, sv = su + cells[SLOPE_U, cell], sv + cells[SLOPE_V, cell]
            sxz, syz, sz, szzz = sxz + rx * z, syz + ry * z, sz + z, szzz + z * z * z
            area += z * z / max(facing, np.float32(_LEAST_FACING))
            noise, grain = noise + cells[SIGMA, cell] ** 2, grain + cells[MISFIT, cell]
            pixels += cells[COUNT, cell]
        # The slopes within cells count too: they alone tilt a region one cell wide.
        middle = start + np.uint64(n // 2)
        xu, xv = cells[X_PER_U, middle], cells[X_PER_V, middle]
        yu, yv = cells[Y_PER_U, middle], cells[Y_PER_V, middle]
        sums[N], sums[SX], sums[SY], sums[SW], sums[SWW] = n, sx, sy, sw, sww + inertia * slopes
        sums[SXX] = sxx + inertia * n * (xu * xu + xv * xv)
        sums[SXY] = sxy + inertia * n * (xu * yu + xv * yv)
        sums[SYY] = syy + inertia * n * (yu * yu + yv * yv)
        sums[SXW] = sxw + inertia * (xu * su + xv * sv)
        sums[SYW] = syw + inertia * (yu * su + yv * sv)
        sums[NOISE], sums[GRAIN], sums[PIXELS] = noise, grain, pixels
        sums[SXZ], sums[SYZ], sums[SZ] = sxz, syz, sz
        sums[SZZZ], sums[AREA] = szzz * abs(xu * yv - xv * yu), area * abs(xu * yv - xv * yu)
        for region, sign in ((gainer, 1.0), (loser, -1.0)):
            for column in range(SUMS if region else 0):
                regions[np.uint64(region), column] += sign * sums[column]
    for i in range(1, regions.shape[0]):
        refit(regions, i)
