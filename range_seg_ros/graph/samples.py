"""One point and normal for each cell, taken from the facet that holds the cell's middle pixel."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, CellFloats, CellInts, FloatImage, Ints
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.vectors import Vector, dot, scaled, unit
from range_seg_ros.sensing.grid import CELL, Grid, corner_of
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.quadric import gradient_at
from range_seg_ros.surfaces.regions import inverse_on, shape_of

MIDDLE = CELL // 2  # of a cell, in pixels from its corner
_OFF_FACET = 0.03  # share of the depth beyond which a pixel's own depth is the better guess


class Samples(NamedTuple):
    facet: CellInts  # 0 where there is no sample
    inverse: CellFloats  # along the ray of the cell's centre
    x: CellFloats  # the unit normal
    y: CellFloats
    z: CellFloats


@routine
def sample_facets(inverse: FloatImage, cell_map: CellMap, facets: Facets) -> Samples:
    size = cell_map.grid.x.size
    rows = np.empty((4, size), np.float32)
    samples = Samples(np.zeros(size, np.int32), rows[0], rows[1], rows[2], rows[3])
    _sample(inverse, cell_map, facets, (cleared_flags(size), np.empty(size, np.int32)), samples)
    return samples


@helper
def point_at(grid: Grid, samples: Samples, cell: int) -> Vector:
    z = 1.0 / samples.inverse[cell]
    return grid.x[cell] * z, grid.y[cell] * z, z


@kernel
def _sample(
    inverse: FloatImage,
    cell_map: CellMap,
    facets: Facets,
    memory: tuple[Bytes, Ints],
    samples: Samples,
) -> None:
    (grid, cells, _, normals), (flags, foreign) = cell_map, memory
    (height, width), (owner, table) = inverse.shape, facets.regions
    for row in range((height + CELL - 1 - MIDDLE) // CELL):
        for column in range((width + CELL - 1 - MIDDLE) // CELL):
            label = facets.image[row * CELL + MIDDLE, column * CELL + MIDDLE]
            samples.facet[grid.first + row * grid.stride + column] = label
    for cell in range(samples.facet.size):
        samples.inverse[cell], samples.x[cell] = cells.mean[cell], normals.x[cell]
        samples.y[cell], samples.z[cell] = normals.y[cell], normals.z[cell]
    # A cell's own fit and normal serve only if the whole cell was given to that facet.
    for cell in range(cells.first, cells.end):
        facet = samples.facet[cell]
        flags[cell] = (facet != 0) & ((facet != owner[cell]) | (normals.level[cell] == 0))
    for i in range(list_flagged(flags, signed(0), foreign, signed(0))):
        cell = signed(foreign[i])
        region, ray = table[samples.facet[cell]], (grid.x[cell] * 1.0, grid.y[cell] * 1.0, 1.0)
        top, left = corner_of(grid, cell)
        measured, fitted = inverse[top + MIDDLE, left + MIDDLE], inverse_on(region, ray[0], ray[1])
        samples.inverse[cell] = (
            fitted if abs(fitted - measured) < _OFF_FACET * measured else measured
        )
        normal = unit(gradient_at(shape_of(region), scaled(1 / samples.inverse[cell], ray)))
        facing = normal if dot(normal, ray) < 0 else scaled(-1.0, unit(ray))
        samples.x[cell], samples.y[cell], samples.z[cell] = facing
