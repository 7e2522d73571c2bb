"""Scores against true objects and tables."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from range_seg_ros.evaluation.overlap import check_same_size, overlap
from range_seg_ros.evaluation.sample import NOT_SCORED
from range_seg_ros.evaluation.tally import Ratio

SMALLEST_OBJECT = 200  # pixels with depth; smaller true objects are left out of means
WHOLE_F = 0.75  # a match this good finds its object whole
_COVER = 0.9  # share of an object's pure pixels that its pieces must cover


def table_in_one_piece(support: NDArray, labels: NDArray) -> float:
    """The share of the support mask that has its commonest non-zero label."""
    check_same_size(support, labels)
    counts = np.bincount(labels[support > 0], minlength=2)
    return Ratio(counts[1:].max(), counts.sum()).value


def purity_and_pieces(objects: NDArray, labels: NDArray, measured: NDArray) -> tuple[Ratio, Ratio]:
    """How well surfaces keep to true objects, and how many of them an object takes.

    A pixel is pure if its surface lies more on its object than on any other or on none. An
    unlabelled one is not. Only `measured` pixels count.
    """
    counts = overlap(objects[measured], labels[measured])
    on_none = counts.found_sizes - counts.shared.sum(0)
    owners = np.vstack([on_none, counts.shared]).argmax(0) - 1
    pure = counts.shared * (np.arange(len(counts.true))[:, None] == owners)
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


def object_f(matches: dict[int, tuple[int, float]]) -> Ratio:
    """The mean F over true objects."""
    return Ratio(sum(f for _, f in matches.values()), len(matches))


def found_whole(matches: dict[int, tuple[int, float]]) -> dict[int, int]:
    """The found object of each true one that is whole."""
    return {true: label for true, (label, f) in matches.items() if f >= WHOLE_F}


def real_objects(truth: NDArray, found: NDArray, whole: dict[int, int]) -> Ratio:
    """Of the found objects that are at least half scored, those that are a whole true one."""
    sizes = np.bincount(found[found > 0])
    scored = np.bincount(found[(found > 0) & (truth != NOT_SCORED)], minlength=len(sizes))
    counted = np.flatnonzero((sizes > 0) & (2 * scored >= sizes))
    return Ratio(int(np.isin(counted, list(whole.values())).sum()), len(counted))


def on_contents(foreground: NDArray, found: NDArray, measured: NDArray) -> tuple[Ratio, Ratio]:
    """The found object pixels that lie on a bin's contents, and the contents that they cover."""
    check_same_size(foreground, found)
    contents, claimed = measured & (foreground > 0), measured & (found > 0)
    both = int((contents & claimed).sum())
    return Ratio(both, int(claimed.sum())), Ratio(both, int(contents.sum()))
