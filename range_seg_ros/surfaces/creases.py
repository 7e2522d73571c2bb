"""Where two surfaces nearly meet, the line on which they cross is surer than a noisy pixel."""

import numpy as np

from range_seg_ros.kernels.arrays import Record, Records
from range_seg_ros.kernels.compiled import Scalar, helper, preparer, single
from range_seg_ros.kernels.records import zeroed
from range_seg_ros.surfaces.regions import inverse_on, size_of

# Deviations between two surfaces under which depth cannot tell them apart. Real walls and floors
# wave by more, while their crease is sure, so between planes it grows up to the widest gap.
_AMBIGUOUS, _WIDEST_GAP = 2.5, 10.0
_SURE_CELLS = 20.0  # from which it does, with the root of the smaller plane's size
_WIDEST_BAND = 20.0  # pixels from the crease; planes that are a step apart have none
_DISTINCT = 1.0  # deviations between them at the smaller one's middle that make a crease

_SLOTS = 64
_CREASE = np.dtype(
    [
        ("one", np.int32),
        ("other", np.int32),
        ("nearer", np.float32),  # 1/m; positive if `one` has the side on which it is the nearer
        ("sure", np.float32),  # deviations
        ("near", np.float32),  # 1/m
    ]
)


@preparer
def no_creases() -> Records:
    """Room for those that were met last."""
    return zeroed(_SLOTS, _CREASE)


@helper
def crease_of(creases: Records, table: Records, one: int, other: int, pitch: float) -> Record:
    crease = creases[(13 * one + other) & (_SLOTS - 1)]
    if (crease.one != one) | (crease.other != other):
        p, q, crease.one, crease.other = table[one], table[other], one, other
        # A face lies on one side of each of its creases, so the smaller region's middle tells.
        is_smaller = size_of(p) < size_of(q)
        m = p.sums.moments if is_smaller else q.sums.moments
        gap = inverse_on(p, m.x / m.n, m.y / m.n) - inverse_on(q, m.x / m.n, m.y / m.n)
        crease.nearer = gap if is_smaller else -gap
        crease.sure = 0.0 if p.curved or q.curved else _AMBIGUOUS * np.sqrt(m.n / _SURE_CELLS)
        crease.near = _WIDEST_BAND * pitch * np.sqrt((p.a - q.a) ** 2 + (p.b - q.b) ** 2)
    return crease


@helper
def side_of(crease: Record, sigma: Scalar) -> Scalar:
    """+1 if `one` has the pixels where it lies nearer, -1 if farther, 0 if they coincide."""
    least = single(_DISTINCT) * sigma
    return single(crease.nearer >= least) - single(crease.nearer <= -least)


@helper
def band_of(crease: Record, sigma: Scalar) -> Scalar:
    """The gap between the two surfaces up to which their crease decides."""
    wide = min(min(crease.sure, single(_WIDEST_GAP)) * sigma, crease.near)
    return max(wide, single(_AMBIGUOUS) * sigma)
