"""Parting regions whose wide parts hang together only by a narrow neck, or not at all.

A sensor smooths a bowl's near rim away, and its bottom runs out into the table. Whether such parts
are one surface is for the learnt odds to say.
"""

import numpy as np

from range_seg_ros.kernels.arrays import CellInts, Ints, Records
from range_seg_ros.kernels.compiled import kernel, routine, signed
from range_seg_ros.kernels.records import copied, zeroed
from range_seg_ros.sensing.cells import FIT_LIMIT
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.surfaces.classes import NO_CLASS, unclassified
from range_seg_ros.surfaces.connecting import number_patches
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, make_curved, reassigned, shape_of

_FEWEST_INNER = 5  # cells of a wide part that have only their own region, or holes, all round them
_WIDEST_HOLE = 3  # cells that a region is taken to reach into missing depth from either side
_EDGE = -1  # in place of a region, for a cell that has all its depth and fits none
_PART = np.dtype([(name, np.int32) for name in ("region", "cells", "is_wide", "new")])


@routine
def part_necks(cell_map: CellMap, regions: Regions) -> Regions:
    size, count = regions.owner.size, len(regions.table)
    filled, inner, part = np.zeros(size, np.int32), unclassified(size), np.zeros(size, np.int32)
    _find_inner(cell_map, regions.owner, filled, inner)
    parts = zeroed(number_patches(cell_map, inner, part), _PART)
    largest = np.zeros(count, np.int32)
    added = _choose(cell_map.grid.stride, regions.owner, part, largest, parts) - count
    if not added:
        return regions
    owner = regions.owner.copy()
    _hand_over(cell_map.grid.stride, part, parts, np.empty(size, np.int32), regions.owner, owner)
    table = copied(regions.table, added)
    _inherit(parts, table)
    return reassigned(cell_map, Regions(regions.owner, table), owner, 0)


@kernel
def _find_inner(cell_map: CellMap, owner: CellInts, filled: CellInts, inner: CellInts) -> None:
    (grid, cells, _, _), stride = cell_map, cell_map.grid.stride
    for cell in range(cells.first, cells.end):
        own = nearest = owner[cell]
        for far in range(1, _WIDEST_HOLE + 1):
            across = max(owner[cell - far], owner[cell + far])
            down = max(owner[cell - far * stride], owner[cell + far * stride])
            nearest = nearest if nearest else max(across, down)
        is_hole = (cells.misfit[cell] >= FIT_LIMIT) & (grid.x_per_u[cell] != 0)  # in the image
        is_edge = (own == 0) & (cells.pixels[cell] == CELL_PIXELS)
        filled[cell] = nearest if is_hole else _EDGE if is_edge else own
    for cell in range(cells.first, cells.end):
        own, is_inner = filled[cell], filled[cell] > 0
        for down in range(-1, 2):
            for across in range(-1, 2):
                other = filled[cell + down * stride + across]
                is_inner &= (other == own) | (other == 0)
        inner[cell] = own if is_inner else NO_CLASS


@kernel
def _choose(stride: int, owner: CellInts, part: CellInts, largest: Ints, parts: Records) -> int:
    """Each region's largest part stays that region. Returns how many regions there will be."""
    start = signed(1)
    for cell in range(1, owner.size):
        if (part[cell] != part[cell - 1]) | (owner[cell] != owner[cell - 1]):
            if part[start] and owner[start]:
                own = parts[part[start]]
                own.region, own.cells = owner[start], own.cells + cell - start
                for at in range(start, start if own.is_wide else cell - 1):
                    own.is_wide |= part[at + stride] == part[at + stride + 1] == part[at]
            start = cell
    for i in range(1, len(parts)):
        if parts[i].cells > parts[largest[parts[i].region]].cells:
            largest[parts[i].region] = i
    count = largest.size
    for i in range(1, len(parts)):
        if parts[i].cells >= _FEWEST_INNER and parts[i].is_wide and largest[parts[i].region] != i:
            parts[i].new, count = count, count + 1
        elif largest[parts[i].region] == i:
            parts[i].new = parts[i].region
    return count


@kernel
def _hand_over(
    stride: int, part: CellInts, parts: Records, queue: Ints, before: CellInts, owner: CellInts
) -> None:
    """A new region takes its part and the neck, up to the rim of any other part."""
    done = count = 0
    for cell in range(owner.size):
        own = parts[part[cell]]
        if (own.new > own.region) & (before[cell] == own.region):
            owner[cell], queue[count], count = own.new, cell, count + 1
    while done < count:
        at, done = queue[done], done + 1
        for cell in (at - 1, at + 1, at - stride, at + stride):
            is_free = owner[cell] == before[at]
            for k in range(9 if is_free else 0):
                near = parts[part[cell + (k // 3 - 1) * stride + k % 3 - 1]]
                is_free &= near.region != before[at] or near.new == 0 or near.new == owner[at]
            if is_free:
                owner[cell], queue[count], count = owner[at], cell, count + 1


@kernel
def _inherit(parts: Records, table: Records) -> None:
    for part in parts:
        old = table[part.region]
        if part.new > part.region and old.curved:
            make_curved(table[part.new], shape_of(old), old.scatter)
            table[part.new].reach = old.reach
