"""The five classes of Hoover et al. (1996) for comparing found regions with true ones."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.overlap import overlap

TOLERANCE = 0.8  # share of a region that must lie in its partner; the usual one to report


class Classes(NamedTuple):
    """Each region is in one class at most."""

    correct: dict[int, int]  # true label: found label
    over: dict[int, list[int]]  # true label: the found labels that it fell into
    under: dict[int, list[int]]  # found label: the true labels that it swallowed
    missed: list[int]  # true labels
    noise: list[int]  # found labels


def classify(truth: NDArray, found: NDArray) -> Classes:
    """Sort the regions into classes. A correct pair stays correct whatever slivers it has."""
    true, labels, shared, true_sizes, found_sizes = overlap(truth, found)
    holds_true = shared >= TOLERANCE * true_sizes[:, None]
    holds_found = shared >= TOLERANCE * found_sizes
    rows, columns = np.nonzero(holds_true & holds_found)
    correct = dict(zip(true[rows].tolist(), labels[columns].tolist(), strict=True))
    free_true, free_found = np.ones(len(true), bool), np.ones(len(labels), bool)
    free_true[rows] = free_found[columns] = False
    over = _split(shared * holds_found, true_sizes, free_true, free_found)
    under = _split((shared * holds_true).T, found_sizes, free_found, free_true)
    return Classes(
        correct,
        {int(true[whole]): labels[parts].tolist() for whole, parts in over.items()},
        {int(labels[whole]): true[parts].tolist() for whole, parts in under.items()},
        true[free_true].tolist(),
        labels[free_found].tolist(),
    )


def _split(
    inside: NDArray, sizes: NDArray, free_wholes: NDArray, free_parts: NDArray
) -> dict[int, NDArray]:
    """The regions that the parts inside them cover together. Marks both as taken."""
    groups = {}
    for whole in np.flatnonzero(free_wholes):
        parts = np.flatnonzero(inside[whole] * free_parts)
        if inside[whole, parts].sum() >= TOLERANCE * sizes[whole]:
            groups[int(whole)] = parts
            free_wholes[whole] = free_parts[parts] = False
    return groups
