"""From boundary bins to a mask that is one pixel thick."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.features import LEVELS
from range_seg_ros.boundaries.neighbours import DX, DY, at
from range_seg_ros.kernels.compiled import allocating_kernel


@allocating_kernel
def draw_thin(
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
    bins: NDArray[np.int16],
    directions: NDArray[np.uint8],
    is_boundary: NDArray[np.bool_],
    mask: NDArray[np.uint8],
) -> None:
    """Mark the pixels of boundary bins in an empty mask, but for doubled and for faint lone ones.

    A blurred step has two gaps in a row, in the same direction. The outer one is the outline.
    """
    for i in range(len(rows)):
        mask[rows[i], columns[i]] = (1 + directions[i]) * is_boundary[bins[i]]
    kept = np.zeros(len(rows), np.bool_)
    for i in range(len(rows)):
        y, x, d = rows[i], columns[i], directions[i]
        if is_boundary[bins[i]] and at(mask, y + DY[d], x + DX[d]) != 1 + d:
            kept[i] = bins[i] // LEVELS == LEVELS - 1
            if not kept[i]:
                for other in range(8):
                    kept[i] |= at(mask, y + DY[other], x + DX[other]) > 0
    for i in range(len(rows)):
        mask[rows[i], columns[i]] = 255 * kept[i]
