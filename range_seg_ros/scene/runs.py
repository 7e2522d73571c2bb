"""A label image as runs along its rows, so that per-pixel loops see one surface at a time."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel
from range_seg_ros.flags import list_flagged, row_of_flags


def label_runs(labels: NDArray[np.uint16]) -> NDArray[np.uint32]:
    """One row per run of equal labels, 0 included: its image row, start, end and label.

    They are unsigned so that loops over them need no test for negative indices, and vectorise.
    """
    rows, columns = np.empty((2, labels.size), np.int32)
    return _runs(labels, rows, columns)


@kernel
def _runs(
    labels: NDArray[np.uint16], rows: NDArray[np.int32], columns: NDArray[np.int32]
) -> NDArray[np.uint32]:
    height, width = labels.shape
    flags, words = row_of_flags(width)
    flags[0] = 1
    count = 0
    for y in range(height):
        for x in range(width - 1):
            flags[x + 1] = labels[y, x] != labels[y, x + 1]
        count = list_flagged(words, y, rows, columns, count)
    runs = np.zeros((count, 4), np.uint32)
    for i in range(count):
        y, start = rows[i], columns[i]
        end = columns[i + 1] if i + 1 < count and rows[i + 1] == y else width
        runs[i, 0], runs[i, 1], runs[i, 2], runs[i, 3] = y, start, end, labels[y, start]
    return runs
