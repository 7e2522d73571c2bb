"""Landmarks for the Nystrom method, chosen by mean chi-square set distance."""

import numpy as np

from range_seg_ros.clustering.nystrom import Columns
from range_seg_ros.kernels.arrays import Doubles
from range_seg_ros.kernels.compiled import kernel, routine, signed, subroutine


@routine
def choose_landmarks(candidates: Columns, wanted: int) -> Columns:
    """Up to `wanted` columns of the (features, candidates) array, which is nowhere negative.

    A candidate's set distance is its mean chi-square to the landmarks so far, plus the mean
    chi-square between the landmarks, itself included, and the other candidates.
    """
    features, count = candidates.shape
    landmarks = np.empty((features, min(wanted, count)))
    _choose(candidates, np.zeros(count), np.zeros(count), landmarks)
    return landmarks


@kernel
def _choose(
    candidates: Columns, to_all: Doubles, to_landmarks: Doubles, landmarks: Columns
) -> None:
    features, count = candidates.shape
    for i in range(count):
        _add_chi_squares(candidates, i, to_all)
    for chosen in range(landmarks.shape[1]):
        pairs = (chosen + 1) * max(count - chosen - 1, 1)
        best, farthest = 0, -np.inf
        for i in range(count):
            # The pairs of earlier landmarks add the same to every candidate, and are left out.
            distance = to_landmarks[i] / max(chosen, 1) + (to_all[i] - 2 * to_landmarks[i]) / pairs
            if distance > farthest:
                best, farthest = i, distance
        for feature in range(features):
            landmarks[feature, chosen] = candidates[feature, best]
        to_all[best] = -np.inf
        _add_chi_squares(candidates, signed(best), to_landmarks)


@subroutine
def _add_chi_squares(points: Columns, one: int, totals: Doubles) -> None:
    """Add to each point's total its chi-square distance from one of them."""
    tiny = 1e-12  # makes 0/0 zero
    for feature in range(points.shape[0]):
        values, own = points[feature], points[feature, one]
        for i in range(values.size):
            totals[i] += (values[i] - own) ** 2 / (values[i] + own + tiny)
