"""Replacing each label of an image by another."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel

_CHUNK = 32  # pixels; most chunks lie inside one surface and take a single look-up


@kernel
def repaint(labels: NDArray, replacements: NDArray, out: NDArray) -> None:
    """`out[:] = replacements[labels]` for flat uint16 arrays. `out` may be `labels`."""
    whole = labels.size - labels.size % _CHUNK
    for start in range(0, whole, _CHUNK):
        label, changes = labels[start], np.uint16(0)
        for k in range(_CHUNK):
            changes |= labels[np.uint64(start + k)] ^ label
        if changes:
            for k in range(_CHUNK):
                out[np.uint64(start + k)] = replacements[labels[np.uint64(start + k)]]
        else:
            new = replacements[label]
            for k in range(_CHUNK):
                out[np.uint64(start + k)] = new
    for i in range(whole, labels.size):
        out[i] = replacements[labels[i]]
