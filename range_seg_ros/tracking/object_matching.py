"""Which of the objects seen before each thing of this frame is."""

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Doubles, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.vectors import Vector, length, minus, plus, scaled, unit, vector
from range_seg_ros.objects.records import BOX
from range_seg_ros.tracking.overlap import Overlap
from range_seg_ros.tracking.tracks import LEAST_SHARED, TRACK, Clock

_APPEARANCE = np.dtype([("size", np.float64), ("round", np.float64)])
OBJECT_TRACK = np.dtype(
    [
        ("base", TRACK),
        ("unmoved", np.float64),  # the share of it that was just there in the key frame
        ("covered", np.float64),  # the share of its outline behind others or the image's edge
        ("spread", np.float64),  # its size in this view
        ("round", np.float64),  # the share of it that lies on curved facets
        ("known", _APPEARANCE),  # in its last full view; size 0 if it has had none
        ("provisional", np.bool_),  # whether it was lost, and has had no full view since
        ("velocity", np.float64, 3),  # metres a second
        ("worth", np.float64),  # log odds, smoothed over its frames
        ("whole", np.float64),
        ("box", BOX),
        ("agreed", np.float64),  # the stamp at which a measured box was last like that one
        ("shown", np.float64),  # the stamp of the last frame that it was seen in or carried into
        ("support", np.int64),  # the id of the surface that it stands on, or 0
        ("cut", np.bool_),  # whether it runs out of the image
    ],
    align=True,
)

UNMOVED = 0.6  # share of a thing from which it is the same matter as before
_SIZE_RATIO = 1.3  # between two full views of one thing
_SHAPE_CHANGE = 0.55  # in how round it is
_COVERED = 0.2  # share of its outline from which a view is not a full one
_REACH = 1.2  # times its size, from where a lost thing was or was heading
_SPEED_DOUBT = 0.35  # share of the way that it is expected to have gone
_BRIEF = 0.25  # seconds for which a thing that fell out of step may have moved at any speed
_FASTEST = 1.0  # metres a second
_LEARNING = 0.5  # the weight of a new full view in what is known of a thing
_JITTER = 0.002  # share of the depth by which noise moves a centroid
_MOVING = 0.04  # metres a second, from which a thing in full view is taken to move


@helper
def is_in_full_view(track: Record) -> bool:
    return track.covered < _COVERED and not track.cut


@helper
def is_moving(track: Record) -> bool:
    """The centroid of a thing that is partly hidden also moves as its view changes."""
    return length(vector(track.velocity)) > _MOVING and is_in_full_view(track)


@helper
def sure_way(before: Record, was: Vector, centroid: Vector, samples: float) -> Vector:
    """How far a thing has moved, less what noise or a part more or less would explain."""
    way, grown = minus(centroid, was), abs(samples - before.base.samples)
    doubt = _JITTER * was[2] + 2 * before.spread * grown / max(samples, before.base.samples)
    return scaled(max(length(way) - doubt, 0.0), unit(way))


@helper
def note_appearance(track: Record, before: Record, was_lost: bool) -> None:
    """`before` is track 0 for a thing that is new."""
    known, is_full = track.known, is_in_full_view(track)
    known.size, known.round = before.known.size, before.known.round
    track.provisional = (was_lost or before.provisional) and not is_full
    if is_full:
        gain = _LEARNING if known.size else 1.0
        known.size += gain * (track.spread - known.size)
        known.round += gain * (track.round - known.round)


@helper
def _is_alike(before: Record, after: Record, seen: float) -> bool:
    """A view that is not full can show less of a thing, but never more.

    `seen` is the size of what was seen of it before, in case it has had no full view.
    """
    known, is_full = before.known, is_in_full_view(after)
    if known.size == 0:
        return not is_full or seen < _SIZE_RATIO * after.spread
    too_large = after.spread > _SIZE_RATIO * known.size
    too_small = known.size > _SIZE_RATIO * after.spread
    misshapen = abs(after.round - known.round) > _SHAPE_CHANGE and not too_small
    return not (too_large or misshapen or (too_small and is_full))


@kernel
def match_by_overlap(
    old: Records, new: Records, overlap: Overlap, order: Ints, partners: Ints, taken: Bytes
) -> None:
    """Matter that has not moved may be grouped anew. What has moved must still look the same."""
    for pair in order:
        new[overlap.pairs.first[pair]].unmoved += overlap.unmoved[pair]
    for track in new:
        track.unmoved /= max(track.base.samples, 1.0)
    for pair in order:
        i, was = overlap.pairs.first[pair], overlap.pairs.second[pair]
        is_better = not partners[i] or (old[was].base.label and not old[partners[i]].base.label)
        if was and is_better and not taken[was]:
            enough = overlap.shared[pair] > LEAST_SHARED * min(
                new[i].base.samples, old[was].base.samples
            )
            is_same_matter = new[i].unmoved > UNMOVED and not old[was].provisional
            if enough and (is_same_matter or _is_alike(old[was], new[i], old[was].spread)):
                partners[i], taken[was] = was, 1


@helper
def _distance(before: Record, after: Record, now: float) -> float:
    """From where a lost thing may be by now, in units of what is allowed."""
    centroid, elapsed = vector(after.base.place.centroid), now - before.base.seen
    reach = _REACH * max(before.base.size, after.base.size)
    heading = plus(vector(before.base.place.centroid), elapsed, vector(before.velocity))
    doubt = _SPEED_DOUBT * elapsed * length(vector(before.velocity))
    if elapsed < _BRIEF and after.unmoved < UNMOVED:
        doubt += _FASTEST * elapsed
    return min(
        length(minus(centroid, heading)) / (reach + min(doubt, 2 * reach)),
        length(minus(centroid, vector(before.base.place.centroid))) / reach,
        length(minus(centroid, vector(before.base.last_place.centroid))) / (reach / 2),
    )


@kernel
def match_by_place(
    old: Records, new: Records, clock: Clock, costs: Doubles, partners: Ints, taken: Bytes
) -> None:
    """Pair those that have no id yet with lost objects, the best pair first.

    `costs` is memory, by old track.
    """
    for was in range(len(old)):
        is_free = (
            old[was].base.label
            and not taken[was]
            and old[was].base.seen >= clock.now - clock.memory
        )
        costs[was] = 1.0 if is_free else 0.0
    for settle in (False, True):  # first each lost object finds its best claimant
        for i in range(1, len(new)):
            least, best = 1.0, 0
            for was in range(0 if old[partners[i]].base.label or new[i].worth < 0 else len(old)):
                is_free = costs[was] > 0 and not taken[was]
                if is_free and _is_alike(old[was], new[i], old[was].base.size):
                    ratio = min(old[was].base.size, new[i].base.size) / max(
                        old[was].base.size, new[i].base.size
                    )
                    cost = 1 - (1 - _distance(old[was], new[i], clock.now)) * ratio + 1e-9
                    costs[was] = min(costs[was], cost)
                    if cost < least and cost <= costs[was]:
                        least, best = cost, was
            if settle and best:
                partners[i], taken[best] = best, 1
