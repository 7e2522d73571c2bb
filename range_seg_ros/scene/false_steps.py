"""A plane cannot occlude itself: boundaries well inside one are steps of the sensor's own."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.boundaries.neighbours import DX, DY
from range_seg_ros.compiled import kernel, signed
from range_seg_ros.flags import list_flagged, row_of_flags
from range_seg_ros.scene.tracking import LAST_ID

# Only a floor, wall or table is sure enough to overrule a step.
_LEAST_SHARE = 0.05  # of the image
_ROUGHEST = 0.02  # its residual, as a share of its distance from the camera
_INSIDE = (1, 2, 4)  # pixels away in eight directions; a border may be off by a pixel or two


def clear_false_steps(boundaries: NDArray, labels: NDArray, table: NDArray) -> None:
    """Erase them from `boundaries`. Stereo cameras leave such streaks on floors and walls."""
    is_plane = np.zeros(LAST_ID + 1, np.bool_)
    large = table[: np.count_nonzero(table["pixels"] >= _LEAST_SHARE * labels.size)]
    is_plane[large["label"]] = (large["kind"] == 0) & (large["rms"] < _ROUGHEST * large["offset"])
    _clear(boundaries, labels, is_plane)


@kernel
def _clear(boundaries: NDArray, labels: NDArray, is_plane: NDArray) -> None:
    height, width = labels.shape
    flags, words = row_of_flags(width)
    rows, columns = np.empty(width, np.int32), np.empty(width, np.int32)
    for y in range(height):
        for x in range(width):
            flags[x] = boundaries[y, x] & 1
        for i in range(list_flagged(words, y, rows, columns, signed(0))):
            x = columns[i]
            own = labels[y, x]
            inside = is_plane[own]
            for distance in _INSIDE:
                if not inside:
                    break
                for d in range(len(DY)):
                    v = min(max(y + distance * DY[d], 0), height - 1)
                    u = min(max(x + distance * DX[d], 0), width - 1)
                    inside &= labels[np.uint64(v), np.uint64(u)] == own
            if inside:
                boundaries[y, x] = 0
