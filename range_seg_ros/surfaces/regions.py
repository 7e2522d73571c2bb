"""Regions of cells, each with the sums from which its plane follows in constant time.

A plane is 1/z = a*x + b*y + c in ray coordinates. Sums add when regions merge.
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, CellInts, Ints, Record, Records
from range_seg_ros.kernels.compiled import (
    Scalar,
    double,
    helper,
    kernel,
    preparer,
    routine,
    signed,
    single,
)
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.records import add_record, copied, write_numbers, zeroed
from range_seg_ros.kernels.solvers import MOMENTS, fit_plane
from range_seg_ros.sensing.grid import CELL
from range_seg_ros.sensing.noise import slant_gain
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.quadric import (
    TERMS,
    Quadric,
    inverse_on_quadric,
    plane_as_quadric,
    quadric_in,
)

FIT_SUMS = np.dtype(
    [
        ("moments", MOMENTS),  # of inverse depth over rays, with a cell counting as 1
        ("noise", np.float64),  # the variance expected of the sensor
        ("grain", np.float64),  # the variance seen within the cells
    ],
    align=True,
)
REGION = np.dtype(
    [
        ("sums", FIT_SUMS),
        ("a", np.float64),
        ("b", np.float64),
        ("c", np.float64),
        ("residual", np.float64),  # squared and summed, about the plane
        ("scatter", np.float64),  # the variance about its own shape, over the noise's
        ("reach", np.float64),  # deviations from that shape within which a pixel may join
        ("quadric", np.float64, TERMS),  # if it is curved
        ("curved", np.bool_),
        ("thin", np.bool_),  # grown from pixels, since it holds no cell
        ("carried", np.bool_),  # over from the key frame; such regions come first in a table
    ],
    align=True,
)

_NEAR = 3.0  # deviations from a plane within which a pixel may join it
_NEAR_CURVED = 8.0  # the same on curved surfaces, whose depth changes fast towards the silhouette
_MOST_SCATTER = 9.0  # times the noise's variance; a rougher region reaches no farther for it
_INERTIA = (CELL * CELL - 1) / 12  # variance of a pixel's position within its cell


class Regions(NamedTuple):
    """Region 0 stands for "none"."""

    owner: CellInts  # each cell's region
    table: Records  # of REGION


@preparer
def no_regions(cells: int, count: int) -> Regions:
    return Regions(np.zeros(cells, np.int32), zeroed(count, REGION))


@routine
def reassigned(cell_map: CellMap, regions: Regions, owner: CellInts, added: int) -> Regions:
    """The same regions, and so many more, after some cells have changed hands."""
    table, starts = copied(regions.table, added), np.empty(owner.size, np.int32)
    _move_sums(cell_map, regions.owner, owner, cleared_flags(owner.size), starts, table)
    return Regions(owner, table)


@kernel
def first_new(regions: Regions) -> int:
    """The first region that was not carried over from the key frame."""
    first = 1
    for region in regions.table:
        first += region.carried
    return first


@helper
def size_of(region: Record) -> float:
    """In cells."""
    return region.sums.moments.n


@helper
def refit(region: Record) -> None:
    """Bring a region's plane, and how far from it a pixel may lie, up to date with its sums."""
    if size_of(region) <= 0:
        return
    region.a, region.b, region.c, region.residual = fit_plane(region.sums.moments)
    near = _NEAR_CURVED
    if not region.curved:
        region.scatter = region.residual / region.sums.noise
        near = _NEAR * np.sqrt(slant_of(region))
    region.reach = near * np.sqrt(min(max(region.scatter, 1.0), _MOST_SCATTER))


@helper
def make_curved(region: Record, quadric: Quadric, scatter: float) -> None:
    write_numbers(region.quadric, 0, quadric)
    region.curved, region.scatter = True, scatter
    refit(region)


@helper
def shape_of(region: Record) -> Quadric:
    if region.curved:
        return quadric_in(region.quadric)
    return plane_as_quadric(region.a, region.b, region.c)


