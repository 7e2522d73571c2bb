"""A label image as runs along its rows, so that loops over pixels see one surface at a time."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Ids, Ints, LabelImage, Records
from range_seg_ros.kernels.compiled import kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.painting import LAST_ID

RUN = np.dtype([(name, np.int32) for name in ("row", "start", "end", "surface")])


class Runs(NamedTuple):
    """The runs of row y are `table[first[y] : first[y + 1]]`, and cover all of it."""

    table: Records  # of RUN
    first: Ints
    width: int


@routine
def label_runs(labels: LabelImage, ids: Ids) -> Runs:
    """A run's surface is its label's place among the ids, counted from 1, or else 0."""
    height, width = labels.shape
    starts, first = np.empty(labels.size + 1, np.int32), np.empty(height + 1, np.int32)
    _list_starts(labels, cleared_flags(width), starts, first)
    runs = Runs(np.empty(first[-1], RUN), first, width)
    _describe(labels, ids, np.zeros(LAST_ID + 1, np.uint16), starts, runs)
    return runs


@kernel
def _list_starts(labels: LabelImage, flags: Bytes, starts: Ints, first: Ints) -> None:
    height, width = labels.shape
    flags[0], first[0] = 1, 0
    for y in range(height):
        for x in range(width - 1):
            flags[x + 1] = labels[y, x] != labels[y, x + 1]
        first[y + 1] = list_flagged(flags, y * width, starts, signed(first[y]))
    starts[first[height]] = labels.size


@kernel
def _describe(labels: LabelImage, ids: Ids, places: Ids, starts: Ints, runs: Runs) -> None:
    for i in range(ids.size):
        places[ids[i]] = i + 1
    row, width = 0, runs.width
    for i in range(len(runs.table)):
        row += starts[i] == (row + 1) * width
        run = runs.table[i]
        run.row, run.start, run.end = row, starts[i] - row * width, starts[i + 1] - row * width
        run.surface = places[labels[row, run.start]]
