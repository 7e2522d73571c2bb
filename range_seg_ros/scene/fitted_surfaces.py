"""The shape on which each surface's pixels lie, and its value along a run of them.

Runs are worked on sixteen pixels at a time, from left to right. What is written past the end of
one is overwritten by the next, so every list that they read or write has LANES spare entries.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from range_seg_ros.camera import Camera
from range_seg_ros.kernels.arrays import Floats, Ids, Ints, Record, Records
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, preparer, routine, single
from range_seg_ros.kernels.lanes import LANES, load_lanes, store_lanes
from range_seg_ros.kernels.records import write_numbers
from range_seg_ros.scene.free_form import KNOT_GRID, Measured, fit_knots, plane_between, square_at
from range_seg_ros.scene.runs import Runs
from range_seg_ros.sensing.noise import Noise, patch_noise
from range_seg_ros.sensing.rays import pixel_rays
from range_seg_ros.surfaces.patches import CURVED
from range_seg_ros.surfaces.quadric import TERMS, inverse_on_quadric, quadric_in
from range_seg_ros.surfaces.regions import shape_of
from range_seg_ros.surfaces.shapes import Shapes
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.surfaces import FoundSurfaces

NO_SHAPE, FLAT, QUADRIC, FREE_FORM = range(4)
FITTED = np.dtype(
    [("form", np.int32), ("label", np.int32), ("pixels", np.int32), ("quadric", np.float32, TERMS)]
)

# A curved surface's own quadric serves if its scatter is under a ratio times that of its facets
# about theirs, plus some variances. Otherwise it is free-form.
_RATIO, _SLACK = 1.5, 0.5
_SPACING = 7.0  # working pixels between knots, where the noise is as deep as a pixel is wide
_CLOSEST, _WIDEST = 4.0, 12.0  # the same, whatever the noise
COUNTING = np.arange(LANES, dtype=np.float32)


class FlatRays(NamedTuple):
    """The rays of all pixels, row after row. Without distortion, one row and column serve."""

    x: Floats
    y: Floats
    is_separable: bool


class Planes(NamedTuple):
    """1/z = a*x + b*y + c, for each column of a row."""

    a: Floats
    b: Floats
    c: Floats


class FittedSurfaces(NamedTuple):
    runs: Runs
    rays: FlatRays
    shapes: Records  # of FITTED, by a run's surface
    grids: Records  # of KNOT_GRID, the same
    knots: Records  # of KNOT


def fitted_surfaces(view: View, found: FoundSurfaces, nodes: Ints, runs: Runs) -> FittedSurfaces:
    """`nodes` has the place in `found` of each of the runs' surfaces."""
    given, cell_map = view.given, view.cell_map
    known = _Known(found.partition.graph.nodes, found.shapes, found.ids, found.pixels)
    scale = _Scale(cell_map.noise, cell_map.grid.pitch, view.reduction.factor)
    measured = Measured(given.inverse, given.rays, found.facet_image, found.facets)
    rays = _flat_rays(given.camera, given.inverse.shape)
    return FittedSurfaces(runs, rays, *_fit(known, nodes, scale, measured, runs))


@lru_cache(maxsize=2)
def _flat_rays(camera: Camera, shape: tuple[int, ...]) -> FlatRays:
    x, y = pixel_rays(camera, shape)
    is_separable = bool((x == x[:1]).all() and (y == y[:, :1]).all())
    if is_separable:
        x, y = x[0], y[:, 0].repeat(LANES)
    return FlatRays(np.pad(x.ravel(), (0, LANES)), np.pad(y.ravel(), (0, LANES)), is_separable)


class _Known(NamedTuple):
    nodes: Records
    shapes: Shapes
    ids: Ids
    pixels: Ints


class _Scale(NamedTuple):
    noise: Noise
    pitch: float  # of the working pixels
    factor: int  # of the caller's pixels across one of them


@routine
def _fit(
    known: _Known, nodes: Ints, scale: _Scale, measured: Measured, runs: Runs
) -> tuple[Records, Records, Records]:
    shapes, grids = np.zeros(len(nodes) + 1, FITTED), np.zeros(len(nodes) + 1, KNOT_GRID)
    _choose_shapes(known, nodes, scale, shapes, grids)
    return shapes, grids, fit_knots(measured, runs, grids)


@kernel
def _choose_shapes(
    known: _Known, nodes: Ints, scale: _Scale, shapes: Records, grids: Records
) -> None:
    for i in range(nodes.size):
        fit, sums, shape = known.shapes.fits[nodes[i]], known.nodes[nodes[i]].sums, shapes[i + 1]
        shape.label, shape.pixels = known.ids[nodes[i]], known.pixels[nodes[i]]
        write_numbers(shape.quadric, 0, shape_of(fit))
        shape.form = QUADRIC if fit.curved else FLAT
        is_named = known.shapes.measures[nodes[i]].kind != CURVED
        if not is_named and fit.scatter > _RATIO * sums.scatter / sums.count + _SLACK:
            inverse = fit.sums.moments.w / fit.sums.moments.n
            spacing = _SPACING * np.sqrt(patch_noise(scale.noise, inverse) / inverse / scale.pitch)
            grids[i + 1].spacing = scale.factor * round(min(max(spacing, _CLOSEST), _WIDEST))
            shape.form = FREE_FORM


@helper
def local_planes(surfaces: FittedSurfaces, run: Record, planes: Planes) -> None:
    """Write the plane at each column of a free-form run."""
    grid, x = surfaces.grids[run.surface], np.int64(run.start)
    knot, below, into = square_at(grid, run.row, run.start)
    per_pixel = single(1) / single(grid.spacing)
    left = plane_between(grid, surfaces.knots, knot, below, single(into) * per_pixel)
    while x < run.end:
        length = min(grid.spacing - into, run.end - x)
        right = plane_between(grid, surfaces.knots, knot, below, single(into + length) * per_pixel)
        for done in range(0, length, LANES):
            share = (load_lanes(COUNTING, 0) + (done + 0.5)) * (single(1) / single(length))
            store_lanes(planes.a, x + done, left[0] + share * (right[0] - left[0]))
            store_lanes(planes.b, x + done, left[1] + share * (right[1] - left[1]))
            store_lanes(planes.c, x + done, left[2] + share * (right[2] - left[2]))
        x, knot, into, left = x + length, knot + 1, 0, right


@helper
def rays_at(surfaces: FittedSurfaces, run: Record, column: int) -> tuple[Scalar, Scalar]:
    """Sixteen rays of a run's row."""
    rays, pixel = surfaces.rays, run.row * surfaces.runs.width + column
    at_x, at_y = (column, run.row * LANES) if rays.is_separable else (pixel, pixel)
    return load_lanes(rays.x, at_x), load_lanes(rays.y, at_y)


@helper
def shape_at(surfaces: FittedSurfaces, run: Record, column: int) -> Scalar:
    """The inverse depth of a run's plane or quadric at sixteen pixels, or 0 if it has none."""
    shape, (x, y) = surfaces.shapes[run.surface], rays_at(surfaces, run, column)
    q = quadric_in(shape.quadric)
    return inverse_on_quadric(q, x, y) if shape.form == QUADRIC else -q.x * x - q.y * y - q.z


@preparer
def scratch_planes(width: int) -> Planes:
    size = width + LANES
    return Planes(np.ones(size, np.float32), np.ones(size, np.float32), np.ones(size, np.float32))
