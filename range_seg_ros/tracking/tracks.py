"""What surfaces and objects have alike over time: a place, an id, and a memory of the lost."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Ints, Places, Record, Records, Transform
from range_seg_ros.kernels.compiled import flexible_kernel, helper
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.painting import LAST_ID
from range_seg_ros.kernels.vectors import Vector, length, moved, store, turned, vector

PLACE = np.dtype([("centroid", np.float64, 3), ("normal", np.float64, 3)])
TRACK = np.dtype(
    [
        ("label", np.int64),  # its id, or 0 while it has none
        ("born", np.float64),  # the stamp at which it got that
        ("seen", np.float64),  # the stamp of its last frame
        ("frames", np.float64),  # in which it was seen
        ("samples", np.float64),  # in its last frame
        ("size", np.float64),  # metres, in its fullest recent view
        ("curved", np.float64),  # how far its normals spread, from 0 to 1
        ("place", PLACE),  # moved along with the camera
        ("last_place", PLACE),  # as last seen, in case something that filled the view misled that
    ]
)

LEAST_SHARED = 0.15  # of the smaller one's samples, for two to be the same
MOST_LOST = 160
MOST_SOUGHT = 48  # new ones looked for among the lost, which bounds a frame's time
_SHRINKING = 0.99  # per frame, so that what is being covered is remembered at full size
_ESTABLISHED = 10.0  # frames; more give a lost track no better claim to be remembered


class Clock(NamedTuple):
    now: float  # seconds
    last: float  # of the last key frame
    memory: float  # for how long what is lost may come back


class IdSource:
    """Going round all ids before any comes back keeps old ones from turning up elsewhere."""

    def __init__(self) -> None:
        self._last = 0

    def give(self, tracks: Records, wanted: Bytes, now: float) -> None:
        """Give an id to each of the first tracks that wants one and has none."""
        self._last = _give_ids(tracks, wanted, now, self._last, np.empty(LAST_ID + 1, np.uint8))


def still_lost(old: Records, partners: Ints, clock: Clock) -> Places:
    """The old tracks that found no partner, and may yet come back."""
    lost = np.empty(len(old), np.intp)
    lost = lost[: list_free(old, partners, clock, np.zeros(len(old), np.uint8), lost)]
    if len(lost) > MOST_LOST:
        claim = old["samples"][lost] * np.minimum(old["frames"][lost], _ESTABLISHED)
        lost = lost[largest_first(claim)[:MOST_LOST]]
    return lost


def joined(new: Records, old: Records, lost: Places) -> Records:
    memory = bytearray(new.tobytes() + old.take(lost).tobytes())
    return np.ndarray(len(new) + len(lost), old.dtype, memory)


@helper
def begin_track(track: Record, node: Record, normal: Vector, now: float) -> None:
    track.seen, track.frames, track.samples, track.size = now, 1, node.sums.count, node.size
    track.curved = min(4 * (1 - length(vector(node.mean_normal))), 1.0)
    for place in (track.place, track.last_place):
        store(place.centroid, vector(node.centroid))
        store(place.normal, normal)


@helper
def continue_track(track: Record, before: Record) -> None:
    track.label, track.born, track.frames = before.label, before.born, before.frames + 1
    track.size = max(track.size, _SHRINKING * before.size)


@helper
def move_place(place: Record, motion: Transform) -> None:
    store(place.centroid, moved(motion, vector(place.centroid)))
    store(place.normal, turned(motion, vector(place.normal)))


@flexible_kernel
def list_free(old: Records, partners: Ints, clock: Clock, taken: Bytes, free: Places) -> int:
    """List the old tracks that are nobody's partner, and not yet forgotten."""
    for was in partners:
        taken[was] = 1
    count = 0
    for was in range(len(old)):
        free[count] = was
        count += old[was].label > 0 and not taken[was] and old[was].seen >= clock.now - clock.memory
    return count


@flexible_kernel
def _give_ids(tracks: Records, wanted: Bytes, now: float, last: int, in_use: Bytes) -> int:
    is_listed = False
    for i in range(wanted.size):
        if wanted[i] and not tracks[i].label:
            if not is_listed:
                in_use[:], is_listed = 0, True
                for track in tracks:
                    in_use[track.label] = 1
            last = last % LAST_ID + 1
            while in_use[last]:
                last = last % LAST_ID + 1
            tracks[i].label, tracks[i].born, in_use[last] = last, now, 1
    return last
