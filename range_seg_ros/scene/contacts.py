"""How neighbouring surfaces meet: in a crease, or one in front of the other."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise
from range_seg_ros.scene.pairs import empty_pair_table, pair_index

_LINES = 160  # rows or columns scanned along the longer side: every fourth at 640x480
_WIDEST_SPACING = 4  # pixels
_SMEARED = 1  # pixels beside a border whose depth may mix both sides
_REACH = 8  # pixels over which a side's depth and slope are measured
_MISPLACED = 2.0  # pixels by which a crease may lie beside its border
_CREASE_STEP = (0.007, 0.025)  # share of the depth: always a crease below, never above
_NOISE_STEP = 1.5  # deviations of noise on top of that
_CREASE_GAP = 0.012  # radians without labels across which surfaces still meet
_SHADOW_GAP = 0.12  # radians without labels across which one still hides the other
_CREASE, _IN_FRONT, _BEHIND, _APART = range(4)
_BEND = 3  # the column of sums that follows the three lengths


class Contacts(NamedTuple):
    """One entry for each pair of neighbouring rows of the surface table. Lengths are in pixels."""

    first: NDArray
    second: NDArray
    creased: NDArray  # length along which they meet
    in_front: NDArray  # length along which the first hides the second
    behind: NDArray
    bend: NDArray  # mean angle of the crease in radians, positive if it is convex


def find_contacts(
    labels: NDArray, rows: NDArray, table: NDArray, frame: Frame, noise: Noise
) -> tuple[Contacts, NDArray]:
    """Scan rows and columns for borders. `rows[label]` is the label's row in `table`.

    Also gives the left, top, right and bottom of each surface in the image.
    """
    spacing = min(max(labels.shape) // _LINES or 1, _WIDEST_SPACING)
    focal = np.array([frame.camera.fx, frame.camera.fy])
    flat = (table["kind"] == 0) / np.maximum(table["offset"], 1e-9)
    slopes = -table["normal"][:, :2] * flat[:, None] / focal
    windows = np.tile(np.array([*labels.shape[::-1], 0, 0], np.int32), (len(table), 1))
    sigmas = noise.at((1 / table["centroid"][:, 2]).astype(np.float32))
    pairs, sums = _scan(labels, rows, frame.inverse, slopes, sigmas, focal, spacing, windows)
    bend = sums[:, _BEND] / np.maximum(sums[:, _CREASE], 1)
    creased, in_front, behind = spacing * sums[:, :_BEND].T
    return Contacts(pairs[:, 0], pairs[:, 1], creased, in_front, behind, bend), windows


@kernel
def _scan(
    labels: NDArray,
    rows: NDArray,
    inverse: NDArray,
    slopes: NDArray,
    sigmas: NDArray,
    focal: NDArray,
    spacing: int,
    windows: NDArray,
) -> tuple[NDArray, NDArray]:
    height, width = labels.shape
    labels, inverse = labels.ravel(), inverse.ravel()
    slots, pairs = empty_pair_table(8 * len(slopes))  # a map has under three for each region
    sums = np.zeros((len(pairs), 4))
    for axis in range(2):
        lines, length = (width, height) if axis else (height, width)
        step, line_step = (width, 1) if axis else (1, width)
        for line in range(spacing // 2, lines, spacing):
            origin = line * line_step
            before, begun, ended, at = -1, 0, 0, 0  # the last labelled run, and the scan's place
            while at < length:
                start, label = at, labels[origin + at * step]
                while at < length and labels[np.uint64(origin + at * step)] == label:
                    at += 1
                if not label:
                    continue
                row = signed(rows[label])
                gap = start - ended
                windows[row, axis] = min(windows[row, axis], start)
                windows[row, axis + 2] = max(windows[row, axis + 2], at)
                if row != before and before >= 0:
                    last, first = origin + (ended - 1) * step, origin + start * step
                    one = _side(inverse, last, -step, ended - begun, -slopes[before, axis])
                    other = _side(inverse, first, step, at - start, slopes[row, axis])
                    if before > row:
                        one, other = other, one
                    sigma = min(sigmas[before], sigmas[row])
                    kind, bend = _meeting(*one, *other, gap, sigma, focal[axis])
                    if kind != _APART:
                        pair = pair_index(slots, pairs, min(before, row), max(before, row))
                        sums[pair, kind] += 1
                        sums[pair, _BEND] += bend
                if row != before or gap > _REACH:
                    begun = start
                before, ended = row, at
    return pairs[1 : pairs[0, 0] + 1], sums[1 : pairs[0, 0] + 1]


@helper
def _side(inverse: NDArray, edge: int, step: int, run: int, slope: float) -> tuple[float, float]:
    """Inverse depth at a run's end, and its slope per pixel inwards, measured if 0 is given."""
    count = sum_k = sum_kk = sum_w = sum_kw = 0.0
    for k in range(min(_SMEARED, run - 1), min(_REACH, run)):
        w = inverse[edge + k * step]
        if w > 0:
            count, sum_k, sum_kk = count + 1, sum_k + k, sum_kk + k * k
            sum_w, sum_kw = sum_w + w, sum_kw + k * w
    if slope == 0 and count > 2:
        slope = (count * sum_kw - sum_k * sum_w) / (count * sum_kk - sum_k * sum_k)
    return (sum_w - slope * sum_k) / max(count, 1.0), slope


@helper
def _meeting(
    one: float,
    one_slope: float,
    other: float,
    other_slope: float,
    gap: int,
    sigma: float,
    focal: float,
) -> tuple[int, float]:
    """How `one` lies to `other`, and the angle if they meet in a crease."""
    if gap > _SHADOW_GAP * focal or min(one, other) <= 0:
        return _APART, 0.0
    middle, half = (one + other) / 2, (gap + 1) / 2
    step = (one - half * one_slope) - (other - half * other_slope)
    allowed = _CREASE_STEP[0] * middle + (_MISPLACED + half) * abs(one_slope + other_slope)
    if abs(step) < min(allowed, _CREASE_STEP[1] * middle) + _NOISE_STEP * sigma:
        if gap > _CREASE_GAP * focal:
            return _APART, 0.0
        scale = focal / middle
        return _CREASE, -math.atan(one_slope * scale) - math.atan(other_slope * scale)
    if step * (one - other) < 0:  # the slope across the gap explains the difference
        return _APART, 0.0
    return _IN_FRONT if one > other else _BEHIND, 0.0
