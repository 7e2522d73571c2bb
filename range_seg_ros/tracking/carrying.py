"""Whether the last frame's objects can simply be carried over, since nothing has happened."""

import numpy as np

from range_seg_ros.kernels.arrays import Ints, Records, Transform
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.records import sums_dtype
from range_seg_ros.kernels.vectors import length, moved, plus, scaled, store, vector
from range_seg_ros.tracking.object_matching import is_in_full_view, sure_way
from range_seg_ros.tracking.overlap import Overlap

_NEWS = 24  # samples from which a part that was not there before is worth a new look
_KNOWN = 0.35  # share of a part that must have been seen in the last frame
_LEFT = 0.5  # share of an object that must still be in its place
_SHIFT = 0.004  # share of its depth by which it may have moved since its box was measured

_PRESENT = sums_dtype("samples unmoved", point=3)  # over the parts that a track is carried to


def carried_things(
    parts: Records, overlap: Overlap, tracks: Records, motion: Transform
) -> Ints | None:
    """Each part's track, or None if a part has come, or an object has gone or moved.

    `overlap` is between the parts and the tracks of the last frame's things.
    """
    thing_of, most, unmoved = np.zeros((3, len(parts)), np.int32)
    _carry(overlap, most, unmoved, thing_of)
    present = np.zeros(len(tracks), _PRESENT)
    return thing_of if _is_calm(parts, (thing_of, unmoved), tracks, motion, present) else None


@kernel
def _carry(overlap: Overlap, most: Ints, unmoved: Ints, thing_of: Ints) -> None:
    for pair in range(1, overlap.pairs.used[0] + 1):
        part, shared = overlap.pairs.first[pair], overlap.shared[pair]
        unmoved[part] += overlap.unmoved[pair]
        if shared > most[part]:
            most[part], thing_of[part] = shared, overlap.pairs.second[pair]


@kernel
def _is_calm(
    parts: Records, columns: tuple[Ints, Ints], tracks: Records, motion: Transform, present: Records
) -> bool:
    thing_of, unmoved = columns
    for part in range(1, len(parts)):
        sums, total = parts[part].sums, present[thing_of[part]]
        if sums.count >= _NEWS and unmoved[part] < _KNOWN * sums.count and sums.cut == 0:
            return False
        total.samples, total.unmoved = total.samples + sums.count, total.unmoved + unmoved[part]
        store(total.point, plus(vector(total.point), 1.0, vector(sums.point)))
    for i in range(1, len(tracks)):
        track, total = tracks[i], present[i]
        if track.base.label and track.base.samples >= _NEWS:
            if total.unmoved < _LEFT * track.base.samples:
                return False
            was = moved(motion, vector(track.base.place.centroid))
            way = sure_way(
                track, was, scaled(1 / total.samples, vector(total.point)), total.samples
            )
            if is_in_full_view(track) and length(way) > _SHIFT * was[2]:
                return False
    return True
