"""The borders of surfaces, as simplified loops of pixel corners."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Floats, Ints, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed, single
from range_seg_ros.kernels.numbers import bits_of
from range_seg_ros.scene.runs import Runs

# Its corners are those from start to end. Outer loops run anticlockwise; a hole's area is negative.
LOOP = np.dtype([(name, np.int32) for name in ("surface", "area", "start", "end")])

SMALLEST_HOLE = 64  # pixels; smaller ones are dropouts, not things
_TOLERANCE = 2.0  # pixels by which a polygon may cut a border; sensors fray edges by about this
_LONG_SPAN = 512  # corners; cutting one tooth at a time off a longer comb takes quadratic time


class Corners(NamedTuple):
    """Pixel (0, 0) spans 0 to 1."""

    x: Floats
    y: Floats


class _Memory(NamedTuple):
    below: Ints  # for each run, the first in the next row that touches it
    above: Ints  # and the last such in the row before
    traced: Bytes  # whether its left side is part of a loop
    ahead: Ints  # corners to keep that are yet to be reached
    distances: Ints  # of corners from a polygon's side: the bits of their squares


@routine
def trace_borders(runs: Runs, wanted: Bytes) -> tuple[Corners, Records]:
    """The loops round each surface for which `wanted[surface]` is set."""
    count = len(runs.table)
    corners = Corners(np.empty(4 * count, np.float32), np.empty(4 * count, np.float32))
    below, above = np.empty(count, np.int32), np.empty(count, np.int32)
    ahead, distances = np.empty(4 * count + 1, np.int32), np.empty(4 * count + 1, np.int32)
    memory, loops = (
        _Memory(below, above, np.zeros(count, np.uint8), ahead, distances),
        np.empty(count, LOOP),
    )
    return corners, loops[: _trace(runs, wanted, memory, corners, loops)]


@kernel
def _trace(runs: Runs, wanted: Bytes, memory: _Memory, corners: Corners, loops: Records) -> int:
    _link_rows(runs, memory)
    count, used = 0, signed(0)
    for i in range(len(runs.table)):
        if wanted[runs.table[i].surface] and not memory.traced[i]:
            end, area = _walk(runs, memory, i, corners, used)
            if area > 0 or area <= -SMALLEST_HOLE:
                loop = loops[count]
                loop.surface, loop.area, loop.start = runs.table[i].surface, area, used
                loop.end = used = _simplify(corners, used, end, memory)
                count += 1
    return count


@helper
def _link_rows(runs: Runs, memory: _Memory) -> None:
    """Each row follows the last without a gap, so one merge of the list with itself does all."""
    table, width = runs.table, runs.width
    upper, lower = 0, signed(runs.first[1])
    memory.below[0] = lower
    while lower < len(table):
        upper_end = (table[upper].row + 1) * width + table[upper].end
        lower_end = table[lower].row * width + table[lower].end
        memory.above[lower] = upper
        upper, lower = upper + (upper_end <= lower_end), lower + (lower_end <= upper_end)
        memory.below[upper] = lower if upper_end <= lower_end else memory.below[upper]


@helper
def _touching(runs: Runs, own: int, first: int, step: int, row: int) -> int:
    """The first run of the same surface in a row that touches this one, from `first` on, or -1."""
    table = runs.table
    while 0 <= first < len(table) and table[first].row == row:
        before, past = table[first].end < table[own].start, table[first].start > table[own].end
        if past if step > 0 else before:
            break
        if table[first].surface == table[own].surface and not (before or past):
            return first
        first += step
    return -1


@helper
def _walk(runs: Runs, memory: _Memory, first: int, corners: Corners, end: int) -> tuple[int, int]:
    """Go down left sides and up right sides, noting each turn. Diagonal pixels are connected."""
    table, run, step, area = runs.table, first, 1, 0
    last_row = runs.first.size - 2
    while True:
        here, row = table[run], signed(table[run].row)
        x, after = here.start if step > 0 else here.end, -1
        memory.traced[run] |= step > 0
        if 0 <= row + step <= last_row:
            # The link is to the run beside this one's end pixel. Its neighbour may touch a corner.
            beside = signed(memory.below[run] if step > 0 else memory.above[run])
            beside -= step * (0 < x < runs.width)
            beside += step * (beside < 0 or beside == len(table) or table[beside].row != row + step)
            after = _touching(runs, run, beside, step, row + step)
        area, y = area - x * step, row + (step > 0)
        if after < 0:
            step = -step
        else:
            back = _touching(runs, after, run - step, -step, row)
            run, step = (after, step) if back < 0 else (back, -step)
        turned = table[run].start if step > 0 else table[run].end
        corners.x[end], corners.x[end + 1] = x, turned
        corners.y[end] = corners.y[end + 1] = y
        end += 2 * (turned != x)
        if run == first and step > 0:
            return end, area


@helper
def _simplify(corners: Corners, start: int, end: int, memory: _Memory) -> int:
    """Douglas and Peucker's method on a closed loop, in place. Gives the loop's new end."""
    ahead, here, kept = memory.ahead, start, start
    ahead[0], waiting = end, 1
    while waiting:
        target = signed(ahead[waiting - 1])
        goal = target if target < end else start
        farthest = _measure(corners, here, target, goal, memory.distances)
        is_half = kept - start + waiting < 4  # even a thin strip keeps four corners
        if farthest > (0 if is_half else bits_of(_TOLERANCE**2)):
            cut, span = here + 1, target - here
            while memory.distances[cut] != farthest:
                cut += 1
            is_tooth = span > _LONG_SPAN and min(cut - here, target - cut) < span // 32
            ahead[waiting], waiting = here + span // 2 if is_tooth else cut, waiting + 1
        else:
            corners.x[kept], corners.y[kept] = corners.x[here], corners.y[here]
            here, kept, waiting = target, kept + 1, waiting - 1
    return kept


@helper
def _measure(corners: Corners, here: int, target: int, goal: int, distances: Ints) -> int:
    """Fill in the corners before the target, against the side to the goal. Gives the largest."""
    x, y, farthest = corners.x[here], corners.y[here], np.int32(0)
    dx, dy = corners.x[goal] - x, corners.y[goal] - y
    scale = single(1) / max(dx * dx + dy * dy, single(1))
    for k in range(here + 1, target):
        u, v = corners.x[k] - x, corners.y[k] - y
        along = min(max((u * dx + v * dy) * scale, single(0)), single(1))
        distances[k] = bits_of((u - along * dx) ** 2 + (v - along * dy) ** 2)
        farthest = max(farthest, distances[k])
    return int(farthest)
