"""A box that holds still with its thing, and follows when the measured ones keep differing."""

from range_seg_ros.kernels.arrays import Record
from range_seg_ros.kernels.compiled import helper
from range_seg_ros.kernels.numbers import clamp
from range_seg_ros.kernels.vectors import (
    Vector,
    cross,
    dot,
    length,
    minus,
    plus,
    scaled,
    store,
    unit,
    vector,
)
from range_seg_ros.objects.records import copy_box
from range_seg_ros.tracking.object_matching import UNMOVED

_SLOWEST = 0.08  # share of the difference by which a settled box moves in a frame
_RECENT = 0.4  # the weight of this frame in the lasting difference
_LASTING = 0.02  # metres of lasting difference from which a box simply follows
_LARGEST_STEP = 0.003  # metres in a frame, until then
_SAME_AXES = 0.9  # cosine; a box that has turned more is another one
_HIDDEN = 0.15  # by which the covered share of an outline must grow for a box to be kept as it is


@helper
def _towards(value: Vector, target: Vector, gain: float) -> Vector:
    change = scaled(gain, minus(target, value))
    return plus(value, min(1.0, _LARGEST_STEP / (length(change) + 1e-12)), change)


@helper
def settle_box(track: Record, before: Record, measured: Record) -> None:
    """Fill a track's box from its last one, already moved with the camera, and the measured one."""
    box, old = track.box, before.box
    copy_box(measured, box)
    if old.size[0] == 0 or (track.unmoved < UNMOVED and track.covered < before.covered + _HIDDEN):
        return
    shift = minus(vector(measured.center), vector(old.center))
    growth = minus(vector(measured.size), vector(old.size))
    alike = min(dot(vector(old.long), vector(box.long)), dot(vector(old.up), vector(box.up)))
    if alike < _SAME_AXES:
        growth = (_LASTING, 0.0, 0.0) if length(growth) < _LASTING else growth
        growth = scaled(2.0, growth)
    for error, difference in ((track.center_error, shift), (track.size_error, scaled(0.5, growth))):
        store(
            error,
            scaled(_RECENT * min(1.0, 1.5 * _LASTING / (length(difference) + 1e-12)), difference),
        )
    store(
        track.center_error,
        plus(vector(track.center_error), 1 - _RECENT, vector(before.center_error)),
    )
    store(track.size_error, plus(vector(track.size_error), 1 - _RECENT, vector(before.size_error)))
    lasting = max(length(vector(track.center_error)), length(vector(track.size_error)))
    if track.covered > before.covered + _HIDDEN and track.unmoved > UNMOVED:
        track.covered = before.covered
        copy_box(old, box)
    elif lasting > _LASTING * 0.95:
        store(track.center_error, (0.0, 0.0, 0.0))
        store(track.size_error, (0.0, 0.0, 0.0))
    elif alike < _SAME_AXES:
        copy_box(old, box)
    else:
        gain = clamp(max(1 / track.base.frames, lasting / _LASTING), _SLOWEST, 1.0)
        store(box.center, _towards(vector(old.center), vector(measured.center), gain))
        store(box.size, _towards(vector(old.size), vector(measured.size), gain))
        turn = min(gain, 0.25)
        up = unit(plus(scaled(1 - turn, vector(old.up)), turn, vector(measured.up)))
        short = unit(
            cross(up, plus(scaled(1 - turn, vector(old.long)), turn, vector(measured.long)))
        )
        store(box.up, up)
        store(box.short, short)
        store(box.long, cross(short, up))
