"""What surfaces and objects have alike over time: a place, an id, and a memory of the lost."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Ints, Places, Record, Records, Transform
from range_seg_ros.kernels.compiled import helper, kernel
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
    last: float  # of the frame before
    memory: float  # for how long what is lost may come back


class IdSource:
    """Going round all ids before any comes back keeps old ones from turning up elsewhere."""

    def __init__(self) -> None:
        self._last = 0

    def give(self, tracks: Records, wanted: Bytes, now: float) -> None:
        """Give an id to each of the first tracks that wants one and has none."""
        labels = tracks["label"]
        new = np.flatnonzero(wanted > labels[: len(wanted)])
        if len(new):
            in_use, fresh = np.zeros(LAST_ID + 1, np.uint8), np.empty(len(new), np.int32)
            in_use[labels] = 1
            self._last = _next_ids(in_use, self._last, fresh)
            labels[new], tracks["born"][new] = fresh, now


def still_lost(old: Records, partners: Ints, clock: Clock) -> Places:
    """The old tracks that found no partner, and may yet come back."""
    is_lost = (old["label"] > 0) & (old["seen"] >= clock.now - clock.memory)
    is_lost[partners] = False
    lost = np.flatnonzero(is_lost)
    if len(lost) > MOST_LOST:
        claim = old["samples"][lost] * np.minimum(old["frames"][lost], _ESTABLISHED)
        lost = lost[np.argsort(-claim, kind="stable")[:MOST_LOST]]
    return lost


def joined(new: Records, old: Records, lost: Places) -> Records:
    rows = f"V{old.itemsize}"  # whole records copy many times faster than their fields
    return np.concatenate((new.view(rows), old.view(rows)[lost])).view(old.dtype)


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


@kernel
def _next_ids(in_use: Bytes, last: int, fresh: Ints) -> int:
    for i in range(fresh.size):
        last = last % LAST_ID + 1
        while in_use[last]:
            last = last % LAST_ID + 1
        fresh[i], in_use[last] = last, 1
    return last
