"""Faces too thin or too steep for any window, grown as planes from the pixels left loose."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Ids, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.records import clear_record, copied
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.surfaces.adjacency import beside
from range_seg_ros.surfaces.pixels import Pixels, add_pixel, residual_on
from range_seg_ros.surfaces.regions import refit, size_of, slant_of, steepness_of

_FEWEST_PIXELS = 25  # of a piece of a thin face; pieces that touch merge afterwards
_SEED_PIXELS = 7  # of 3x3 that must be loose; a line of flying pixels has fewer
_SEED_MISFIT = 1.5  # deviations
_ON_FACE = 4.5  # deviations from a thin face within which a pixel may join it
_JITTER = 0.1  # pixels of sideways error, which adds noise on a steep face
_LEAST_FACING = 0.08  # cosine; a steeper "face" is a ramp of flying pixels
_REFIT_GROWTH = 1.3  # the factor by which a face grows between fits
_DEEPEST_CLAIM = 4  # pixels into a neighbouring surface
# Marks on pixels. One that is queued counts on from 1 by its steps into other surfaces.
_QUEUED, _SPENT = 1, 255


class _Search(NamedTuple):
    labels: Ids  # the flattened image
    marks: Bytes  # for each pixel
    queue: Ints  # the pixels of the face that is growing


@routine
def add_thin_faces(pixels: Pixels, table: Records, loose: Ints, labels: Ids, most: int) -> Records:
    """Paint up to `most` new faces into `labels`, and give the table with them added."""
    longer = copied(table, min(loose.size // _FEWEST_PIXELS, most))
    queue = np.empty(labels.size + 9, np.int32)
    search = _Search(labels, np.zeros(labels.size, np.uint8), queue)
    return longer[: _find(pixels, loose, search, longer, len(table))]


@kernel
def _find(pixels: Pixels, loose: Ints, search: _Search, table: Records, count: int) -> int:
    labels, marks, queue = search
    for s in range(loose.size):
        seed = signed(loose[s])
        if labels[seed] or count == len(table):
            continue
        taken, face = _gather_seed(pixels, seed, search), table[count]
        if taken < _SEED_PIXELS or marks[seed]:
            continue
        clear_record(face.sums)
        for k in range(taken):
            add_pixel(face, pixels, signed(queue[k]))
        allowed = _SEED_MISFIT**2 * (taken - 3) / CELL_PIXELS * _refit_face(face, pixels, seed)
        if face.residual > allowed or _is_ramp(face):
            continue
        for k in range(taken):
            marks[queue[k]] = _QUEUED
        # The first sweep finds the plane. The second, with that plane, also claims pixels along
        # creases that neighbouring surfaces took while there was no better choice.
        for claiming in (False, True):
            if taken >= _FEWEST_PIXELS or not claiming:
                taken = _sweep(pixels, search, table, face, taken, claiming)
        keep = taken >= _FEWEST_PIXELS and not _is_ramp(face)
        for k in range(taken):
            marks[queue[k]] = _SPENT if labels[queue[k]] == 0 and not keep else 0
            labels[queue[k]] = count if keep else labels[queue[k]]
        if keep:
            face.thin, count = True, count + 1
            refit(face)
    return count


@helper
def _sweep(
    pixels: Pixels, search: _Search, table: Records, face: Record, taken: int, claiming: bool
) -> int:
    """Grow a face from the pixels in the queue, and return how many it then has."""
    labels, marks, queue = search
    done, fitted, seed = 0, taken, signed(queue[0])
    variance = face.sums.noise / size_of(face)
    while done < taken:
        at, done = signed(queue[done]), done + 1
        for pixel in beside(at, pixels.width, labels.size):
            other = labels[pixel]
            if marks[pixel] or pixels.inverse[pixel] == 0 or (other and not claiming):
                continue
            off = residual_on(face, pixels, pixel)
            if not off * off < _ON_FACE**2 * variance or taken == queue.size:
                continue
            if other and (
                marks[at] > _DEEPEST_CLAIM or residual_on(table[other], pixels, pixel) < off
            ):
                continue
            marks[pixel], queue[taken] = marks[at] + 1 if other else _QUEUED, pixel
            taken += 1
            add_pixel(face, pixels, pixel)
        if taken > _REFIT_GROWTH * fitted or done == taken:
            fitted, variance = taken, _refit_face(face, pixels, seed)
    return taken


@helper
def _gather_seed(pixels: Pixels, seed: int, search: _Search) -> int:
    """Queue the free pixels of the 3x3 about a seed, and count them."""
    labels, marks, queue = search
    left, right, above, below = beside(seed, pixels.width, labels.size)
    if right - left < 2 or below - above < 2 * pixels.width:
        return 0
    unlabelled = 0
    for middle in (above, seed, below):  # most seeds fail here, at a third of the cost
        unlabelled += (labels[middle - 1] == 0) + (labels[middle] == 0) + (labels[middle + 1] == 0)
    if unlabelled < _SEED_PIXELS:
        return 0
    free = 0
    for down in range(-1, 2):
        for across in range(-1, 2):
            pixel = queue[free] = seed + down * pixels.width + across
            free += (labels[pixel] == 0) & (marks[pixel] == 0) & (pixels.inverse[pixel] > 0)
    return free


@helper
def _refit_face(face: Record, pixels: Pixels, seed: int) -> float:
    """Fit the plane, and return the variance of the noise on it."""
    refit(face)
    pitch = abs(pixels.x[seed] - pixels.x[max(seed - 1, 0) if seed % pixels.width else seed + 1])
    variance = patch_noise(pixels.noise, pixels.inverse[seed]) ** 2 * slant_of(face)
    variance += (_JITTER * pitch * steepness_of(face)) ** 2
    face.sums.noise = size_of(face) * variance
    return variance


@helper
def _is_ramp(face: Record) -> bool:
    return not face.sums.moments.w > _LEAST_FACING * steepness_of(face) * size_of(face)
