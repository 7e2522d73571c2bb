"""Objects over time: their ids, the evidence for them, and their boxes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.features import perimeter_of
from range_seg_ros.kernels.arrays import Ids, Ints, Record, Records, Transform
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.records import copied, zeroed
from range_seg_ros.kernels.vectors import (
    minus,
    moved,
    plus,
    scaled,
    store,
    turned,
    unit,
    vector,
)
from range_seg_ros.objects.records import BOX, copy_box
from range_seg_ros.tracking.object_matching import (
    OBJECT_TRACK,
    UNMOVED,
    match_by_overlap,
    match_by_place,
    note_appearance,
    sure_way,
)
from range_seg_ros.tracking.overlap import Overlap, by_size
from range_seg_ros.tracking.settling import settle_box
from range_seg_ros.tracking.tracks import (
    Clock,
    IdSource,
    begin_track,
    continue_track,
    joined,
    move_place,
    still_lost,
)

_RECENT = 0.3  # the least weight of this frame's evidence: an old opinion fades in five frames
_FADING = 0.22  # seconds, likewise, for frames that lie farther apart
_SUREST = 4.0  # log odds; no frame counts for more
_HOLD = 1.2  # log odds in favour of what is reported already
_LATECOMER = 1.5  # log odds against matter that was there before, and was no thing
_VELOCITY_GAIN = 0.7
_CUT = 1.5  # scan lines that must end at the image's edge


class Matched(NamedTuple):
    """This frame's things against the objects so far."""

    things: Records  # with their evidence added up
    hints: Records  # the BOX that each had, moved along with the camera
    old: Records  # tracks
    new: Records
    partners: Ints  # for each new track, its old one or 0


class ObjectIds:
    """The tracks of a stream: one for each candidate of the key frame, then the lost ones."""

    def __init__(self) -> None:
        self._tracks, self._ids = zeroed(1, OBJECT_TRACK), IdSource()

    def match(
        self, things: Records, groups: Records, overlap: Overlap, motion: Transform, clock: Clock
    ) -> Matched:
        old, new = copied(self._tracks), zeroed(len(things), OBJECT_TRACK)
        partners, taken = np.zeros(len(new), np.int32), np.zeros(len(old), np.uint8)
        _begin(things, groups, old, motion, clock.now, new)
        match_by_overlap(old, new, overlap, by_size(overlap), partners, taken)
        match_by_place(old, new, clock, np.empty(len(old)), partners, taken)
        matched = Matched(copied(things), zeroed(len(new), BOX), old, new, partners)
        _add_evidence(matched, clock.last)
        return matched

    def settle(self, matched: Matched, things: Records, surface_ids: Ids, clock: Clock) -> Records:
        """The tracks of the things, with boxes that follow the measured ones."""
        old, tracks = matched.old, copied(matched.new)
        _settle(old, matched.partners, things, surface_ids, tracks)
        self._tracks = joined(tracks, old, still_lost(old["base"], matched.partners, clock))
        return tracks

    def name(self, reported: NDArray[np.bool_], clock: Clock) -> tuple[Ids, Records]:
        """An id for each of this frame's tracks that is reported, else 0, and those tracks."""
        tracks = self._tracks["base"]
        self._ids.give(tracks, reported.view(np.uint8), clock.now)
        count = len(reported)
        return (tracks["label"][:count] * reported).astype(np.uint16), self._tracks[:count]


def moved_tracks(tracks: Records, motion: Transform, now: float) -> Records:
    """Tracks as the camera sees them a little later."""
    tracks = copied(tracks)
    _carry(tracks, motion, now)
    return tracks


@kernel
def _begin(
    things: Records, groups: Records, old: Records, motion: Transform, now: float, new: Records
) -> None:
    for i in range(1, len(things)):
        node, track = groups[things[i].group], new[i]
        begin_track(track.base, node, unit(vector(node.mean_normal)), now)
        track.covered = (node.border.hidden + node.sums.cut + node.sums.void) / perimeter_of(node)
        track.worth, track.whole = min(things[i].worth, _SUREST), things[i].whole
        track.spread, track.round = node.size, node.sums.curved / node.sums.count
        track.shown, track.cut = now, node.sums.cut > _CUT
    for track in old:
        _move_track(track, motion)


@helper
def _move_track(track: Record, motion: Transform) -> None:
    move_place(track.base.place, motion)
    store(track.box.center, moved(motion, vector(track.box.center)))
    for direction in (track.box.long, track.box.short, track.box.up, track.velocity):
        store(direction, turned(motion, vector(direction)))


@kernel
def _carry(tracks: Records, motion: Transform, now: float) -> None:
    for i in range(1, len(tracks)):
        _move_track(tracks[i], motion)
        tracks[i].shown = now


@kernel
def _add_evidence(matched: Matched, last: float) -> None:
    for i in range(1, len(matched.new)):
        track, before, thing = matched.new[i], matched.old[matched.partners[i]], matched.things[i]
        if matched.partners[i]:
            continue_track(track.base, before.base)
            copy_box(before.box, matched.hints[i])
            elapsed = track.base.seen - before.base.seen
            recent = max(1 / track.base.frames, _RECENT, min(elapsed / _FADING, 0.7))
            track.worth += (1 - recent) * (before.worth - track.worth)
            track.whole += (1 - recent) * (before.whole - track.whole)
            was, centroid = vector(before.base.place.centroid), vector(track.base.place.centroid)
            way = sure_way(before, was, centroid, track.base.samples)
            change = minus(scaled(1 / max(elapsed, 1e-3), way), vector(before.velocity))
            store(track.velocity, plus(vector(before.velocity), _VELOCITY_GAIN, change))
        elif track.unmoved > UNMOVED:
            track.worth, track.base.frames = track.worth - _LATECOMER, 2
        note_appearance(track, before, before.shown < last)
        thing.worth, thing.whole = track.worth + _HOLD * (track.base.label > 0), track.whole


@kernel
def _settle(
    old: Records, partners: Ints, things: Records, surface_ids: Ids, tracks: Records
) -> None:
    for i in range(1, len(tracks)):
        settle_box(tracks[i], old[partners[i]], things[i].box)
        tracks[i].support = surface_ids[things[i].support]
