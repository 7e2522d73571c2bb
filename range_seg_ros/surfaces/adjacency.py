"""Which regions touch while they are still being formed. How surfaces meet is in graph/."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, CellInts, Ints, LabelImage
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table
from range_seg_ros.sensing.cells import FIT_LIMIT
from range_seg_ros.sensing.grid import CELL, corner_of
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.regions import Regions, first_new

_WIDEST_HOLE = 6  # cells of missing depth across which two regions still make a pair
_PAIRS_PER_REGION = 5  # a planar graph has under 3 edges a node; holes add a few crossings
_ROUGH = 2.0  # deviations of a step between two cells that smooth waves do not explain


class Adjacency(NamedTuple):
    pairs: PairTable  # of regions, the lower first
    seam: Ints  # for each pair, the places where they meet; none across a hole
    steps: Ints  # those of them with a step


@routine
def touching_cells(cell_map: CellMap, regions: Regions) -> Adjacency:
    """The pairs of regions whose cells meet, except those that the key frame left apart."""
    adjacency = _no_pairs(_PAIRS_PER_REGION * len(regions.table))
    memory = cleared_flags(regions.owner.size), np.empty(regions.owner.size, np.int32)
    _of_cells(cell_map, regions.owner, first_new(regions), memory, adjacency)
    return adjacency


@routine
def touching_pixels(pixels: Ints, labels: LabelImage, count: int) -> Adjacency:
    """The pairs of regions that meet at these places of the flattened image."""
    adjacency = _no_pairs(_PAIRS_PER_REGION * count)
    _of_pixels(pixels, labels.reshape(-1), labels.shape[1], adjacency)
    return adjacency


@routine
def renumbered(adjacency: Adjacency, numbers: Ints) -> Adjacency:
    """The same after regions have merged and taken these numbers."""
    pooled = _no_pairs(signed(adjacency.pairs.used[0]))
    _pool(adjacency, numbers, pooled)
    return pooled


@routine
def _no_pairs(most: int) -> Adjacency:
    return Adjacency(pair_table(most), np.zeros(most + 1, np.int32), np.zeros(most + 1, np.int32))


@helper
def beside(pixel: int, width: int, total: int) -> tuple[int, int, int, int]:
    """A pixel's four neighbours in a flat image, or itself in place of those past the edge."""
    column = signed(np.uint32(pixel) % np.uint32(width))
    return (
        pixel - (column > 0),
        pixel + (column < width - 1),
        pixel - width * (pixel >= width),
        pixel + width * (pixel + width < total),
    )


@helper
def _either_way(pairs: PairTable, a: int, b: int) -> int:
    return pair_number(pairs, min(a, b), max(a, b))


@kernel
def _pool(adjacency: Adjacency, numbers: Ints, pooled: Adjacency) -> None:
    pairs = adjacency.pairs
    for old in range(1, pairs.used[0] + 1):
        a, b = signed(numbers[pairs.first[old]]), signed(numbers[pairs.second[old]])
        if a != b:
            pair = _either_way(pooled.pairs, a, b)
            pooled.seam[pair] += adjacency.seam[old]
            pooled.steps[pair] += adjacency.steps[old]


@kernel
def _of_cells(
    cell_map: CellMap, owner: CellInts, new: int, memory: tuple[Bytes, Ints], adjacency: Adjacency
) -> None:
    (grid, cells, _, normals), (flags, seams) = cell_map, memory
    for axis in range(2):
        step, slopes = (grid.stride, normals.slope_v) if axis else (1, normals.slope_u)
        for cell in range(cells.first, cells.end):
            low, high = min(owner[cell], owner[cell + step]), max(owner[cell], owner[cell + step])
            flags[cell] = (low != high) & (low > 0) & (high >= np.int32(new))
        for i in range(list_flagged(flags, signed(0), seams, signed(0))):
            cell, at = seams[i], seams[i] + step
            pair = _either_way(adjacency.pairs, signed(owner[cell]), signed(owner[at]))
            gap = cells.mean[at] - cells.mean[cell] - 0.5 * CELL * (slopes[cell] + slopes[at])
            adjacency.seam[pair] += 1
            adjacency.steps[pair] += abs(gap) > _ROUGH * normals.sigma[cell]
        for cell in range(cells.first, cells.end):
            flags[cell] = (owner[cell] > 0) & (cells.misfit[cell + step] >= FIT_LIMIT)
        for i in range(list_flagged(flags, signed(0), seams, signed(0))):
            cell, far = signed(seams[i]), signed(0)
            room = grid.rows if axis else grid.columns - corner_of(grid, cell)[1] // CELL
            for apart in range(_WIDEST_HOLE + 1, 1, -1):  # the nearest comes last
                at = cell + apart * step
                far = signed(owner[at]) if (cells.misfit[at] < FIT_LIMIT) & (apart < room) else far
            if (far != 0) & (far != owner[cell]) & (max(far, owner[cell]) >= new):
                _either_way(adjacency.pairs, signed(owner[cell]), far)


@kernel
def _of_pixels(pixels: Ints, labels: LabelImage, width: int, adjacency: Adjacency) -> None:
    for i in range(pixels.size):
        last = region = signed(labels[pixels[i]])
        if region:
            for other in beside(signed(pixels[i]), width, labels.size):
                if labels[other] != 0 and labels[other] != region and labels[other] != last:
                    last = signed(labels[other])
                    adjacency.seam[_either_way(adjacency.pairs, region, last)] += 1
