"""A key frame's objects in the frames that follow it, and whether they may be carried over."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.dark import moved_unmeasured
from range_seg_ros.kernels.arrays import Ids, Ints, Record, Records, Transform
from range_seg_ros.kernels.compiled import helper, kernel, routine
from range_seg_ros.kernels.records import sums_dtype, zeroed
from range_seg_ros.kernels.vectors import length, moved, plus, scaled, store, vector
from range_seg_ros.tracking.moments import Moment
from range_seg_ros.tracking.object_ids import moved_tracks
from range_seg_ros.tracking.object_matching import is_in_full_view, is_moving, sure_way
from range_seg_ros.tracking.objects import FoundObjects, found_parts
from range_seg_ros.tracking.surfaces import FoundSurfaces

_FEWEST = 24  # samples of an object that is missed when it goes
_WAVER = 0.025  # share of the depth by which a centroid wavers, times the root of its samples
_SLOWEST = 1 / 16  # seconds in which a moving object goes farther than that
_LEFT = 0.5  # share of an object that must still be there
_SHIFT = 0.004  # share of its depth by which it may have moved since its box was measured
_PRESENT = sums_dtype("samples", point=3)  # over the pieces of an object


class Watched(NamedTuple):
    """A key frame's objects, as far as depth can tell whether they are still there."""

    thing_of: Ints  # for each piece
    tracks: Records
    ids: Ids


def has_moving_object(found: FoundObjects) -> bool:
    return _any_moving(found.things.tracks, found.ids)


def watched_objects(found: FoundObjects) -> Watched:
    thing_of, ids = found.things.thing_of[found.parts.part_of], found.ids.copy()
    ids[thing_of[found.parts.unmeasured["piece"]]] = 0
    return Watched(thing_of, found.things.tracks, ids)


def carried_objects(found: FoundObjects, surfaces: FoundSurfaces, moment: Moment) -> FoundObjects:
    (part_of, _, surface_ids, unmeasured), things = found.parts, found.things
    motion = moment.recall.motion
    unmeasured = moved_unmeasured(unmeasured, motion, moment.view.given)
    parts = found_parts(part_of, surface_ids, surfaces, unmeasured)
    tracks, pose = moved_tracks(things.tracks, motion, moment.clock.now), moment.view.given.pose
    up = motion[:3, :3] @ things.up if pose is None else pose[2, :3]
    return FoundObjects(
        parts._replace(surface_ids=surface_ids * (parts.pixels > 0)),
        things._replace(tracks=tracks, up=up),
        found.ids * (np.bincount(things.thing_of, parts.pixels, len(tracks)) > 0),
    )


@helper
def _waver(track: Record) -> float:
    return _WAVER * track.base.place.centroid[2] / np.sqrt(track.base.samples)


@kernel
def _any_moving(tracks: Records, ids: Ids) -> bool:
    moving = False
    for i in range(1, len(tracks)):
        track = tracks[i]
        is_sure = length(vector(track.velocity)) * _SLOWEST > _waver(track)
        moving |= ids[i] > 0 and is_sure and is_moving(track)
    return moving


@routine
def objects_stay(watched: Watched, pieces: Records, motion: Transform) -> bool:
    """Whether no object has gone or moved. `pieces` are the key frame's, as they now are."""
    return _stay(watched, pieces, motion, zeroed(len(watched.tracks), _PRESENT))


@kernel
def _stay(watched: Watched, pieces: Records, motion: Transform, present: Records) -> bool:
    thing_of, tracks, ids = watched
    for piece in range(1, len(pieces)):
        sums, total = pieces[piece].sums, present[thing_of[piece]]
        total.samples += sums.count
        store(total.point, plus(vector(total.point), 1.0, vector(sums.point)))
    for i in range(1, len(tracks)):
        track, total = tracks[i], present[i]
        if ids[i] and track.base.samples >= _FEWEST:
            if total.samples < _LEFT * track.base.samples and not track.cut:
                return False
            was = moved(motion, vector(track.base.place.centroid))
            now = scaled(1 / total.samples, vector(total.point))
            way = sure_way(track, was, now, total.samples)
            if is_in_full_view(track) and length(way) > _SHIFT * was[2] + _waver(track):
                return False
    return True
