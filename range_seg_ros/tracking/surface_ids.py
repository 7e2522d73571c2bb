"""Steady ids: each surface takes the id of the surface that it was in earlier frames."""

import math

import numpy as np

from range_seg_ros.graph.nodes import plane_normal
from range_seg_ros.kernels.arrays import Bytes, Ids, Ints, Places, Record, Records, Transform
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.records import copied, zeroed
from range_seg_ros.kernels.vectors import dot, minus, vector
from range_seg_ros.tracking.overlap import Overlap, by_size
from range_seg_ros.tracking.tracks import (
    LEAST_SHARED,
    MOST_SOUGHT,
    TRACK,
    Clock,
    IdSource,
    begin_track,
    continue_track,
    joined,
    list_free,
    move_place,
    still_lost,
)

_FLAT = 0.15  # a track that is less curved is a plane
_FLAT_TURN = math.cos(math.radians(25))  # half the angle between faces of a seven-sided prism
_CURVED_TURN = math.cos(math.radians(50))  # a curved surface's mean normal follows what is in view
_UNMOVED = 0.4  # share of the smaller one's samples that makes two the same, however they face
_LIFT = 0.025  # share of the depth that a plane may move along its normal, apart from the camera
_REACH = 2.4  # times a surface's size, by which its centroid may move as parts come into view
_MOST_CANDIDATES = 256


class SurfaceIds:
    """The tracks of a stream: one for each node of the key frame, then the lost ones."""

    def __init__(self) -> None:
        self._tracks, self._ids = zeroed(1, TRACK), IdSource()

    def follow(
        self, nodes: Records, wanted: Bytes, overlap: Overlap, motion: Transform, clock: Clock
    ) -> Ids:
        """The id of each node that is `wanted`, else 0."""
        old, new = copied(self._tracks), zeroed(len(nodes), TRACK)
        partners, taken = np.zeros(len(nodes), np.int32), np.zeros(len(old), np.uint8)
        _begin(nodes, old, motion, clock.now, new)
        _match_by_overlap(old, new, (overlap, by_size(overlap), wanted), partners, taken)
        unmatched, free = (wanted > partners).nonzero()[0], np.empty(len(old), np.intp)
        if len(unmatched):
            sought = unmatched[largest_first(new["samples"][unmatched])[:MOST_SOUGHT]]
            free = free[: list_free(old, partners, clock, taken, free)]
            _match_by_place(old, new, (sought, free[-_MOST_CANDIDATES:]), partners, taken)
        self._tracks = joined(new, old, still_lost(old, partners, clock))
        self._ids.give(self._tracks, wanted, clock.now)
        return self._tracks["label"][: len(nodes)].astype(np.uint16)


@kernel
def _begin(nodes: Records, old: Records, motion: Transform, now: float, new: Records) -> None:
    for i in range(1, len(nodes)):
        begin_track(new[i], nodes[i], plane_normal(nodes[i]), now)
    for track in old:
        move_place(track.place, motion)


@helper
def _faces_alike(before: Record, place: Record, after: Record) -> bool:
    least = _FLAT_TURN if max(before.curved, after.curved) < _FLAT else _CURVED_TURN
    return dot(vector(place.normal), vector(after.place.normal)) > least


@kernel
def _match_by_overlap(
    old: Records, new: Records, votes: tuple[Overlap, Ints, Bytes], partners: Ints, taken: Bytes
) -> None:
    """When a surface splits, the larger part keeps the id."""
    overlap, order, wanted = votes
    for pair in order:
        i, was = overlap.pairs.first[pair], overlap.pairs.second[pair]
        if wanted[i] and old[was].label and not partners[i] and not taken[was]:
            smaller = min(new[i].samples, old[was].samples)
            alike = _faces_alike(old[was], old[was].place, new[i])
            if overlap.unmoved[pair] > _UNMOVED * smaller or (
                alike and overlap.shared[pair] > LEAST_SHARED * smaller
            ):
                partners[i], taken[was] = was, 1
                continue_track(new[i], old[was])


@helper
def _likeness(before: Record, place: Record, after: Record) -> float:
    apart = minus(vector(place.centroid), vector(after.place.centroid))
    size = max(before.size, after.size)
    likeness = (1 - dot(apart, apart) / (_REACH * size) ** 2) * min(before.size, after.size) / size
    if likeness <= 0 or not _faces_alike(before, place, after):
        return 0.0
    surer = place if before.size > after.size else after.place
    leeway = _LIFT * after.place.centroid[2] + size * (max(before.curved, after.curved) > _FLAT)
    return likeness if abs(dot(apart, vector(surer.normal))) < leeway else 0.0


@kernel
def _match_by_place(
    old: Records, new: Records, lists: tuple[Places, Places], partners: Ints, taken: Bytes
) -> None:
    sought, free = lists
    for i in sought:
        best = 0.0
        for was in free:
            for place in (old[was].place, old[was].last_place):
                likeness = _likeness(old[was], place, new[i])
                if likeness > best and not taken[was]:
                    best, partners[i] = likeness, was
        if partners[i]:
            taken[partners[i]] = 1
            continue_track(new[i], old[partners[i]])
