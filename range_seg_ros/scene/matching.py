"""Which of the surfaces seen before each new surface is.

`partners[row]` is the index among the old tracks of the new surface in that row, or -1.
"""

import math

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.scene.pairs import empty_pair_table, pair_index
from range_seg_ros.scene.vectors import dot, minus, vector

_SAME_DEPTH = 0.08  # share of the depth that a pixel may change by, before the motion is known
_FLAT_TURN = math.cos(math.radians(25))  # half the angle between faces of a seven-sided prism
_CURVED_TURN = math.cos(math.radians(50))  # a curved surface's mean normal follows what is in view
_LIFT = 0.025  # share of the depth that a plane may move along its normal, apart from the camera
_MOST_SOUGHT = 48  # new surfaces looked for among the lost ones, which bounds a frame's time
_MOST_CANDIDATES = 256
_ROUNDS = 2  # of pairing first choices; the second serves those whose first choice was taken


@kernel
def match_by_overlap(
    old: NDArray,
    old_rows: NDArray,
    old_inverse: NDArray,
    new: NDArray,
    rows: NDArray,
    inverse: NDArray,
) -> NDArray:
    """Pair surfaces that cover the same samples at about the same depth. Rows count from 1."""
    slots, pairs = empty_pair_table(min(len(rows), len(old) * len(new)))
    votes = np.zeros(len(pairs), np.int32)
    pair, last_row, last_was = 0, -1, -1
    for i in range(len(rows)):
        row, was = rows[i] - 1, old_rows[i] - 1
        if row < 0 or was < 0 or abs(inverse[i] - old_inverse[i]) > _SAME_DEPTH * inverse[i]:
            continue
        if row != last_row or was != last_was:
            pair, last_row, last_was = pair_index(slots, pairs, row, was), row, was
        votes[pair] += 1
    count = pairs[0, 0]
    for pair in range(1, count + 1):
        votes[pair] *= _faces_alike(old[pairs[pair, 1]], new[pairs[pair, 0]])
    partners, taken = np.zeros(len(new), np.int32), np.zeros(len(old), np.int32)
    for row in range(len(new)):
        partners[row] = -1
    for _ in range(_ROUNDS):
        new_choice, old_choice = np.zeros(len(new), np.int32), np.zeros(len(old), np.int32)
        for pair in range(1, count + 1):
            row, was = pairs[pair, 0], pairs[pair, 1]
            if partners[row] < 0 and not taken[was]:
                if votes[pair] > votes[new_choice[row]]:
                    new_choice[row] = pair
                if votes[pair] > votes[old_choice[was]]:
                    old_choice[was] = pair
        for row in range(len(new)):
            pair = new_choice[row]
            if pair and old_choice[pairs[pair, 1]] == pair:
                partners[row] = pairs[pair, 1]
                taken[pairs[pair, 1]] = 1
    return partners


@kernel
def match_by_place(old: NDArray, new: NDArray, partners: NDArray) -> None:
    """With the camera's motion taken out, undo pairs that lie apart, and seek the unpaired."""
    taken = np.zeros(len(old), np.int32)
    for row in range(len(new)):
        if partners[row] >= 0:
            if _in_same_place(old[partners[row]], new[row]):
                taken[partners[row]] = 1
            else:
                partners[row] = -1
    free, count = np.zeros(_MOST_CANDIDATES, np.int32), 0
    for was in range(len(old)):
        if not taken[was] and count < _MOST_CANDIDATES:
            free[count] = was
            count += 1
    sought = 0
    for row in range(len(new)):
        if partners[row] >= 0 or sought == _MOST_SOUGHT:
            continue
        sought += 1
        best = 0.0
        for k in range(count):
            before, after = old[free[k]], new[row]
            apart = minus(vector(before.centroid), vector(after.centroid))
            size = max(before.size, after.size)
            likeness = (1 - dot(apart, apart) / size**2) * min(before.size, after.size) / size
            if likeness > best and not taken[free[k]]:
                if _faces_alike(before, after) and _in_same_place(before, after):
                    best, partners[row] = likeness, free[k]
        if partners[row] >= 0:
            taken[partners[row]] = 1


@helper
def _faces_alike(before: np.recarray, after: np.recarray) -> bool:
    least = _FLAT_TURN if before.flat and after.flat else _CURVED_TURN
    return dot(vector(before.normal), vector(after.normal)) > least


@helper
def _in_same_place(before: np.recarray, after: np.recarray) -> bool:
    apart = minus(vector(before.centroid), vector(after.centroid))
    lift = _LIFT * after.centroid[2]
    if not (before.flat and after.flat):
        return dot(apart, apart) < (lift + max(before.size, after.size)) ** 2
    surer = before if before.size > after.size else after
    return abs(dot(apart, vector(surer.normal))) < lift
