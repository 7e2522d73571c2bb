"""How regions merge. The rules that say which ones do are in coplanar.py and curved.py."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel, signed
from range_seg_ros.surfaces.contacts import renumbered, touching_cells
from range_seg_ros.surfaces.planes import (
    COLUMNS,
    SUMS,
    N,
    refit,
)
from range_seg_ros.surfaces.sheet import Sheet, root

# Adds up the sums of the contacts that it merges, and returns the region that each one became.
Rule = Callable[[Sheet, NDArray, NDArray], NDArray]
ROUNDS = (0.1, 0.3, 0.6, 1.0, 1.0)  # shares of a rule's allowance: the surest merges go first


def merge_regions(sheet: Sheet, regions: NDArray, *rules: Rule) -> NDArray:
    """Merge touching regions by each rule in turn, and return the rows of those that are left."""
    contacts, parent = touching_cells(sheet, len(regions)), None
    for rule in rules:
        if parent is not None:
            contacts = renumbered(contacts, parent)
        parent = rule(sheet, regions, contacts)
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


@helper
def flattened(parent: NDArray) -> NDArray:
    """The forest with every region pointing straight at the one that it became."""
    for region in range(parent.size):
        parent[region] = root(parent, region)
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
