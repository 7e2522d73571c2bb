"""Labels for pixels that no cell's surface explains: the tips of faces, and jump pixels.

Images are flat here, and `loose` lists indices into them.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel, signed
from range_seg_ros.noise import DEPTH_SHIFT
from range_seg_ros.surfaces.contacts import beside
from range_seg_ros.surfaces.models import inverse_depth_on
from range_seg_ros.surfaces.planes import PIXELS, REACH

_JUMP_REACH = 30.0  # deviations; a jump pixel farther than this from every neighbour is flying


@kernel
def extend_surfaces(
    loose: NDArray,
    regions: NDArray,
    inverse: NDArray,
    ray_x: NDArray,
    ray_y: NDArray,
    by_depth: NDArray,
    width: int,
    labels: NDArray,
) -> None:
    """Let surfaces run on, pixel by pixel, into tips too narrow for cells."""
    bits = inverse.view(np.int32)
    for turn in range(2 * loose.size):  # forwards, then backwards
        pixel = np.uint64(loose[np.uint64(min(turn, 2 * loose.size - 1 - turn))])
        if labels[pixel]:
            continue
        tried = 0
        for other in beside(signed(pixel), width, labels.size):
            region = signed(labels[other])
            if region == 0 or region == tried:
                continue
            tried = region
            off = inverse[pixel] - inverse_depth_on(regions, region, ray_x[pixel], ray_y[pixel])
            if abs(off) < regions[region, REACH] * by_depth[np.uint64(bits[pixel] >> DEPTH_SHIFT)]:
                labels[pixel] = region
                regions[region, PIXELS] += 1
                break


@kernel
def label_jumps(
    loose: NDArray,
    regions: NDArray,
    inverse: NDArray,
    by_depth: NDArray,
    width: int,
    refined: bool,
    labels: NDArray,
) -> None:
    """Each takes its eight neighbours' commonest label; if refined, of those near in depth."""
    bits = inverse.view(np.int32)
    chosen, votes = np.zeros(loose.size, np.uint16), np.empty(9, np.uint16)
    for s in range(loose.size):
        pixel = signed(loose[s])
        if labels[pixel]:
            continue
        reach = _JUMP_REACH * by_depth[bits[pixel] >> DEPTH_SHIFT] if refined else np.inf
        left, right, above, below = beside(pixel, width, labels.size)
        cast = most = 0
        for middle in range(signed(above), signed(below) + 1, width):
            for at in range(middle + signed(left) - pixel, middle + signed(right) - pixel + 1):
                other = np.uint64(at)
                if labels[other] and abs(inverse[other] - inverse[pixel]) < reach:
                    votes[cast], cast, same = labels[other], cast + 1, 0
                    for k in range(cast):
                        same += votes[k] == labels[other]
                    if same > most:
                        chosen[s], most = labels[other], same
    for s in range(loose.size):
        if chosen[s]:
            labels[loose[s]] = chosen[s]
            regions[chosen[s], PIXELS] += 1
