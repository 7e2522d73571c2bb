"""The panels into which thin dark lines divide a large facet, as the gaps between cartons do."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.flooding import LARGE, Search, flood
from range_seg_ros.kernels.arrays import (
    ByteImage,
    Bytes,
    CellBytes,
    CellInts,
    ColorImage,
    Ints,
    Record,
    Records,
)
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.kernels.solvers import MOMENTS, add_sample
from range_seg_ros.sensing.grid import CELL, Grid
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.regions import Regions, size_of

_LINE = 2  # pixels to either side of a line's middle at which it must be brighter
_DARKER = 10  # levels by which it must be
_SHARES = (0.002, 0.2)  # the least and the greatest share of the cells that a panel has
_PLAIN = 0.45  # share of a panel that must be free of lines; what has more is print or grain
_SQUARE = 0.92  # how well it must fill the parallelogram of its second moments
_REGULAR = 0.65  # share of a facet that such panels must cover for it to be divided
_MOST_PANELS = 64

_ELSEWHERE, _LINED, _CLEAR, _SEEN = range(4)
_PANEL = np.dtype([("host", np.int64), ("clear", np.float64), ("cells", MOMENTS)])
_HOST = np.dtype([("cells", np.float64), ("regular", np.float64), ("largest", np.int64)])


class Panels(NamedTuple):
    """A facet's largest panel stays the facet, and is not among these."""

    panel: CellInts  # numbered from 1; empty if there are none
    hosts: Ints  # each one's facet


def find_panels(color: ColorImage, reduction: Reduction, grid: Grid, regions: Regions) -> Panels:
    """`color` is on the caller's pixels, where thin lines still show."""
    size, rows = grid.x.size, color.reshape(len(color), -1)
    darkness, panel = np.zeros(size, np.uint8), np.zeros(size, np.int32)
    _measure_lines(rows, reduction, grid, np.empty(rows.shape[1], np.uint8), darkness)
    search = Search(regions.owner, np.zeros(size, np.uint8), np.empty(size, np.int32), grid.stride)
    panels = np.zeros(_MOST_PANELS + 1, _PANEL)
    panels = panels[: _list_panels(grid, regions.table, darkness, search, panels, panel) + 1]
    if np.bincount(panels["host"]).max() > 1:
        _spread(grid, search, panel, panels)
    numbers, hosts = np.zeros((2, len(panels)), np.int32)
    count = _choose(panels, np.zeros(len(regions.table), _HOST), numbers, hosts)
    return Panels(numbers[panel] if count else panel[:0], hosts[:count])


@kernel
def _measure_lines(
    rows: ByteImage, reduction: Reduction, grid: Grid, line: Bytes, darkness: CellBytes
) -> None:
    (height, width), side, reach = rows.shape, CELL * reduction.factor, 3 * _LINE
    for row in range(grid.rows):
        top = reduction.top + row * side
        line[:] = 0
        for y in range(max(top, _LINE), min(top + side, height - _LINE)):
            for i in range(reach, width - reach):
                across = min(rows[y, i - reach], rows[y, i + reach])
                beside = max(across, min(rows[y - _LINE, i], rows[y + _LINE, i]), rows[y, i])
                line[i] = max(line[i], np.uint8(beside - rows[y, i]))
        for column in range(grid.columns):
            left, most = 3 * (reduction.left + column * side), np.uint8(0)
            for i in range(left + 1, min(left + 3 * side, width), 3):  # green is the least noisy
                most = max(most, line[i])
            darkness[grid.first + row * grid.stride + column] = most


@kernel
def _list_panels(
    grid: Grid,
    table: Records,
    darkness: CellBytes,
    search: Search,
    panels: Records,
    panel: CellInts,
) -> int:
    (owner, state, queue, _), total, count = search, grid.rows * grid.columns, 0
    for cell in range(grid.first, grid.end):
        is_host = (owner[cell] > 0) & (size_of(table[owner[cell]]) > LARGE * total)
        state[cell] = is_host * (_LINED + (darkness[cell] < _DARKER))
    for seed in range(grid.first, grid.end):
        if state[seed] == _CLEAR and count < _MOST_PANELS:
            size = flood(search, seed, signed(_SEEN), False)
            if size > _SHARES[0] * total:
                count += 1
                panels[count].host, panels[count].clear = owner[seed], size
                for i in range(size):
                    panel[queue[i]] = count
    return count


@helper
def _reach(search: Search, panel: CellInts, cell: int, count: int) -> int:
    for other in (cell - 1, cell + 1, cell - search.stride, cell + search.stride):
        if not panel[other] and search.owner[other] == search.owner[cell]:
            panel[other], search.queue[count], count = panel[cell], other, count + 1
    return count


@kernel
def _spread(grid: Grid, search: Search, panel: CellInts, panels: Records) -> None:
    """Give each other cell of a facet to the nearest panel, and sum each panel's cells."""
    done = count = signed(0)
    for cell in range(grid.first, grid.end):
        search.queue[count], count = cell, count + (panel[cell] > 0)
    while done < count:
        cell = signed(search.queue[done])
        row, column = divmod(np.uint32(cell), np.uint32(grid.stride))
        add_sample(panels[panel[cell]].cells, 1.0 * column, 1.0 * row, 0.0, 1.0)
        count, done = _reach(search, panel, cell, count), done + 1
    for i in range(1, len(panels)):  # one too large for a thing counts as irregular
        panels[i].clear *= panels[i].cells.n < _SHARES[1] * grid.rows * grid.columns


@helper
def _is_regular(panel: Record) -> bool:
    m = panel.cells
    x, y = m.x / m.n, m.y / m.n
    xx, xy, yy = m.xx / m.n - x * x + 1 / 12, m.xy / m.n - x * y, m.yy / m.n - y * y + 1 / 12
    return panel.clear > _PLAIN * m.n and m.n > _SQUARE * 12 * np.sqrt(xx * yy - xy * xy)


@kernel
def _choose(panels: Records, facets: Records, numbers: Ints, hosts: Ints) -> int:
    """Number the panels that are cut out, list their hosts, and count them."""
    for i in range(1, len(panels)):
        facet, cells = facets[panels[i].host], panels[i].cells.n
        facet.cells, facet.regular = (
            facet.cells + cells,
            facet.regular + cells * _is_regular(panels[i]),
        )
        facet.largest = i if cells > panels[facet.largest].cells.n else facet.largest
    count = 0
    for i in range(1, len(panels)):
        facet = facets[panels[i].host]
        if facet.regular > _REGULAR * facet.cells and facet.largest != i:
            hosts[count], numbers[i], count = panels[i].host, count + 1, count + 1
    return count
