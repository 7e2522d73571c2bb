"""Connected regions of one class, and the splitting of those that hold two surfaces."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, CellBytes, CellInts, Ints, Record, Records
from range_seg_ros.kernels.blocks import BLOCK, fill_block
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, signed, single
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.forest import root
from range_seg_ros.sensing.grid import CELL, CELL_PIXELS
from range_seg_ros.sensing.noise import waviness
from range_seg_ros.surfaces.classes import NO_CLASS, unclassified
from range_seg_ros.surfaces.normals import CellMap, Normals
from range_seg_ros.surfaces.regions import Regions, reassigned, size_of, steepness_of

_STEP = 1.2  # deviations between two cells' planes at which they no longer connect
_KINK = 4.0  # the same for how far the planes part over the width of a cell
_OFF_PLANE = 3.0  # deviations at a region's size; cells farther from its plane are split off
# Variances at a region's size, from which all of its cells are sorted by their side of its plane.
# A plane through a kerb passes from one side to the other just at the step.
_TWO_PLANES = 2.0
_AGREEING = 0.8  # cosine; a carried cell that is turned farther from its plane is split off
FEWEST_CELLS = 3  # of a region; its plane is guesswork with fewer
_LEFT, _UP = 1, 2

# How a region's cells are tested: by their distance from its plane, and by their normals.
_TEST = np.dtype(
    [(name, np.float32) for name in ("a", "b", "c", "limit", "most_along")] + [("is_new", "?")],
    align=True,
)


class _Runs(NamedTuple):
    """Runs of linked cells along the rows. A stretch without a class is a run too."""

    flags: Bytes
    starts: Ints
    joints: Ints  # the cells at which a run first links to one above
    number: CellInts  # of each cell's run
    parent: Ints
    size: Ints
    region: Ints


@routine
def connect_regions(cell_map: CellMap, classes: CellInts, known: Regions) -> Regions:
    """Add regions of the cells that the `known` ones leave free or do not fit.

    Parallel planes share a class, so cells connect only where their planes meet as well. A blurred
    step can still connect two surfaces. With nothing known, the cells are therefore connected
    twice, and the second time a patch that lies off its region's plane has a class of its own.
    """
    links = np.zeros(classes.size, np.uint8)
    _link(cell_map, links)
    if len(known.table) == 1:
        known = _connected(cell_map, classes, links, known)
    split, tests = unclassified(classes.size), np.empty(len(known.table), _TEST)
    _split(cell_map, known, classes, tests, split)
    return _connected(cell_map, split, links, known)


@routine
def largest_region(cell_map: CellMap, classes: CellInts) -> int:
    """The most cells that one region of these classes would have."""
    links, owner = np.zeros(classes.size, np.uint8), np.empty(classes.size, np.int32)
    _link(cell_map, links)
    return _number(cell_map, classes, links, 1, owner)[0]


@routine
def number_patches(cell_map: CellMap, classes: CellInts, numbers: CellInts) -> int:
    """Number each class's patches from 1, whatever their depth. Gives the next number."""
    links = np.full(classes.size, _LEFT | _UP, np.uint8)
    return _number(cell_map, classes, links, 1, numbers)[1]


@routine
def _connected(cell_map: CellMap, classes: CellInts, links: CellBytes, known: Regions) -> Regions:
    owner, count = known.owner.copy(), len(known.table)
    added = _number(cell_map, classes, links, count, owner)[1] - count
    return reassigned(cell_map, known, owner, added)


@routine
def _number(
    cell_map: CellMap, classes: CellInts, links: CellBytes, first: int, owner: CellInts
) -> tuple[int, int]:
    rows = np.empty((6, owner.size + BLOCK), np.int32)
    runs = _Runs(cleared_flags(owner.size), rows[0], rows[1], rows[2], rows[3], rows[4], rows[5])
    span = cell_map.cells.first, cell_map.cells.end, cell_map.grid.stride
    return _connect(classes, links, span, runs, first, owner)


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
    span: tuple[int, int, int],
    runs: _Runs,
    regions: int,
    owner: CellInts,
) -> tuple[int, int]:
    """Number the classified cells' regions from `regions` on.

    Returns the size of the largest, and one more than the last number.
    """
    (first, end, stride), (flags, starts, joints, number, parent, size, region) = span, runs
    for cell in range(first, end):
        parted = (classes[cell] != NO_CLASS) & (links[cell] & _LEFT == 0)
        flags[cell] = (classes[cell] != classes[cell - 1]) | parted
    count = list_flagged(flags, signed(0), starts, signed(0))
    starts[count] = end
    for run in range(count):
        parent[run], size[run] = run, starts[run + 1] - starts[run]
        for cell in range(starts[run], starts[run + 1] if classes[starts[run]] >= 0 else 0, BLOCK):
            fill_block(number, signed(cell), np.int32(run))
    for cell in range(first, end):
        left, up = cell - 1, cell - stride
        linked = (classes[cell] == classes[up]) & (classes[cell] >= 0) & (links[cell] >= _UP)
        before = (classes[left] == classes[cell]) & (classes[up - 1] == classes[cell])
        before &= (links[left] >= _UP) & (links[cell] & links[up] & _LEFT > 0)
        flags[cell] = linked > before
    for i in range(list_flagged(flags, signed(0), joints, signed(0))):
        a = root(parent, signed(number[joints[i]]))
        b = root(parent, signed(number[joints[i] - stride]))
        parent[max(a, b)] = min(a, b)
    for run in range(count):  # a parent precedes its children
        parent[run] = parent[parent[run]]
        size[parent[run]] += size[run] * (parent[run] != run)
    largest = 0
    for run in range(count):
        if classes[starts[run]] != NO_CLASS:
            largest = max(largest, size[run])
            is_new = (parent[run] == run) & (size[run] >= FEWEST_CELLS)
            region[run], regions = regions * is_new, regions + is_new
            region[run] = region[parent[run]]
            for cell in range(starts[run], starts[run + 1]):
                owner[cell] = region[run]
    return largest, regions


@kernel
def _split(
    cell_map: CellMap, regions: Regions, classes: CellInts, tests: Records, split: CellInts
) -> None:
    """Classify the cells anew, by the side of their plane that they lie off."""
    grid, cells, noise, normals = cell_map
    owner, table = regions
    for i in range(len(table)):
        _set_test(table[i], waviness(noise, size_of(table[i]) * CELL_PIXELS), tests[i])
    for cell in range(cells.first, cells.end):
        test = tests[owner[cell]]
        off = normals.inverse[cell] - (test.a * grid.x[cell] + test.b * grid.y[cell] + test.c)
        along = test.a * normals.x[cell] + test.b * normals.y[cell] + test.c * normals.z[cell]
        is_off = (abs(off) > test.limit * normals.sigma[cell]) | (along > test.most_along)
        side = is_off * (1 + (off > 0))
        is_open = (is_off | test.is_new) & (classes[cell] != NO_CLASS)
        split[cell] = 3 * classes[cell] + side if is_open else NO_CLASS


@helper
def _set_test(region: Record, waves: float, test: Record) -> None:
    test.a, test.b, test.c = region.a, region.b, region.c
    test.limit, test.most_along, test.is_new = np.inf, np.inf, not region.carried
    if size_of(region) > 0 and not region.curved:
        test.limit = _OFF_PLANE * np.sqrt(waves)
        if region.carried:
            test.most_along = -_AGREEING * steepness_of(region)
        elif region.scatter > _TWO_PLANES * waves:
            test.limit = 0.0
