"""The merging of regions as the paper has it: by a fixed angle and a fixed area."""

from functools import partial

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel, signed
from range_seg_ros.surfaces.contacts import touching_cells
from range_seg_ros.surfaces.merging import ROUNDS, absorb, apply_merges, by_size, flattened, forest
from range_seg_ros.surfaces.planes import (
    PIXELS,
    N,
    cosine_between,
)
from range_seg_ros.surfaces.sheet import Sheet


def merge_as_published(sheet: Sheet, regions: NDArray, angle: float, least_pixels: int) -> NDArray:
    """Large regions absorb neighbours within the angle, before and after small ones join them."""
    by_angle = partial(_absorb_parallel, most_turn=1 - np.cos(np.radians(angle)))
    for rule in (by_angle, _absorb_small, by_angle):
        contacts = touching_cells(sheet, len(regions), across_holes=False)
        regions = apply_merges(sheet, regions, rule(regions, contacts, least_pixels))
    return regions


@kernel
def _absorb_parallel(
    regions: NDArray, contacts: NDArray, least_pixels: int, most_turn: float
) -> NDArray:
    parent = forest(regions.shape[0])
    for share in ROUNDS:
        for pair in range(contacts.shape[0]):
            large, small = by_size(regions, parent, contacts, pair)
            turn = 1 - cosine_between(regions, large, small)
            if (
                large != small
                and regions[large, PIXELS] >= least_pixels
                and turn < share * most_turn
            ):
                absorb(regions, parent, large, small)
    return flattened(parent)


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
