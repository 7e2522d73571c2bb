"""Sums over a region's cells, from which its plane follows in constant time.

A plane is 1/z = a*x + b*y + c in ray coordinates. Sums add when regions merge.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import (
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
)
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.normals import NX, NY, NZ, SIGMA, slant_gain

# A region is one row: its sums, then its plane and the squared residual that the plane leaves.
N, SX, SY, SW, SXX, SXY, SYY, SXW, SYW, SWW = range(10)
NOISE, GRAIN = 10, 11  # the variance expected of the sensor, and that seen within the cells
SXZ, SYZ, SZ = 12, 13, 14  # points
SZZZ, AREA = 15, 16  # a pixel's area: on a plane at distance 1, and by its cell's own normal
PIXELS = 17
SUMS = 18
A, B, C, RESIDUAL = range(SUMS, SUMS + 4)
COLUMNS = SUMS + 4

_LEAST_FACING = 0.15  # cosine; caps the area of a pixel on a silhouette


@helper
def solve(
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
def refit(regions: NDArray, i: int) -> None:
    """Bring a region's plane up to date with its sums."""
    r = regions
    if r[i, N] > 0:
        r[i, A], r[i, B], r[i, C], r[i, RESIDUAL] = solve(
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


@helper
def joint_residual(regions: NDArray, i: int, j: int) -> float:
    """The squared residual of one plane through both regions."""
    r = regions
    return solve(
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
def slant_of(regions: NDArray, i: int) -> float:
    """The factor on the noise's variance for the angle at which this region is seen."""
    r = regions
    return slant_gain((r[i, A] ** 2 + r[i, B] ** 2) * (r[i, N] / r[i, SW]) ** 2)


@helper
def cosine_between(regions: NDArray, i: int, j: int) -> float:
    """Of the angle between two regions' normals."""
    r = regions
    lengths = (r[i, A] ** 2 + r[i, B] ** 2 + r[i, C] ** 2) * (
        r[j, A] ** 2 + r[j, B] ** 2 + r[j, C] ** 2
    )
    return (r[i, A] * r[j, A] + r[i, B] * r[j, B] + r[i, C] * r[j, C]) / np.sqrt(lengths + 1e-300)


@kernel
def sum_regions(
    owner: NDArray,
    fit: NDArray,
    counts: NDArray,
    local: NDArray,
    rays: NDArray,
    first: int,
    end: int,
    size: int,
    regions: NDArray,
) -> None:
    """Fit a plane to the cells of every region. Row 0 stands for "no region" and stays empty."""
    for i in range(regions.shape[0]):
        for column in range(COLUMNS):
            regions[i, column] = 0
    inertia = (size * size - 1) / 12  # variance of a pixel's position within its cell
    start = first
    while start < end:
        region, stop = owner[start], start + 1
        while stop < end and owner[np.uint64(stop)] == region:
            stop += 1
        if region > 0:
            sx = sy = sw = sxx = sxy = syy = sxw = syw = sww = slopes = 0.0
            noise = grain = su = sv = sxz = syz = sz = szzz = area = pixels = np.float32(0)
            for i in range(stop - start):
                cell = np.uint64(start + i)
                x, y = np.float64(rays[RAY_X, cell]), np.float64(rays[RAY_Y, cell])
                w = np.float64(fit[MEAN, cell])
                sx, sy, sw, noise = sx + x, sy + y, sw + w, noise + local[SIGMA, cell] ** 2
                sxx, sxy, syy = sxx + x * x, sxy + x * y, syy + y * y
                sxw, syw, sww = sxw + x * w, syw + y * w, sww + w * w
                su, sv = su + fit[SLOPE_U, cell], sv + fit[SLOPE_V, cell]
                slopes += np.float64(fit[SLOPE_U, cell]) ** 2 + np.float64(fit[SLOPE_V, cell]) ** 2
                z, rx, ry = np.float32(1) / fit[MEAN, cell], rays[RAY_X, cell], rays[RAY_Y, cell]
                facing = abs(local[NX, cell] * rx + local[NY, cell] * ry + local[NZ, cell])
                sxz, syz, sz, szzz = sxz + rx * z, syz + ry * z, sz + z, szzz + z * z * z
                area += z * z / max(facing, np.float32(_LEAST_FACING))
                grain, pixels = grain + fit[MISFIT, cell], pixels + counts[cell]
            # The slopes within cells count too: they alone tilt a region one cell wide.
            n, middle = stop - start, (start + stop) // 2
            xu, xv = rays[X_PER_U, middle], rays[X_PER_V, middle]
            yu, yv = rays[Y_PER_U, middle], rays[Y_PER_V, middle]
            r = regions
            r[region, N] += n
            r[region, SX] += sx
            r[region, SY] += sy
            r[region, SW] += sw
            r[region, SXX] += sxx + inertia * n * (xu * xu + xv * xv)
            r[region, SXY] += sxy + inertia * n * (xu * yu + xv * yv)
            r[region, SYY] += syy + inertia * n * (yu * yu + yv * yv)
            r[region, SXW] += sxw + inertia * (xu * su + xv * sv)
            r[region, SYW] += syw + inertia * (yu * su + yv * sv)
            r[region, SWW] += sww + inertia * slopes
            r[region, NOISE] += noise
            r[region, GRAIN] += grain
            r[region, SXZ] += sxz
            r[region, SYZ] += syz
            r[region, SZ] += sz
            r[region, SZZZ] += szzz * abs(xu * yv - xv * yu)
            r[region, AREA] += area * abs(xu * yv - xv * yu)
            r[region, PIXELS] += pixels
        start = stop
    for i in range(1, regions.shape[0]):
        refit(regions, i)
