"""Give every cell the likeliest component of the mixture, with its neighbours as a prior."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.clustering.directions import projected
from range_seg_ros.clustering.em import Mixture
from range_seg_ros.kernels.arrays import CellBytes, CellInts, Floats, Ints, Record
from range_seg_ros.kernels.blocks import BLOCK, nonzero_bits
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, preparer, routine, signed, single
from range_seg_ros.kernels.numbers import bits_of
from range_seg_ros.sensing.grid import CELL
from range_seg_ros.surfaces.normals import CellMap

NO_CLASS = -1

_BLUR = 0.005  # radians^2 added to each component's variance, since it was fitted to few normals
_PRIOR = 1.0  # nats that a cell gives up to side with two neighbours, beyond its own noise

_COMPONENT_BITS = 127  # a key is a cost, with the component in its lowest bits
# A component as a cost: minus the logarithm of its weighted density, and positive.
_COST = np.dtype([(name, np.float32) for name in ("x", "y", "xx", "xy", "yy", "least")])


class _Block(NamedTuple):
    x: Floats  # the normals, projected
    y: Floats
    keys: Ints


@preparer
def unclassified(cells: int) -> CellInts:
    return np.full(cells, NO_CLASS, np.int32)


@routine
def classify(cell_map: CellMap, mixture: Mixture, wanted: CellBytes) -> CellInts:
    """The component of each wanted cell, which must have a normal. The others have NO_CLASS."""
    classes = unclassified(wanted.size)
    if len(mixture):
        costs = np.empty(len(mixture), _COST)
        _as_costs(mixture, costs)
        x, y = np.empty(BLOCK, np.float32), np.empty(BLOCK, np.float32)
        _classify(cell_map, costs, wanted, _Block(x, y, np.empty(BLOCK, np.int32)), classes)
    return classes


@kernel
def _as_costs(mixture: Mixture, costs: Record) -> None:
    for k in range(len(mixture)):
        part, cost = mixture[k], costs[k]
        xx, xy, yy = part["var_x"] + _BLUR, part["cov_xy"], part["var_y"] + _BLUR
        determinant = xx * yy - xy * xy
        cost.x, cost.y = part["mean_x"], part["mean_y"]
        cost.xx, cost.xy, cost.yy = yy / determinant / 2, -xy / determinant, xx / determinant / 2
        cost.least = np.log(np.sqrt(determinant) / _BLUR / (part["weight"] + 1e-9)) + 1e-3


@helper
def _cost(cost: Record, x: Scalar, y: Scalar) -> Scalar:
    dx, dy = x - cost.x, y - cost.y
    return cost.least + dx * (cost.xx * dx + cost.xy * dy) + cost.yy * dy * dy


@kernel
def _classify(
    cell_map: CellMap, costs: Record, wanted: CellBytes, block: _Block, classes: CellInts
) -> None:
    grid, cells, _, normals = cell_map
    for start in range(cells.first, cells.end, BLOCK):
        if start + BLOCK <= wanted.size and not nonzero_bits(wanted, signed(start)):
            continue
        length = min(BLOCK, cells.end - start)
        for i in range(length):
            cell = start + i
            block.x[i], block.y[i] = projected(normals.x[cell], normals.y[cell], normals.z[cell])
            block.keys[i] = np.iinfo(np.int32).max
        # Positive floats sort like their bits, so one minimum finds the cost and the component.
        for k in range(len(costs)):
            for i in range(length):
                key = bits_of(_cost(costs[k], block.x[i], block.y[i])) & ~_COMPONENT_BITS | k
                block.keys[i] = min(block.keys[i], np.int32(key))
        for i in range(length):
            likeliest = block.keys[i] & _COMPONENT_BITS
            classes[start + i] = likeliest if wanted[start + i] else NO_CLASS
        for i in range(length):
            cell = start + i
            own, other = classes[cell], classes[cell - 1]
            if (own != other) & (other == classes[cell - grid.stride]) & (min(own, other) >= 0):
                width = single(CELL << normals.level[cell]) * grid.x_per_u[cell]
                doubt = normals.sigma[cell] / (normals.inverse[cell] * width)  # radians
                x, y = block.x[i], block.y[i]
                loss = _cost(costs[other], x, y) - _cost(costs[own], x, y)
                if loss < _PRIOR + costs[other].xx * doubt * doubt:
                    classes[cell] = other
