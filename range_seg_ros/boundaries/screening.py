"""The one pass over the whole frame: it lists the few pixels that may lie on a boundary."""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel

_NO_NEIGHBOUR = np.iinfo(np.int32).max


@kernel
def screen(
    inverse: NDArray[np.float32],
    share: float,
    floor: float,
    rows: NDArray[np.int32],
    columns: NDArray[np.int32],
) -> int:
    """List, in raster order, the pixels beside missing depth or beside a deeper pixel.

    Deeper means by more than `share` of the inverse depth and by more than `floor`, in 1/m.
    Returns how many entries of `rows` and `columns` were written.
    """
    height, width = inverse.shape
    # Positive floats sort like their bits, and an integer minimum vectorises better.
    bits = inverse.view(np.int32)
    deepest = np.full(width + 2, _NO_NEIGHBOUR, np.int32)
    flags = np.zeros((width + 7) // 8 * 8, np.uint8)
    words = flags.view(np.uint64)
    kept, least = np.float32(1 - share), np.float32(floor)
    count = 0
    for y in range(height):
        above, below = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            deepest[x + 1] = min(bits[above, x], bits[y, x], bits[below, x])
        for x in range(width):
            own = inverse[y, x]
            low = np.int32(min(deepest[x], deepest[x + 1], deepest[x + 2])).view(np.float32)
            flags[x] = (own > 0) & ((low == 0) | ((low < own * kept) & (low < own - least)))
        for i in range(len(words)):
            word = words[i]
            while word:
                rows[count] = y
                columns[count] = 8 * i + (np.int64(trailing_zeros(word)) >> 3)
                count += 1
                word &= word - np.uint64(1)
    return count
