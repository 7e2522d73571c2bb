"""Whether the last frame's objects can simply be carried over, since nothing has happened."""

import numpy as np

from range_seg_ros.kernels.arrays import Ints, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.tracking.object_matching import is_moving
from range_seg_ros.tracking.overlap import Overlap

_NEWS = 24  # samples from which a part that was not there before is worth a new look
_KNOWN = 0.35  # share of a part that must have been seen in the last frame
_LEFT = 0.5  # share of an object that must still be in its place


def carried_things(parts: Records, overlap: Overlap, tracks: Records) -> Ints | None:
    """Each part's track, or None if a part has come, or an object has gone or is moving.

    `overlap` is between the parts and the tracks of the last frame's things.
    """
    thing_of, most, seen = np.zeros((3, len(parts)), np.int32)
    is_calm = _carry(
        parts, overlap, tracks, (most, seen, np.zeros(len(tracks), np.int32)), thing_of
    )
    return thing_of if is_calm else None


@kernel
def _carry(
    parts: Records,
    overlap: Overlap,
    tracks: Records,
    memory: tuple[Ints, Ints, Ints],
    thing_of: Ints,
) -> bool:
    most, seen, left = memory
    for pair in range(1, overlap.pairs.used[0] + 1):
        part, track, shared = (
            overlap.pairs.first[pair],
            overlap.pairs.second[pair],
            overlap.shared[pair],
        )
        seen[part] += overlap.unmoved[pair]
        if shared > most[part]:
            most[part], thing_of[part] = shared, track
    for part in range(1, len(parts)):
        sums = parts[part].sums
        left[thing_of[part]] += seen[part]
        if sums.count >= _NEWS and seen[part] < _KNOWN * sums.count and sums.cut == 0:
            return False
    for i in range(1, len(tracks)):
        track = tracks[i]
        if track.base.label and track.base.samples >= _NEWS:
            if left[i] < _LEFT * track.base.samples or is_moving(track):
                return False
    return True
