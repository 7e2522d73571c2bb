"""Whether a picture shows what the depth does. A black or badly registered one is left out."""

import numpy as np

from range_seg_ros.kernels.arrays import ByteImage, ColorImage, Ints
from range_seg_ros.kernels.compiled import helper, kernel, signed
from range_seg_ros.kernels.flags import marked_places
from range_seg_ros.kernels.numbers import sample_position

_SAMPLES = 160  # boundary pixels
_FEWEST = 40  # with fewer, nothing speaks against the picture
_REACH = 0.008  # radians to either side of a boundary at which colours are compared
_ASIDE = 3  # times as far the picture is shifted, in eight directions, to see how it fits by chance
# The boundaries need so many times the contrast of the best such shift, or else of their mean,
# since a straight outline fits as well when it is shifted along itself.
_LEAD = 1.03, 1.2
_STRONG = 90  # levels, summed over the channels; no place counts for more
_DIMMEST = 6.0  # levels by which places in a picture differ on average, at least


def agrees(color: ColorImage, boundaries: ByteImage, pitch: float) -> bool:
    marked = marked_places(boundaries)
    reach = int(min(max(_REACH / (pitch + 1e-9), 2), 16))
    return _agrees(color, marked[:: len(marked) // _SAMPLES + 1].copy(), reach)


@helper
def _change(color: ColorImage, y: int, x: int, v: int, u: int) -> int:
    height, width, change = color.shape[0], color.shape[1], 0
    y, v = min(max(y, 0), height - 1), min(max(v, 0), height - 1)
    x, u = min(max(x, 0), width - 1), min(max(u, 0), width - 1)
    for channel in range(3):
        change += abs(signed(color[y, x, channel]) - signed(color[v, u, channel]))
    return change


@helper
def _contrast(color: ColorImage, y: int, x: int, reach: int) -> int:
    across = _change(color, y, x - reach, y, x + reach)
    return min(max(across, _change(color, y - reach, x, y + reach, x)), _STRONG)


@kernel
def _agrees(color: ColorImage, marked: Ints, reach: int) -> bool:
    height, width, variety, count = color.shape[0], color.shape[1], 0, signed(_SAMPLES)
    for i in range(count):
        y, x = sample_position(i, count, height, width)
        variety += _change(color, y, x, height - 1 - y, width - 1 - x)
    on = aside = best = 0
    for down in range(-1, 2):
        for across in range(-1, 2):
            total = 0
            for place in marked:
                row, column = divmod(np.uint32(place), np.uint32(width))
                y, x = signed(row) + down * _ASIDE * reach, signed(column) + across * _ASIDE * reach
                total += _contrast(color, y, x, reach)
            if down or across:
                aside, best = aside + total, max(best, total)
            else:
                on = total
    fits = on > min(_LEAD[0] * best, _LEAD[1] * aside / 8)
    return variety > _DIMMEST * count and (marked.size < _FEWEST or fits)
