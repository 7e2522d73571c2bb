"""Labels for pixels that no cell's surface explains: the tips of faces, and jump pixels.

Both steps fill in the flattened label image that facets.py is still making.
"""

import numpy as np

from range_seg_ros.kernels.arrays import Ids, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.numbers import bits_of
from range_seg_ros.kernels.painting import LAST_ID
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.surfaces.adjacency import beside
from range_seg_ros.surfaces.pixels import Pixels, residual_on

_JUMP_REACH = 30.0  # deviations; a jump pixel farther than this from every neighbour is flying


@routine
def extend_surfaces(pixels: Pixels, table: Records, loose: Ints, labels: Ids) -> Ints:
    """Let surfaces run on, pixel by pixel, into tips too narrow for cells. Gives what is left."""
    queue = np.empty(loose.size, np.int32)
    return queue[: _extend(pixels, table, loose, labels, queue)]


@kernel
def _extend(pixels: Pixels, table: Records, loose: Ints, labels: Ids, queue: Ints) -> int:
    done = waiting = 0
    for i in range(loose.size):
        pixel, tried = signed(loose[i]), 0
        for other in beside(pixel, pixels.width, labels.size):
            if (labels[other] != 0) & (labels[other] != tried) & (labels[pixel] == 0):
                tried = labels[other]
                if _lies_on(table[tried], pixels, pixel):
                    labels[pixel], queue[waiting], waiting = tried, pixel, waiting + 1
    while done < waiting:
        at, done = signed(queue[done]), done + 1
        for pixel in beside(at, pixels.width, labels.size):
            is_loose = (labels[pixel] == 0) & (pixels.inverse[pixel] > 0) & (waiting < queue.size)
            if is_loose and _lies_on(table[labels[at]], pixels, pixel):
                labels[pixel], queue[waiting], waiting = labels[at], pixel, waiting + 1
    left = 0
    for i in range(loose.size):
        queue[left], left = loose[i], left + (labels[loose[i]] == 0)
    return left


@helper
def _lies_on(region: Record, pixels: Pixels, pixel: int) -> bool:
    sigma = patch_noise(pixels.noise, pixels.inverse[pixel])
    return residual_on(region, pixels, pixel) < region.reach * sigma


@routine
def label_jumps(pixels: Pixels, loose: Ints, labels: Ids) -> None:
    """Each takes the label of the nearest in depth of its eight neighbours."""
    _label_jumps(pixels, loose, np.empty(loose.size, np.uint16), labels)


@kernel
def _label_jumps(pixels: Pixels, loose: Ints, chosen: Ids, labels: Ids) -> None:
    inverse = pixels.inverse
    for s in range(loose.size):
        pixel = signed(loose[s])
        # Positive floats sort like their bits, so one minimum finds the distance and the label.
        best = signed(bits_of(_JUMP_REACH * patch_noise(pixels.noise, inverse[pixel]))) << 16
        left, right, above, below = beside(pixel, pixels.width, labels.size)
        for row in (above - pixel, 0, below - pixel):
            for other in (left + row, pixel + row, right + row):
                key = signed(bits_of(abs(inverse[other] - inverse[pixel]))) << 16 | labels[other]
                best = min(best, key | signed(labels[other] == 0) << 60)
        chosen[s] = labels[pixel] if labels[pixel] else best & LAST_ID
    for s in range(loose.size):
        labels[loose[s]] = chosen[s]
