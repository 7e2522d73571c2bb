"""RVL, the run-length and variable-length depth code of compressed_depth_image_transport."""

import struct

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import allocating_kernel
from range_seg_ros.limits import check_size

_SIZE = struct.Struct("<II")
_LONGEST_NUMBER = 33  # bits; the encoder's numbers are 32-bit, in groups of three

_DONE, _ENDS_EARLY, _OVERRUNS = range(3)
_ZEROS, _COUNT, _VALUES = range(3)  # what the next number means


def decode_rvl(payload: memoryview) -> NDArray[np.uint16]:
    """The image in an RVL payload: its width, its height, then 32-bit words."""
    if len(payload) < _SIZE.size:
        raise ValueError("the RVL data ends early, before the image's size")
    width, height = _SIZE.unpack_from(payload)
    check_size(width, height)
    count = (len(payload) - _SIZE.size) // 4
    # A copy is aligned and writable, so the kernel has one signature.
    words = np.frombuffer(payload, "<u4", count, _SIZE.size).astype(np.uint32)
    image = np.zeros((height, width), np.uint16)
    outcome = _expand(words, image.reshape(-1))
    if outcome == _ENDS_EARLY:
        raise ValueError(f"the RVL data ends early: it was cut short of {width}x{height} pixels")
    if outcome == _OVERRUNS:
        raise ValueError(f"the RVL data is corrupt: it overruns its {width}x{height} image")
    return image


def warm_up() -> None:
    """Compile or load the decoder, so that the first frame does not wait for it."""
    _expand(np.zeros(0, np.uint32), np.zeros(0, np.uint16))


@allocating_kernel
def _expand(words: NDArray[np.uint32], pixels: NDArray[np.uint16]) -> int:
    expecting = _ZEROS
    done = pending = previous = number = shift = 0
    for index in range(words.size):
        word = int(words[index])
        for position in range(28, -4, -4):
            nibble = word >> position
            number |= (nibble & 7) << shift
            if nibble & 8:
                shift += 3
                if shift >= _LONGEST_NUMBER:
                    return _OVERRUNS
                continue
            if expecting == _VALUES:
                # The encoder works on signed 16-bit values, so the sum wraps.
                previous = (previous + ((number >> 1) ^ -(number & 1))) & 0xFFFF
                pixels[done] = previous
                done += 1
                pending -= 1
                expecting = _VALUES if pending else _ZEROS
            elif number > pixels.size - done:
                return _OVERRUNS
            elif expecting == _ZEROS:
                done += number
                expecting = _COUNT
            else:
                pending = number
                expecting = _VALUES if pending else _ZEROS
            if done == pixels.size:
                return _DONE
            number = shift = 0
    return _ENDS_EARLY
