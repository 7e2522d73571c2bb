"""What the steps of the method know about each cell, in memory that is kept between frames."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import Cells, Grid
from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.flags import list_flagged, row_of_flags
from range_seg_ros.noise import Noise

# The rows of Sheet.cells. First the cell's own fit, count and rays, as in cells.py.
MEAN, SLOPE_U, SLOPE_V, MISFIT, COUNT = range(5)
RAY_X, RAY_Y, X_PER_U, X_PER_V, Y_PER_U, Y_PER_V = range(5, 11)
# Then its chosen window: inverse depth at the cell, slopes per pixel, level (0: none), unit normal.
HEIGHT, TILT_U, TILT_V, LEVEL, NX, NY, NZ = range(11, 18)
SIGMA = 18  # the noise there
NO_CLASS = -1

# Where the rows with depth start and end, the offset of the cell below, and pixels to a side.
Span = tuple[int, int, int, int]
# The noise's growth with patch size, and the share of its variance that lies within a cell.
Waves = tuple[float, float]


class Sheet:
    """`classes` holds each cell's mixture component, and `owner` its region, or 0."""

    def __init__(self, grid: Grid, pixels: int) -> None:
        length = grid.rays.shape[1]
        self.grid = grid
        self.span: Span = (grid.first, grid.end, grid.stride, grid.size)
        self.waves: Waves = (0.0, 0.0)
        self.cells = np.zeros((SIGMA + 1, length), np.float32)
        self.cells[RAY_X : Y_PER_V + 1] = grid.rays
        self.classes = np.full(length, NO_CLASS, np.int32)
        self.owner = np.zeros(length, np.int32)
        self.scratch = np.zeros((3, length), np.int32)
        self.loose = np.empty(pixels, np.int32)
        self.marks = np.zeros(pixels, np.uint8)

    def start(self, fitted: Cells, noise: Noise) -> None:
        """Take a new frame's fits, and forget the last one's regions."""
        self.span = (fitted.first, fitted.end, self.grid.stride, self.grid.size)
        self.waves = (noise.growth, float(noise.by_level[0]) ** 2)
        self.cells[:COUNT], self.cells[COUNT] = fitted.fits[0], fitted.counts
        self.classes.fill(NO_CLASS)
        self.owner.fill(0)

    def renumber(self, numbers: NDArray) -> None:
        """Replace each cell's region by its entry in `numbers`."""
        _renumber(self.owner[self.span[0] : self.span[1]], numbers)

    def rims(self) -> NDArray[np.int32]:
        """The measured cells that have no region or lie on the rim of theirs. Uses `scratch`."""
        return self.scratch[0, : _find_rims(self.owner, self.cells[COUNT], self.span, self.scratch)]


@kernel
def _find_rims(owner: NDArray, counts: NDArray, span: Span, scratch: NDArray) -> int:
    first, end, stride, _ = span
    flags, words = row_of_flags(end)
    one, row = np.uint64(1), np.uint64(stride)
    for i in range(end - first):
        cell = np.uint64(first) + np.uint64(i)
        own = owner[cell]
        differs = (own != owner[cell - one]) | (own != owner[cell + one]) | (own == 0)
        differs |= (own != owner[cell - row]) | (own != owner[cell + row])
        flags[cell] = differs & (counts[cell] > 0)
    return list_flagged(words, signed(0), scratch[1], scratch[0], signed(0))


@kernel
def _renumber(owner: NDArray, numbers: NDArray) -> None:
    for cell in range(owner.size):
        owner[cell] = numbers[np.uint64(owner[cell])]


@helper
def root(parent: NDArray, i: int) -> int:
    """The set that holds i, in a union-find forest."""
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i
