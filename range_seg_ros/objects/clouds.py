"""Enough of each thing's points to span it: those along its facets' borders, and some inside."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.measure import Measured
from range_seg_ros.graph.samples import point_at
from range_seg_ros.kernels.arrays import Floats, Ints
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.kernels.vectors import Vector, dot, scaled, unit, vector
from range_seg_ros.sensing.grid import Grid
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.pixels import Pixels
from range_seg_ros.surfaces.regions import inverse_on

_OFF_FACET = 0.02  # share of the depth beyond which a pixel is not trusted
_GRAZING = 0.17  # cosine; a facet seen at less may be a ramp that the camera made up
_INNER_STEP = 5  # cells between the points inside a curved facet; of a plane, its border is enough


class Clouds(NamedTuple):
    """The points of thing i run from `starts[i]` to `starts[i + 1]`."""

    starts: Ints
    x: Floats
    y: Floats
    z: Floats


class _Unsorted(NamedTuple):
    thing: Ints
    x: Floats
    y: Floats
    z: Floats


def gather_clouds(
    pixels: Pixels, grid: Grid, facets: Facets, measured: Measured, thing_of: Ints, count: int
) -> Clouds:
    """`thing_of` gives each facet's thing, from 1 to below `count`, or 0."""
    room = measured.ends.size + grid.x.size // _INNER_STEP + 1
    found = _Unsorted(np.empty(room, np.int32), *np.empty((3, room), np.float32))
    total = _gather(pixels, grid, facets, measured, thing_of.copy(), found)
    clouds = Clouds(np.zeros(count + 2, np.int32), *np.empty((3, total), np.float32))
    _sort(found, clouds)
    return clouds


@helper
def _add(found: _Unsorted, count: int, thing: int, point: Vector) -> int:
    found.thing[count] = thing
    found.x[count], found.y[count], found.z[count] = point
    return count + 1


@kernel
def _gather(
    pixels: Pixels, grid: Grid, facets: Facets, measured: Measured, thing_of: Ints, found: _Unsorted
) -> int:
    labels, table, count = facets.image.reshape(-1), facets.regions.table, signed(0)
    for facet in range(1, thing_of.size):
        node = measured.graph.nodes[facet]
        if -dot(unit(vector(node.mean_normal)), unit(vector(node.centroid))) < _GRAZING:
            thing_of[facet] = 0
    for pixel in measured.ends:
        if thing_of[labels[pixel]]:
            x, y = pixels.x[pixel] * 1.0, pixels.y[pixel] * 1.0
            fitted = inverse_on(table[labels[pixel]], x, y)
            if abs(fitted - pixels.inverse[pixel]) < _OFF_FACET * fitted:
                count = _add(found, count, thing_of[labels[pixel]], scaled(1 / fitted, (x, y, 1.0)))
    for cell in range(grid.first, grid.end, _INNER_STEP):
        facet = measured.samples.facet[cell]
        if thing_of[facet] and table[facet].curved:
            count = _add(found, count, thing_of[facet], point_at(grid, measured.samples, cell))
    return count


@kernel
def _sort(found: _Unsorted, clouds: Clouds) -> None:
    starts = clouds.starts
    for i in range(clouds.x.size):
        starts[found.thing[i] + 2] += 1
    for i in range(2, starts.size):
        starts[i] += starts[i - 1]
    for i in range(clouds.x.size):
        place = starts[found.thing[i] + 1]
        clouds.x[place], clouds.y[place], clouds.z[place] = found.x[i], found.y[i], found.z[i]
        starts[found.thing[i] + 1] += 1