@helper
def inverse_on(region: Record, x: Scalar, y: Scalar) -> Scalar:
    """The inverse depth at which a ray, or a cell's lanes of rays, meets a region's shape."""
    if region.curved:
        return inverse_on_quadric(quadric_in(region.quadric), x, y)
    return region.a * x + region.b * y + region.c


@helper
def slant_of(region: Record) -> float:
    """The factor on the noise's variance for the angle at which this region is seen."""
    return slant_gain((region.a**2 + region.b**2) * (size_of(region) / region.sums.moments.w) ** 2)


@helper
def steepness_of(region: Record) -> float:
    """The length of (a, b, c): one over the plane's distance from the camera."""
    return np.sqrt(region.a**2 + region.b**2 + region.c**2) + 1e-100


@helper
def cosine_between(p: Record, q: Record) -> float:
    """Of the angle between two regions' normals."""
    return (p.a * q.a + p.b * q.b + p.c * q.c) / (steepness_of(p) * steepness_of(q))


@kernel
def _move_sums(
    cell_map: CellMap, before: CellInts, owner: CellInts, flags: Bytes, starts: Ints, table: Records
) -> None:
    cells = cell_map.cells
    for cell in range(cells.first, cells.end):
        differs = (owner[cell] != owner[cell - 1]) | (before[cell] != before[cell - 1])
        moved = (owner[cell] != before[cell]) | (owner[cell - 1] != before[cell - 1])
        flags[cell] = differs & moved
    run_sums = table[0].sums
    # The empty cell after each row ends the last run of a region.
    for run in range(list_flagged(flags, signed(0), starts, signed(0)) - 1):
        gainer, loser = owner[starts[run]], before[starts[run]]
        if gainer != loser:
            _sum_run(cell_map, signed(starts[run]), signed(starts[run + 1]), run_sums)
            if gainer:
                add_record(table[gainer].sums, run_sums, 1.0)
            if loser:
                add_record(table[loser].sums, run_sums, -1.0)
    add_record(run_sums, run_sums, -1.0)
    for region in range(1, len(table)):
        refit(table[region])


@helper
def _sum_run(cell_map: CellMap, start: int, end: int, sums: Record) -> None:
    grid, cells, _, normals = cell_map
    sx = sy = sw = sxx = sxy = syy = sxw = syw = sww = 0.0
    noise = grain = su = sv = slopes = single(0)
    for cell in range(start, end):
        x, y, w = double(grid.x[cell]), double(grid.y[cell]), double(cells.mean[cell])
        sx, sy, sw, sxx, sxy, syy = sx + x, sy + y, sw + w, sxx + x * x, sxy + x * y, syy + y * y
        sxw, syw, sww = sxw + x * w, syw + y * w, sww + w * w
        su, sv = su + cells.slope_u[cell], sv + cells.slope_v[cell]
        slopes += cells.slope_u[cell] ** 2 + cells.slope_v[cell] ** 2
        noise, grain = noise + normals.sigma[cell] ** 2, grain + cells.misfit[cell]
    # The slopes within cells count too: they alone tilt a region one cell wide.
    m, n, middle = sums.moments, end - start, (start + end) // 2
    xu, xv = grid.x_per_u[middle], grid.x_per_v[middle]
    yu, yv = grid.y_per_u[middle], grid.y_per_v[middle]
    m.n, m.x, m.y, m.w, m.ww = n, sx, sy, sw, sww + _INERTIA * slopes
    m.xx = sxx + _INERTIA * n * (xu * xu + xv * xv)
    m.xy = sxy + _INERTIA * n * (xu * yu + xv * yv)
    m.yy = syy + _INERTIA * n * (yu * yu + yv * yv)
    m.xw, m.yw = sxw + _INERTIA * (xu * su + xv * sv), syw + _INERTIA * (yu * su + yv * sv)
    sums.noise, sums.grain = noise, grain
