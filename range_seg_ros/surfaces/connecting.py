"""Connected regions of one class, and the splitting of those that hold two surfaces."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import CellBytes, CellInts, Floats, Ints
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, signed, single
from range_seg_ros.kernels.forest import root
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS
from range_seg_ros.sensing.noise import waviness
from range_seg_ros.surfaces.classes import NO_CLASS
from range_seg_ros.surfaces.normals import CellMap, Normals
from range_seg_ros.surfaces.regions import Regions, size_of, summed

_STEP = 1.2  # deviations between two cells' planes at which they no longer connect
_KINK = 4.0  # the same for how far the planes part over the width of a cell
_OFF_PLANE = 3.0  # deviations at a region's size; cells farther from its plane are split off
_FEWEST_CELLS = 3  # of a region; its plane is guesswork with fewer
_SPLIT_CLASS = 1 << 20  # added to the class of a cell that is split off
_LEFT, _UP = 1, 2


class _Runs(NamedTuple):
    """Runs of linked cells along the rows, numbered from 1."""

    parent: Ints
    size: Ints
    region: Ints


def connect_regions(cell_map: CellMap, classes: CellInts) -> Regions:
    """Parallel planes share a class, so cells connect only where their planes meet as well.

    A blurred step can still connect two surfaces. A patch that lies off its region's plane is
    therefore given a class of its own, and the cells are connected again.
    """
    links = np.zeros(classes.size, np.uint8)
    _link(cell_map, links)
    regions, split = _connected(cell_map, classes, links), classes.copy()
    limits = np.empty(len(regions.table), np.float32)
    if _split(cell_map, regions, limits, split) < _FEWEST_CELLS:
        return regions
    return _connected(cell_map, split, links)


def _connected(cell_map: CellMap, classes: CellInts, links: CellBytes) -> Regions:
    owner, runs = np.zeros(classes.size, np.int32), _Runs(*np.empty((3, classes.size), np.int32))
    span = cell_map.cells.first, cell_map.cells.end
    return summed(
        cell_map, owner, _connect(classes, links, span, cell_map.grid.stride, runs, owner)
    )


@kernel
def _link(cell_map: CellMap, links: CellBytes) -> None:
    grid, cells, _, normals = cell_map
    for cell in range(cells.first, cells.end):
        left, up = cell - 1, cell - grid.stride
        to_left = _planes_meet(normals, cell, left, normals.slope_u[cell] + normals.slope_u[left])
        to_up = _planes_meet(normals, cell, up, normals.slope_v[cell] + normals.slope_v[up])
        links[cell] = _LEFT * to_left + _UP * to_up


@helper
def _planes_meet(normals: Normals, cell: int, other: int, slopes: Scalar) -> bool:
    gap = normals.inverse[cell] - normals.inverse[other] - single(CELL / 2) * slopes
    kink = abs(normals.slope_u[cell] - normals.slope_u[other])
    kink += abs(normals.slope_v[cell] - normals.slope_v[other])
    sigma = normals.sigma[cell]
    return (abs(gap) < single(_STEP) * sigma) & (kink < single(_KINK / CELL) * sigma)


@kernel
def _connect(
    classes: CellInts,
    links: CellBytes,
    span: tuple[int, int],
    stride: int,
    runs: _Runs,
    owner: CellInts,
) -> int:
    """Write each cell's region into `owner`, and return one more than the last."""
    parent, size = runs.parent, runs.size
    count, cell = 1, span[0]
    while cell < span[1]:
        own, start, above = classes[cell], cell, 0
        if own == NO_CLASS:
            cell += 1
            continue
        parent[count] = count
        while True:
            owner[cell], up = count, cell - stride
            if (owner[up] != above) & (classes[up] == own) & (links[cell] >= _UP):
                above = owner[up]
                a, b = root(parent, count), root(parent, signed(above))
                parent[max(a, b)] = min(a, b)
            cell += 1
            if (classes[cell] != own) | (links[cell] & _LEFT == 0):
                break
        size[count], count = cell - start, count + 1
    for run in range(1, count):  # a parent precedes its children
        parent[run] = parent[parent[run]]
        if parent[run] != run:
            size[parent[run]] += size[run]
    regions, runs.region[0] = 1, 0
    for run in range(1, count):
        if parent[run] != run:
            runs.region[run] = runs.region[parent[run]]
        elif size[run] >= _FEWEST_CELLS:
            runs.region[run], regions = regions, regions + 1
        else:
            runs.region[run] = 0
    for cell in range(span[0], span[1]):
        owner[cell] = runs.region[owner[cell]]
    return regions


@kernel
def _split(cell_map: CellMap, regions: Regions, limits: Floats, classes: CellInts) -> int:
    """Returns how many of the cells that were split off have such cells above and to the left."""
    grid, cells, noise, normals = cell_map
    owner, table = regions
    limits[0] = np.inf
    for i in range(1, len(table)):
        limits[i] = _OFF_PLANE * np.sqrt(waviness(noise, size_of(table[i]) * CELL_PIXELS))
    solid = 0
    for cell in range(cells.first, cells.end):
        region = table[owner[cell]]
        off = cells.mean[cell] - (region.a * grid.x[cell] + region.b * grid.y[cell] + region.c)
        if abs(off) > limits[owner[cell]] * normals.sigma[cell]:
            classes[cell] += _SPLIT_CLASS if off > 0 else 2 * _SPLIT_CLASS
            solid += classes[cell - 1] == classes[cell] == classes[cell - grid.stride]
    return solid
