"""Pixels that no cell's surface explains: tips of faces, faces thinner than a cell, and jumps."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel
from range_seg_ros.noise import DEPTH_SHIFT
from range_seg_ros.surfaces.models import REACH, inverse_depth_on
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
    A,
    B,
    C,
    N,
    refit,
    slant_of,
)

_SEED_PIXELS = 7  # of 3x3 that must be loose; a line of flying pixels has fewer
_ON_FACE = 4.2  # deviations from a thin face within which a pixel may join it
_JITTER = 0.1  # pixels; sideways error, which is most of the noise on a steep face
_LEAST_FACING = 0.08  # cosine; a steeper "face" is a ramp of flying pixels
_FEWEST_PIXELS = 25  # of a piece of a thin face
_SEED_MISFIT = 1.5  # deviations
_JUMP_REACH = 30.0  # deviations; a jump pixel farther than this from every neighbour is flying
_REFIT_GROWTH = 1.3
_DEEPEST_CLAIM = 3  # pixels into a neighbouring surface


@kernel
def extend_surfaces(
    loose: NDArray,
    models: NDArray,
    regions: NDArray,
    inverse: NDArray,
    ray_x: NDArray,
    ray_y: NDArray,
    by_depth: NDArray,
    width: int,
    labels: NDArray,
) -> None:
    """Let surfaces run on, pixel by pixel, into tips too narrow for cells. Images are flat."""
    bits = inverse.view(np.int32)
    for turn in range(2 * loose.size):  # forwards, then backwards
        pixel = np.int64(loose[min(turn, 2 * loose.size - 1 - turn)])
        if labels[pixel]:
            continue
        column, tried = np.uint32(pixel) % np.uint32(width), 0
        for other in (
            pixel - (column > 0),
            pixel + (column < width - 1),
            pixel - width,
            pixel + width,
        ):
            region = np.int64(labels[other]) if 0 <= other < labels.size else 0
            if region == 0 or region == tried:
                continue
            tried = region
            off = inverse[pixel] - inverse_depth_on(
                models, region, np.float64(ray_x[pixel]), np.float64(ray_y[pixel])
            )
            if abs(off) < models[region, REACH] * by_depth[bits[pixel] >> DEPTH_SHIFT]:
                labels[pixel] = region
                regions[region, PIXELS] += 1
                break


@helper
def _add_pixel(regions: NDArray, i: int, x: float, y: float, w: float) -> None:
    r, z = regions, 1 / w
    r[i, N], r[i, SX], r[i, SY], r[i, SW] = r[i, N] + 1, r[i, SX] + x, r[i, SY] + y, r[i, SW] + w
    r[i, SXX], r[i, SXY], r[i, SYY] = r[i, SXX] + x * x, r[i, SXY] + x * y, r[i, SYY] + y * y
    r[i, SXW], r[i, SYW], r[i, SWW] = r[i, SXW] + x * w, r[i, SYW] + y * w, r[i, SWW] + w * w
    r[i, SXZ], r[i, SYZ], r[i, SZ] = r[i, SXZ] + x * z, r[i, SYZ] + y * z, r[i, SZ] + z
    r[i, SZZZ] += z * z * z


@helper
def _clear(regions: NDArray, i: int) -> None:
    for column in range(SUMS):
        regions[i, column] = 0


@helper
def _variance(regions: NDArray, i: int, sigma: float, pitch: float) -> float:
    return sigma * sigma * slant_of(regions, i) + (_JITTER * pitch) ** 2 * (
        regions[i, A] ** 2 + regions[i, B] ** 2
    )


@kernel
def find_thin_faces(
    loose: NDArray,
    models: NDArray,
    regions: NDArray,
    count: int,
    inverse: NDArray,
    ray_x: NDArray,
    ray_y: NDArray,
    by_depth: NDArray,
    width: int,
    size: int,
    labels: NDArray,
    marks: NDArray,
    contacts: NDArray,
) -> tuple[int, int]:
    """Grow planes from loose pixels into the spare rows of `regions`.

    Returns the new count of regions, and that of the `contacts` which the new ones have.
    `marks` is scratch memory, all zero before and after.
    """
    bits = inverse.view(np.int32)
    queue = np.empty(min(labels.size, 4 * loose.size + 64), np.int32)
    queued, spent = 1, 255  # a queued pixel counts on from 1 by its steps into other surfaces
    touching = 0
    for s in range(loose.size):
        seed = np.int64(loose[s])
        if labels[seed] or marks[seed] or count == regions.shape[0]:
            continue
        if not (
            width <= seed < labels.size - width
            and 0 < np.uint32(seed) % np.uint32(width) < width - 1
        ):
            continue
        free = 0
        for down in range(-1, 2):
            for pixel in range(seed + down * width - 1, seed + down * width + 2):
                queue[free] = pixel
                free += (labels[pixel] == 0) & (marks[pixel] == 0) & (inverse[pixel] > 0)
        if free < _SEED_PIXELS:
            continue
        _clear(regions, count)
        for k in range(free):
            pixel = queue[k]
            _add_pixel(
                regions,
                count,
                np.float64(ray_x[pixel]),
                np.float64(ray_y[pixel]),
                np.float64(inverse[pixel]),
            )
        refit(regions, count)
        pitch = np.float64(abs(ray_x[seed + 1] - ray_x[seed]))
        sigma = np.float64(by_depth[bits[seed] >> DEPTH_SHIFT])
        if regions[count, RESIDUAL] > _SEED_MISFIT**2 * (free - 3) * _variance(
            regions, count, sigma, pitch
        ):
            continue
        if not _faces_camera(regions, count):
            continue
        for k in range(free):
            marks[queue[k]] = queued
        taken, before = free, touching
        # The first sweep finds the plane. The second, with that plane, also claims pixels along
        # creases that neighbouring surfaces took while there was no better choice.
        for sweep in range(2):
            done, fitted = 0, taken
            limit = _ON_FACE * np.sqrt(_variance(regions, count, sigma, pitch))
            while done < taken and (sweep == 0 or taken >= _FEWEST_PIXELS):
                at = np.int64(queue[done])
                done += 1
                column = np.uint32(at) % np.uint32(width)
                for pixel in (at - (column > 0), at + (column < width - 1), at - width, at + width):
                    if not 0 <= pixel < labels.size or marks[pixel] or inverse[pixel] == 0:
                        continue
                    x, y, w = (
                        np.float64(ray_x[pixel]),
                        np.float64(ray_y[pixel]),
                        np.float64(inverse[pixel]),
                    )
                    off = abs(w - regions[count, A] * x - regions[count, B] * y - regions[count, C])
                    other = np.int64(labels[pixel])
                    if off > limit or taken == queue.size or (other and sweep == 0):
                        continue
                    if other:
                        known = False
                        for k in range(before, touching):
                            known |= contacts[k, 0] == other
                        if not known and touching < contacts.shape[0]:
                            contacts[touching, 0], contacts[touching, 1] = other, count
                            touching += 1
                        if (
                            marks[at] > _DEEPEST_CLAIM
                            or abs(w - inverse_depth_on(models, other, x, y)) < off
                        ):
                            continue
                    marks[pixel], queue[taken] = marks[at] + 1 if other else queued, pixel
                    taken += 1
                    _add_pixel(regions, count, x, y, w)
                if taken > _REFIT_GROWTH * fitted or done == taken:
                    refit(regions, count)
                    fitted, limit = (
                        taken,
                        _ON_FACE * np.sqrt(_variance(regions, count, sigma, pitch)),
                    )
        keep = taken >= _FEWEST_PIXELS and _faces_camera(regions, count)
        for k in range(taken):
            pixel = queue[k]
            marks[pixel] = spent if labels[pixel] == 0 and not keep else 0
            if keep:
                regions[labels[pixel], PIXELS] -= 1
                labels[pixel] = count
        if not keep:
            touching = before
            continue
        regions[count, NOISE] = taken * _variance(regions, count, sigma, pitch)
        regions[count, SZZZ] *= pitch * abs(ray_y[seed + width] - ray_y[seed])
        for column in range(SUMS):
            regions[count, column] /= size * size  # sums count cells
        regions[count, PIXELS] = taken
        refit(regions, count)
        for k in range(3):
            models[count, 6 + k] = -regions[count, A + k]
        count += 1
    for s in range(loose.size):
        marks[loose[s]] = 0
    if count < regions.shape[0]:
        _clear(regions, count)
    return count, touching


@helper
def _faces_camera(regions: NDArray, i: int) -> bool:
    steepness = np.sqrt(regions[i, A] ** 2 + regions[i, B] ** 2 + regions[i, C] ** 2)
    return regions[i, SW] > _LEAST_FACING * steepness * regions[i, N]


@kernel
def label_jumps(
    loose: NDArray,
    regions: NDArray,
    inverse: NDArray,
    by_depth: NDArray,
    width: int,
    any_depth: bool,
    labels: NDArray,
) -> None:
    """Pixels still loose take the commonest label among their neighbours of about their depth."""
    bits = inverse.view(np.int32)
    chosen, votes = np.zeros(loose.size, np.uint16), np.empty(9, np.uint16)
    for s in range(loose.size):
        pixel = np.int64(loose[s])
        if labels[pixel]:
            continue
        reach = np.inf if any_depth else _JUMP_REACH * by_depth[bits[pixel] >> DEPTH_SHIFT]
        column, cast, most = np.uint32(pixel) % np.uint32(width), 0, 0
        for middle in range(
            pixel - width * (pixel >= width), min(pixel + width + 1, labels.size), width
        ):
            for other in range(middle - (column > 0), middle + 1 + (column < width - 1)):
                if labels[other] and abs(inverse[other] - inverse[pixel]) < reach:
                    votes[cast], cast, same = labels[other], cast + 1, 0
                    for k in range(cast):
                        same += votes[k] == labels[other]
                    if same > most:
                        chosen[s], most = labels[other], same
    for s in range(loose.size):
        if chosen[s]:
            labels[loose[s]] = chosen[s]
            regions[chosen[s], PIXELS] += 1
