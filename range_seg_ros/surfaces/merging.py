"""The merging of touching regions that one plane fits."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.surfaces.contacts import SEAM, STEPS, renumbered, touching_cells
from range_seg_ros.surfaces.planes import (
    COLUMNS,
    GRAIN,
    KIND,
    NOISE,
    PIXELS,
    PLANE,
    RESIDUAL,
    SCATTER,
    SUMS,
    N,
    cosine_between,
    joint_residual,
    refit,
)
from range_seg_ros.surfaces.sheet import Sheet, Waves, root
from range_seg_ros.surfaces.tolerances import waviness

# Adds up the sums of the contacts that it merges, and returns the region that each one became.
Rule = Callable[[Sheet, NDArray, NDArray], NDArray]

_MERGE = 2.6  # deviations by which one plane may miss the smaller region, if the two are parallel
_TURN = 10.0  # how fast that shrinks with one minus the cosine between them: to 0.65 at 30 degrees
_STEPPED = 5.0  # the same with the share of their seam that is a step: waves have none, a book has
_SEAM_PRIOR = 4.0  # cells added to each seam, since a short one says little
_FLOOR = 20.0  # variances added to the allowance, since a few cells can be that far off by chance
_MOST_SEEN = 6.0  # variances; cap on a large region's own scatter as evidence of wavy noise
_ROUNDS = (0.1, 0.3, 0.6, 1.0, 1.0)  # shares of the allowance: the surest merges go first
_LEAST_SEAM = (
    1.2  # smooth cells of a seam, per root of the smaller region's cells: one of its sides
)
_STEP_WEIGHT = 3.0  # smooth cells that one step in the seam cancels, itself included
_WARP_ANGLE = 5.0  # degrees between regions of one size
_WARP_POWER = 0.35  # of their ratio, by which that grows: to 25 degrees at a hundred to one
_MOST_WARP = 25.0  # degrees
_BUMP_RATIO = 16.0  # a curved region so much smaller than a plane may be a wave in it
_THIN = 2.0  # times the variance, for a strip of pixels, which runs through more waves than a patch
_BY_NOISE = 2.0  # in place of a cosine: no fixed angle decides


def warped_merges(sheet: Sheet, regions: NDArray, contacts: NDArray) -> NDArray:
    """Merge regions that run into a plane without a step and at a slight angle.

    Real sensors bend a table by many times their noise, most of all in the image's corners.
    """
    return _merge_warped(regions, contacts)


def merge_regions(sheet: Sheet, regions: NDArray, *rules: Rule) -> NDArray:
    """Merge touching regions by each rule in turn, and return the rows of those that are left."""
    contacts = touching_cells(sheet, len(regions))
    for rule in rules:
        parent = rule(sheet, regions, contacts)
        regions = apply_merges(sheet, regions, parent)
        contacts = renumbered(contacts, parent)
    return regions


def coplanar_merges(sheet: Sheet, regions: NDArray, contacts: NDArray) -> NDArray:
    """Merge regions while one plane fits both within the noise."""
    return _merge(regions, contacts, sheet.grid.size, sheet.waves, _BY_NOISE, 0)


def merge_as_published(sheet: Sheet, regions: NDArray, angle: float, least_pixels: int) -> NDArray:
    """Large regions absorb neighbours within the angle, before and after small ones join them."""
    for step in ("by angle", "small", "by angle"):
        contacts = touching_cells(sheet, len(regions), across_holes=False)
        if step == "small":
            parent = _absorb_small(regions, contacts, least_pixels)
        else:
            cosine = np.cos(np.radians(angle))
            parent = _merge(regions, contacts, sheet.grid.size, sheet.waves, cosine, least_pixels)
        regions = apply_merges(sheet, regions, parent)
    return regions


def apply_merges(sheet: Sheet, regions: NDArray, parent: NDArray) -> NDArray:
    """Number the regions that are left from 1, in the sheet and in the rows that it returns."""
    count = _close_ranks(regions, parent)
    sheet.renumber(parent)
    return regions[:count]


@helper
def forest(count: int) -> NDArray:
    """A union-find forest in which nothing has merged yet."""
    parent = np.empty(count, np.int32)
    for region in range(count):
        parent[region] = region
    return parent


@helper
def by_size(regions: NDArray, parent: NDArray, contacts: NDArray, pair: int) -> tuple[int, int]:
    """The regions that a contact joins by now, the larger first."""
    a, b = root(parent, signed(contacts[pair, 0])), root(parent, signed(contacts[pair, 1]))
    return (a, b) if regions[a, N] >= regions[b, N] else (b, a)


@helper
def absorb(regions: NDArray, parent: NDArray, large: int, small: int) -> None:
    """Merge one region into another."""
    for column in range(SUMS):
        regions[large, column] += regions[small, column]
        regions[small, column] = 0
    parent[small] = large
    refit(regions, large)


@kernel
def _merge(
    regions: NDArray, contacts: NDArray, size: int, waves: Waves, cosine: float, least_pixels: int
) -> NDArray:
    parent = forest(regions.shape[0])
    for share in _ROUNDS:
        for pair in range(contacts.shape[0]):
            large, small = by_size(regions, parent, contacts, pair)
            n, m = regions[small, N], regions[large, N]
            if large == small or n == 0 or regions[small, KIND] != PLANE:
                continue
            turn = 1 - cosine_between(regions, large, small)
            if cosine == _BY_NOISE:
                added = joint_residual(regions, large, small)
                added -= regions[large, RESIDUAL] + regions[small, RESIDUAL]
                seen = min(regions[large, SCATTER] * (1 - n / m), _MOST_SEEN)
                variance = regions[small, NOISE] / n * max(waviness(n * size * size, waves), seen)
                variance *= _THIN if regions[small, GRAIN] == 0 else 1.0
                stepped = contacts[pair, STEPS] / (contacts[pair, SEAM] + _SEAM_PRIOR)
                allowed = (
                    _MERGE**2 * n * m / (n + m) / (1 + _TURN * turn + _STEPPED * stepped) + _FLOOR
                )
                merges = added < share * variance * allowed
            else:
                merges = turn < share * (1 - cosine) and regions[large, PIXELS] >= least_pixels
            if merges:
                absorb(regions, parent, large, small)
    for region in range(parent.size):
        parent[region] = root(parent, region)
    return parent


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
    for region in range(parent.size):
        parent[region] = root(parent, region)
    return parent


@kernel
def _absorb_small(regions: NDArray, contacts: NDArray, least_pixels: int) -> NDArray:
    """Small regions join their largest neighbour, unless that one is small too."""
    parent, largest = forest(regions.shape[0]), forest(regions.shape[0])
    for pair in range(contacts.shape[0]):
        large, small = by_size(regions, parent, contacts, pair)
        if regions[large, N] > regions[largest[small], N]:
            largest[small] = large
    for small in range(1, parent.size):
        if regions[small, PIXELS] < least_pixels <= regions[largest[small], PIXELS]:
            absorb(regions, parent, signed(largest[small]), small)
    return parent


@kernel
def _close_ranks(regions: NDArray, parent: NDArray) -> int:
    """Move the rows in use to the front, and turn `parent` into everyone's new number."""
    numbers = np.zeros(parent.size, np.int32)
    count = 1
    for region in range(1, parent.size):
        if regions[region, N] > 0:
            for column in range(COLUMNS):
                regions[count, column] = regions[region, column]
            numbers[region], count = count, count + 1
    for region in range(parent.size):
        parent[region] = numbers[parent[region]]
    return count
