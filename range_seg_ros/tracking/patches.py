"""The patches that colour cut from a key frame's facets, in the frames that follow it."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.patches import Pieces
from range_seg_ros.kernels.arrays import CellBytes, CellInts, Ints, LabelImage, Transform
from range_seg_ros.kernels.compiled import kernel, signed
from range_seg_ros.kernels.flags import marked_places
from range_seg_ros.kernels.vectors import moved, scaled
from range_seg_ros.sensing.grid import CELL, Grid, cell_at, corner_of
from range_seg_ros.surfaces.normals import CellMap


class Patches(NamedTuple):
    image: LabelImage  # of the key frame's pieces
    host_of: Ints
    near: CellBytes  # the cells about them


def patches_of(grid: Grid, pieces: Pieces) -> Patches:
    near, first = np.zeros(grid.x.size, np.uint8), len(pieces.host_of) - len(pieces.looks)
    if len(pieces.looks):
        _mark(grid, marked_places(pieces.facets.image >= first), pieces.facets.image.shape[1], near)
    return Patches(pieces.facets.image, pieces.host_of, near)


@kernel
def _mark(grid: Grid, pixels: Ints, width: int, near: CellBytes) -> None:
    for pixel in pixels:
        row, column = divmod(np.uint32(pixel), np.uint32(width))
        cell = cell_at(grid, signed(row) - CELL // 2, signed(column) - CELL // 2)
        near[cell] = near[cell + 1] = near[cell + grid.stride] = near[cell + grid.stride + 1] = 1
    near[0] = 0


@kernel
def carry_patches(
    patches: Patches, cell_map: CellMap, back: Transform, place: CellInts, image: LabelImage
) -> None:
    """Paint them into an image of facets, wherever that shows their hosts."""
    (grid, cells, _, _), (before, host_of, near), (height, width) = cell_map, patches, image.shape
    for cell in range(cells.first, cells.end):
        was = signed(place[cell])
        if not near[was] or cells.mean[cell] <= 0:
            continue
        point = moved(back, scaled(1 / cells.mean[cell], (grid.x[cell], grid.y[cell], 1.0)))
        (top, left), (old_top, old_left) = corner_of(grid, cell), corner_of(grid, was)
        old_left += round((point[0] / point[2] - grid.x[was]) / grid.x_per_u[was])
        old_top += round((point[1] / point[2] - grid.y[was]) / grid.y_per_v[was])
        for j in range(min(CELL, height - top)):
            for i in range(min(CELL, width - left)):
                v, u = min(max(old_top + j, 0), height - 1), min(max(old_left + i, 0), width - 1)
                if host_of[before[v, u]] == image[top + j, left + i]:
                    image[top + j, left + i] = before[v, u]
