"""Replacing each label of an image by another."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel


def repaint(labels: NDArray[np.uint16], replacements: NDArray[np.uint16], out: NDArray) -> None:
    """`out[:] = replacements[labels]` for contiguous images, where 0 stays 0. May work in place."""
    labels, out, whole = labels.reshape(-1), out.reshape(-1), labels.size // 4 * 4
    _repaint_words(labels[:whole].view(np.uint64), replacements, out[:whole].view(np.uint64))
    if whole < labels.size:
        out[whole:] = replacements[labels[whole:]]


@kernel
def _repaint_words(words: NDArray, replacements: NDArray, out: NDArray) -> None:
    """Four pixels at a time, which mostly repeat the four before."""
    last, new = np.uint64(0), np.uint64(0)
    for i in range(words.size):
        if words[i] != last:
            last, new = words[i], np.uint64(0)
            for lane in range(4):
                shift = np.uint64(16 * lane)
                new |= np.uint64(replacements[(last >> shift) & np.uint64(0xFFFF)]) << shift
        out[i] = new
