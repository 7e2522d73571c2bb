"""Landmarks for the Nystrom method, chosen by mean chi-square set distance."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel


@kernel
def choose_landmarks(candidates: NDArray[np.float64], wanted: int) -> NDArray[np.float64]:
    """Up to `wanted` of the candidates, which are columns of two non-negative features.

    A candidate's set distance is its mean chi-square to the landmarks so far, plus the mean
    chi-square between the landmarks, itself included, and the other candidates.
    """
    count = candidates.shape[1]
    to_all = np.zeros(count)
    for i in range(count):
        total = 0.0
        for j in range(count):
            total += _chi_square(candidates, i, j)
        to_all[i] = total

    landmarks = np.zeros((2, min(wanted, count)))
    to_landmarks = np.zeros(count)
    for chosen in range(landmarks.shape[1]):
        pairs = (chosen + 1) * max(count - chosen - 1, 1)
        best, farthest = 0, -np.inf
        for i in range(count):
            # The pairs of earlier landmarks add the same to every candidate, and are left out.
            distance = to_landmarks[i] / max(chosen, 1) + (to_all[i] - 2 * to_landmarks[i]) / pairs
            if distance > farthest:
                best, farthest = i, distance
        landmarks[0, chosen], landmarks[1, chosen] = candidates[0, best], candidates[1, best]
        to_all[best] = -np.inf
        for i in range(count):
            to_landmarks[i] += _chi_square(candidates, best, i)
    return landmarks


@helper
def _chi_square(points: NDArray[np.float64], i: int, j: int) -> float:
    a, b, c, d = points[0, i], points[0, j], points[1, i], points[1, j]
    tiny = 1e-12  # makes 0/0 zero
    return (a - b) * (a - b) / (a + b + tiny) + (c - d) * (c - d) / (c + d + tiny)
