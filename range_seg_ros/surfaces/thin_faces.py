"""Faces too thin or too steep for any window, grown as planes from the pixels left loose.

Images are flat here, and `loose` lists indices into them.
"""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CELL
from range_seg_ros.compiled import double, helper, kernel, signed
from range_seg_ros.noise import DEPTH_SHIFT
from range_seg_ros.surfaces.contacts import beside
from range_seg_ros.surfaces.models import inverse_depth_on
from range_seg_ros.surfaces.planes import (
    NOISE,
    PIXELS,
    RESIDUAL,
    SUMS,
    SW,
    SWW,
    SX,
    SXW,
    SXX,
    SXY,
    SXZ,
    SY,
    SYW,
    SYY,
    SYZ,
    SZ,
    SZZZ,
    N,
    refit,
    slant_of,
    steepness_of,
)

FEWEST_PIXELS = 25  # of a piece of a thin face; pieces that touch merge afterwards
_SEED_PIXELS = 7  # of 3x3 that must be loose; a line of flying pixels has fewer
_SEED_MISFIT = 1.5  # deviations
_ON_FACE = 4.5  # deviations from a thin face within which a pixel may join it
_JITTER = 0.1  # pixels of sideways error, which adds noise on a steep face
_LEAST_FACING = 0.08  # cosine; a steeper "face" is a ramp of flying pixels
_REFIT_GROWTH = 1.3  # the factor by which a face grows between fits
_DEEPEST_CLAIM = 4  # pixels into a neighbouring surface
# Marks on pixels. One that is queued counts on from 1 by its steps into other surfaces.
_QUEUED, _SPENT = 1, 255


@kernel
def find_thin_faces(
    loose: NDArray,
    regions: NDArray,
    count: int,
    inverse: NDArray,
    ray_x: NDArray,
    ray_y: NDArray,
    by_depth: NDArray,
    width: int,
    labels: NDArray,
    marks: NDArray,
) -> int:
    """Fill the rows of `regions` from `count` on, and return the new count.

    `marks` is scratch memory, all zero before and after.
    """
    bits = inverse.view(np.int32)
    queue = np.empty(min(labels.size, 4 * loose.size) + 9, np.int32)
    for s in range(loose.size):
        seed = signed(loose[s])
        if labels[seed] or marks[seed] or count == regions.shape[0]:
            continue
        taken = _gather_seed(seed, inverse, width, labels, marks, queue)
        if taken < _SEED_PIXELS:
            continue
        pitch = double(abs(ray_x[seed + 1] - ray_x[seed]))
        sigma = double(by_depth[bits[seed] >> DEPTH_SHIFT])
        for column in range(SUMS):
            regions[count, column] = 0
        for k in range(taken):
            _add_pixel(regions, count, ray_x[queue[k]], ray_y[queue[k]], inverse[queue[k]])
        variance = _refit_face(regions, count, sigma, pitch)
        if regions[count, RESIDUAL] > _SEED_MISFIT**2 * (taken - 3) * variance or _is_ramp(
            regions, count
        ):
            continue
        for k in range(taken):
            marks[queue[k]] = _QUEUED
        # The first sweep finds the plane. The second, with that plane, also claims pixels along
        # creases that neighbouring surfaces took while there was no better choice.
        for claiming in (False, True):
            done, fitted = 0, taken
            while done < taken and (taken >= FEWEST_PIXELS or not claiming):
                at, done = signed(queue[done]), done + 1
                for pixel in beside(at, width, labels.size):
                    other = signed(labels[pixel])
                    if marks[pixel] or inverse[pixel] == 0 or (other and not claiming):
                        continue
                    x, y, w = ray_x[pixel], ray_y[pixel], inverse[pixel]
                    off = abs(w - inverse_depth_on(regions, count, x, y))
                    if not off * off < _ON_FACE**2 * variance or taken == queue.size:
                        continue
                    if other and (
                        marks[at] > _DEEPEST_CLAIM
                        or abs(w - inverse_depth_on(regions, other, x, y)) < off
                    ):
                        continue
                    marks[pixel], queue[taken] = marks[at] + 1 if other else _QUEUED, pixel
                    taken += 1
                    _add_pixel(regions, count, x, y, w)
                if taken > _REFIT_GROWTH * fitted or done == taken:
                    fitted, variance = taken, _refit_face(regions, count, sigma, pitch)
        keep = taken >= FEWEST_PIXELS and not _is_ramp(regions, count)
        for k in range(taken):
            pixel = np.uint64(queue[k])
            marks[pixel] = _SPENT if labels[pixel] == 0 and not keep else 0
            if keep:
                regions[labels[pixel], PIXELS] -= 1
                labels[pixel] = count
        if keep:
            regions[count, SZZZ] *= pitch * abs(ray_y[seed + width] - ray_y[seed])
            for column in range(SUMS):
                regions[count, column] /= CELL * CELL  # sums count cells
            regions[count, PIXELS] = taken
            refit(regions, count)
            count += 1
    for s in range(loose.size):
        marks[loose[s]] = 0
    return count


@helper
def _gather_seed(
    seed: int, inverse: NDArray, width: int, labels: NDArray, marks: NDArray, queue: NDArray
) -> int:
    """Queue the free pixels of the 3x3 about a seed, and count them."""
    for other in beside(seed, width, labels.size):
        if signed(other) == seed:
            return 0
    free = 0
    for down in range(-1, 2):
        for across in range(-1, 2):
            pixel = queue[free] = np.uint64(seed + down * width + across)
            free += (labels[pixel] == 0) & (marks[pixel] == 0) & (inverse[pixel] > 0)
    return free


@helper
def _add_pixel(r: NDArray, i: int, ray_x: float, ray_y: float, inverse: float) -> None:
    x, y, w, z = double(ray_x), double(ray_y), double(inverse), 1 / double(inverse)
    r[i, N], r[i, SX], r[i, SY], r[i, SW] = r[i, N] + 1, r[i, SX] + x, r[i, SY] + y, r[i, SW] + w
    r[i, SXX], r[i, SXY], r[i, SYY] = r[i, SXX] + x * x, r[i, SXY] + x * y, r[i, SYY] + y * y
    r[i, SXW], r[i, SYW], r[i, SWW] = r[i, SXW] + x * w, r[i, SYW] + y * w, r[i, SWW] + w * w
    r[i, SXZ], r[i, SYZ], r[i, SZ] = r[i, SXZ] + x * z, r[i, SYZ] + y * z, r[i, SZ] + z
    r[i, SZZZ] += z * z * z


@helper
def _refit_face(regions: NDArray, i: int, sigma: float, pitch: float) -> float:
    """Fit the plane, and return the variance of the noise on it."""
    refit(regions, i)
    variance = sigma**2 * slant_of(regions, i) + (_JITTER * pitch * steepness_of(regions, i)) ** 2
    regions[i, NOISE] = regions[i, N] * variance
    return variance


@helper
def _is_ramp(regions: NDArray, i: int) -> bool:
    return not regions[i, SW] > _LEAST_FACING * steepness_of(regions, i) * regions[i, N]
