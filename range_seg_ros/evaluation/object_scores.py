"""Scores against true objects and tables."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from range_seg_ros.evaluation.overlap import check_same_size, overlap
from range_seg_ros.evaluation.tally import Ratio

SMALLEST_OBJECT = 200  # pixels with depth; smaller true objects are left out of means
_COVER = 0.9  # share of an object's pure pixels that its pieces must cover


def table_in_one_piece(support: NDArray, labels: NDArray) -> float:
    """The share of the support mask that has its commonest non-zero label."""
    check_same_size(support, labels)
    counts = np.bincount(labels[support > 0], minlength=2)
    return Ratio(counts[1:].max(), counts.sum()).value


def purity_and_pieces(objects: NDArray, labels: NDArray, measured: NDArray) -> tuple[Ratio, Ratio]:
    """How well surfaces keep to true objects, and how many of them an object takes.

    A pixel is pure if over half of its surface lies on its object; an unlabelled one is not.
    Only `measured` pixels count.
    """
    counts = overlap(objects[measured], labels[measured])
    pure = counts.shared * (2 * counts.shared > counts.found_sizes)
    pieces = Ratio()
    for row in pure[(counts.true_sizes >= SMALLEST_OBJECT) & pure.any(1)]:
        covered = np.cumsum(np.sort(row)[::-1])
        pieces += Ratio(int((covered < _COVER * covered[-1]).sum()) + 1, 1)
    return Ratio(int(pure.sum()), int(counts.true_sizes.sum())), pieces


def match_objects(
    truth: NDArray, found: NDArray, measured: NDArray
) -> dict[int, tuple[int, float]]:
    """For each true object, its found object (or 0) and the F of their pixels, one to one."""
    counts = overlap(truth[measured], found[measured])
    large = counts.true_sizes >= SMALLEST_OBJECT
    true = counts.true[large].tolist()
    f = 2 * counts.shared[large] / (counts.true_sizes[large, None] + counts.found_sizes)
    matches = dict.fromkeys(true, (0, 0.0))
    for row, column in zip(*linear_sum_assignment(f, maximize=True), strict=True):
        if f[row, column]:
            matches[true[row]] = int(counts.found[column]), float(f[row, column])
    return matches


def object_f(truth: NDArray, found: NDArray, measured: NDArray) -> Ratio:
    """The mean F over true objects."""
    matches = match_objects(truth, found, measured)
    return Ratio(sum(f for _, f in matches.values()), len(matches))
