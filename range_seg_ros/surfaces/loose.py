"""Labels for pixels that no cell's surface explains: the tips of faces, and jump pixels.

Both steps fill in the flattened label image that facets.py is still making.
"""

import numpy as np

from range_seg_ros.kernels.arrays import Ids, Ints, Records
from range_seg_ros.kernels.compiled import kernel, signed
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.surfaces.adjacency import beside
from range_seg_ros.surfaces.pixels import Pixels, residual_on

_JUMP_REACH = 30.0  # deviations; a jump pixel farther than this from every neighbour is flying


@kernel
def extend_surfaces(pixels: Pixels, table: Records, loose: Ints, labels: Ids) -> None:
    """Let surfaces run on, pixel by pixel, into tips too narrow for cells."""
    for turn in range(2 * loose.size):  # forwards, then backwards
        pixel = signed(loose[min(turn, 2 * loose.size - 1 - turn)])
        if labels[pixel]:
            continue
        tried, sigma = 0, patch_noise(pixels.noise, pixels.inverse[pixel])
        for other in beside(pixel, pixels.width, labels.size):
            if labels[other] != 0 and labels[other] != tried:
                tried = labels[other]
                if residual_on(table[tried], pixels, pixel) < table[tried].reach * sigma:
                    labels[pixel] = tried
                    break


def label_jumps(pixels: Pixels, loose: Ints, labels: Ids) -> None:
    """Each takes the commonest label among those of its eight neighbours that are near in depth."""
    _label_jumps(pixels, loose, np.empty(9, np.uint16), np.empty(loose.size, np.uint16), labels)


@kernel
def _label_jumps(pixels: Pixels, loose: Ints, votes: Ids, chosen: Ids, labels: Ids) -> None:
    inverse = pixels.inverse
    for s in range(loose.size):
        pixel = signed(loose[s])
        chosen[s] = labels[pixel]
        if chosen[s]:
            continue
        reach = _JUMP_REACH * patch_noise(pixels.noise, inverse[pixel])
        left, right, above, below = beside(pixel, pixels.width, labels.size)
        cast = most = 0
        for middle in range(above, below + 1, pixels.width):
            for other in range(middle + left - pixel, middle + right - pixel + 1):
                if labels[other] and abs(inverse[other] - inverse[pixel]) < reach:
                    votes[cast], cast, same = labels[other], cast + 1, 0
                    for k in range(cast):
                        same += votes[k] == labels[other]
                    if same > most:
                        chosen[s], most = labels[other], same
    for s in range(loose.size):
        labels[loose[s]] = chosen[s]
