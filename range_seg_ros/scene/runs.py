"""A label image as runs along its rows, so that per-pixel loops see one label at a time."""

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Ints, LabelImage, Records
from range_seg_ros.kernels.compiled import kernel, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged

RUN = np.dtype([(name, np.int32) for name in ("row", "start", "end", "label")])


def label_runs(labels: LabelImage) -> Records:
    """A RUN for each stretch of equal labels, 0 included."""
    starts = np.empty(labels.size + 1, np.int32)
    runs = np.empty(_list_starts(labels, cleared_flags(labels.shape[1]), starts), RUN)
    _describe(labels, starts, runs)
    return runs


@kernel
def _list_starts(labels: LabelImage, flags: Bytes, starts: Ints) -> int:
    (height, width), count = labels.shape, signed(0)
    flags[0] = 1
    for y in range(height):
        for x in range(width - 1):
            flags[x + 1] = labels[y, x] != labels[y, x + 1]
        count = list_flagged(flags, y * width, starts, count)
    starts[count] = labels.size
    return count


@kernel
def _describe(labels: LabelImage, starts: Ints, runs: Records) -> None:
    row, width = 0, labels.shape[1]
    for i in range(len(runs)):
        row += starts[i] == (row + 1) * width
        run = runs[i]
        run.row, run.start, run.end = row, starts[i] - row * width, starts[i + 1] - row * width
        run.label = labels[row, run.start]
