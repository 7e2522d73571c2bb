"""The grid of square cells on which most steps work, a sixteenth the size of the image.

Cells are stored row by row in flat arrays, with one empty cell after each row and empty rows above
and below. A neighbour is then a fixed offset away, and no loop needs a test for the image's edge.
"""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.kernels.arrays import CellFloats, FloatImage
from range_seg_ros.kernels.compiled import helper, signed
from range_seg_ros.sensing.rays import pixel_rays

CELL = 4  # pixels a side: two cells fit across the narrowest face that noise lets one find
CELL_PIXELS = CELL * CELL
_MARGIN = 9  # empty rows, enough for the largest window to overhang


class Grid(NamedTuple):
    """Cell (row, column) is at `first + row * stride + column`. Shared: never write to it."""

    rows: int
    columns: int
    stride: int
    first: int
    end: int
    pitch: float  # a pixel's width in the middle of the image, at a depth of 1
    x: CellFloats  # the ray through the cell's centre
    y: CellFloats
    x_per_u: CellFloats  # its change per pixel, across and down
    x_per_v: CellFloats
    y_per_u: CellFloats
    y_per_v: CellFloats


@lru_cache(maxsize=8)
def cell_grid(camera: Camera, shape: tuple[int, ...]) -> Grid:
    rows, columns = -(-shape[0] // CELL), -(-shape[1] // CELL)
    fields = np.zeros((2, 3, rows + 2 * _MARGIN, columns + 1), np.float32)
    for axis, ray in enumerate(pixel_rays(camera, shape)):
        fields[axis, :, _MARGIN:-_MARGIN, :-1] = _centres_and_slopes(ray, rows, columns)
    (x, x_per_u, x_per_v), (y, y_per_u, y_per_v) = fields.reshape(2, 3, -1)
    stride = columns + 1
    first = _MARGIN * stride
    pitch = abs(float(x_per_u[first + rows // 2 * stride + columns // 2]))
    end = first + rows * stride
    return Grid(rows, columns, stride, first, end, pitch, x, y, x_per_u, x_per_v, y_per_u, y_per_v)


def _centres_and_slopes(ray: FloatImage, rows: int, columns: int) -> list[NDArray]:
    overhang = (0, rows * CELL - ray.shape[0]), (0, columns * CELL - ray.shape[1])
    padded = np.pad(ray, overhang, "reflect", reflect_type="odd")
    (a, b), (c, d) = (
        [padded[v::CELL, u::CELL].astype(float) for u in (0, CELL - 1)] for v in (0, CELL - 1)
    )
    span = 2 * (CELL - 1)
    return [(a + b + c + d) / 4, (b - a + d - c) / span, (c - a + d - b) / span]


@helper
def corner_of(grid: Grid, cell: int) -> tuple[int, int]:
    """The row and column of a cell's top left pixel."""
    row = signed(np.uint32(cell - grid.first) // np.uint32(grid.stride))
    return row * CELL, (cell - grid.first - row * grid.stride) * CELL


@helper
def cell_at(grid: Grid, row: int, column: int) -> int:
    """The cell that holds a pixel."""
    return grid.first + (row >> 2) * grid.stride + (column >> 2)


@helper
def footprint(grid: Grid, cell: int) -> float:
    """The area that one of a cell's pixels covers at a depth of 1."""
    return abs(grid.x_per_u[cell] * grid.y_per_v[cell] - grid.x_per_v[cell] * grid.y_per_u[cell])
