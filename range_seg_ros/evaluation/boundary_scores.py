"""Precision, recall, F and thickness of a boundary mask."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter

from range_seg_ros.evaluation.overlap import check_same_size
from range_seg_ros.evaluation.tally import NOTHING, Ratio

SURE = 255  # in a true boundary image
EITHER = 128  # finding it and leaving it are both fair


class BoundaryErrors(NamedTuple):
    """Masks of pixels."""

    right: NDArray[np.bool_]  # found, near a sure pixel
    wrong: NDArray[np.bool_]  # found, near no marked pixel
    missed: NDArray[np.bool_]  # sure, near no found pixel


@dataclass(frozen=True)
class BoundaryScore:
    """Counts of one frame. Add them to score a set."""

    precision: Ratio = NOTHING
    recall: Ratio = NOTHING
    thickness: Ratio = NOTHING

    def __add__(self, other: "BoundaryScore") -> "BoundaryScore":
        return BoundaryScore(
            self.precision + other.precision,
            self.recall + other.recall,
            self.thickness + other.thickness,
        )

    @property
    def f(self) -> float:
        """The harmonic mean of precision and recall. NaN if there is no boundary, true or found."""
        if not (self.precision.whole or self.recall.whole):
            return self.recall.value
        if not (self.precision.part and self.recall.part):
            return 0.0
        return 2 / (1 / self.precision.value + 1 / self.recall.value)


def boundary_errors(truth: NDArray, found: NDArray, tolerance: int) -> BoundaryErrors:
    """Judge each pixel. Near means within a square window, `tolerance` pixels each way."""
    check_same_size(truth, found)
    found, sure = found > 0, truth == SURE

    def near(mask: NDArray) -> NDArray:
        return maximum_filter(mask, 2 * min(tolerance, max(mask.shape)) + 1, mode="constant")

    return BoundaryErrors(found & near(sure), found & ~near(truth > 0), sure & ~near(found))


def score_boundaries(truth: NDArray, found: NDArray, tolerance: int) -> BoundaryScore:
    """Score one frame's mask."""
    right, wrong, missed = (int(mask.sum()) for mask in boundary_errors(truth, found, tolerance))
    sure = int((truth == SURE).sum())
    return BoundaryScore(
        Ratio(right, right + wrong),
        Ratio(sure - missed, sure),
        Ratio(int(np.count_nonzero(found)), int(np.count_nonzero(truth))),
    )
