"""The rules by which flat regions merge."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel
from range_seg_ros.surfaces.contacts import SEAM, STEPS
from range_seg_ros.surfaces.merging import ROUNDS, absorb, by_size, flattened, forest
from range_seg_ros.surfaces.planes import (
    GRAIN,
    KIND,
    NOISE,
    PLANE,
    RESIDUAL,
    SCATTER,
    N,
    cosine_between,
    joint_residual,
)
from range_seg_ros.surfaces.sheet import Sheet, Waves
from range_seg_ros.surfaces.tolerances import waviness

_MERGE = 2.6  # deviations by which one plane may miss the smaller region, if the two are parallel
_TURN = 10.0  # how fast that shrinks with one minus the cosine between them: to 0.65 at 30 degrees
_STEPPED = 5.0  # the same with the share of their seam that is a step: waves have none, a book has
_SEAM_PRIOR = 4.0  # cells added to each seam, since a short one says little
_FLOOR = 20.0  # variances added to the allowance, since a few cells can be that far off by chance
_MOST_SEEN = 6.0  # variances; cap on a large region's own scatter as evidence of wavy noise
_LEAST_SEAM = 1.2  # smooth cells of a seam, per root of the smaller region's cells: about one side
_STEP_WEIGHT = 3.0  # smooth cells that one step in the seam cancels, itself included
_WARP_ANGLE = 5.0  # degrees between regions of one size
_WARP_POWER = 0.35  # of their ratio, by which that grows: to 25 degrees at a hundred to one
_MOST_WARP = 25.0  # degrees
_BUMP_RATIO = 16.0  # a curved region so much smaller than a plane may be a wave in it
_THIN = 2.0  # times the variance, for a strip of pixels, which runs through more waves than a patch


def coplanar_merges(sheet: Sheet, regions: NDArray, contacts: NDArray) -> NDArray:
    """Merge regions while one plane fits both within the noise."""
    return _merge(regions, contacts, sheet.grid.size, sheet.waves)


def warped_merges(sheet: Sheet, regions: NDArray, contacts: NDArray) -> NDArray:
    """Merge regions that run into a plane without a step and at a slight angle.

    Real sensors bend a table by many times their noise, most of all in the image's corners.
    """
    return _merge_warped(regions, contacts)


@kernel
def _merge(regions: NDArray, contacts: NDArray, size: int, waves: Waves) -> NDArray:
    parent = forest(regions.shape[0])
    for share in ROUNDS:
        for pair in range(contacts.shape[0]):
            large, small = by_size(regions, parent, contacts, pair)
            n, m = regions[small, N], regions[large, N]
            if large == small or n == 0 or regions[small, KIND] != PLANE:
                continue
            turn = 1 - cosine_between(regions, large, small)
            added = joint_residual(regions, large, small)
            added -= regions[large, RESIDUAL] + regions[small, RESIDUAL]
            seen = min(regions[large, SCATTER] * (1 - n / m), _MOST_SEEN)
            variance = regions[small, NOISE] / n * max(waviness(n * size * size, waves), seen)
            variance *= _THIN if regions[small, GRAIN] == 0 else 1.0  # a thin face has no cells
            stepped = contacts[pair, STEPS] / (contacts[pair, SEAM] + _SEAM_PRIOR)
            doubt = 1 + _TURN * turn + _STEPPED * stepped
            if added < share * variance * (_MERGE**2 * n * m / (n + m) / doubt + _FLOOR):
                absorb(regions, parent, large, small)
    return flattened(parent)


@kernel
def _merge_warped(regions: NDArray, contacts: NDArray) -> NDArray:
    parent = forest(regions.shape[0])
    for _ in range(2):  # a region that has grown may take more
        for pair in range(contacts.shape[0]):
            large, small = by_size(regions, parent, contacts, pair)
            if large == small or regions[large, KIND] != PLANE:
                continue
            smooth = contacts[pair, SEAM] - _STEP_WEIGHT * contacts[pair, STEPS]
            if smooth < _LEAST_SEAM * np.sqrt(regions[small, N]):
                continue
            ratio = regions[large, N] / regions[small, N]
            angle = min(_WARP_ANGLE * ratio**_WARP_POWER, _MOST_WARP)
            flat = regions[small, KIND] == PLANE or ratio > _BUMP_RATIO
            if flat and cosine_between(regions, large, small) > np.cos(np.radians(angle)):
                absorb(regions, parent, large, small)
    return flattened(parent)
