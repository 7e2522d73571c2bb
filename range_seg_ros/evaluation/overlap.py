"""How the regions of two label images overlap."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Overlap(NamedTuple):
    """`shared[i, j]` pixels are in true region `true[i]` and found region `found[j]`.

    Label 0 is no region, but a region's size counts every one of its pixels.
    """

    true: NDArray
    found: NDArray
    shared: NDArray[np.int64]
    true_sizes: NDArray[np.int64]
    found_sizes: NDArray[np.int64]


def overlap(truth: NDArray, found: NDArray) -> Overlap:
    """Count the pixels shared by each pair of regions."""
    check_same_size(truth, found)
    true_labels, rows = _numbered(truth)
    found_labels, columns = _numbered(found)
    shape = (len(true_labels) + 1, len(found_labels) + 1)
    counts = np.bincount(rows * shape[1] + columns, minlength=shape[0] * shape[1]).reshape(shape)
    return Overlap(true_labels, found_labels, counts[1:, 1:], counts[1:].sum(1), counts.sum(0)[1:])


def check_same_size(truth: NDArray, found: NDArray) -> None:
    """Refuse a pair that NumPy might broadcast or flatten into a wrong score."""
    if truth.shape != found.shape:
        raise ValueError(f"the truth has shape {truth.shape}, but the result has {found.shape}")


def _numbered(image: NDArray) -> tuple[NDArray, NDArray]:
    """The labels in use, and each pixel's place among them, counted from 1."""
    used = np.bincount(image.ravel(), minlength=1) > 0
    used[0] = False
    return np.flatnonzero(used), np.cumsum(used)[image.ravel()]
