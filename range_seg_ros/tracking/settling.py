"""A box that holds still with its thing, and follows when the measured ones keep differing."""

from range_seg_ros.kernels.arrays import Record
from range_seg_ros.kernels.compiled import helper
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
from range_seg_ros.tracking.object_matching import UNMOVED, is_moving

_SLOWEST = 0.2  # share of the difference by which a settled box moves towards a measured one
_LARGEST_STEP = 0.003  # metres by which it does so at most
_ALIKE = (0.008, 0.08)  # metres, plus a share of its diagonal, within which boxes are alike
_SAME_AXES = 0.95  # cosine
_PATIENCE = 0.12  # seconds for which measured boxes must differ before they prevail
_HIDDEN = 0.15  # by which the covered share of an outline must grow for a box to be kept as it is


@helper
def settle_box(track: Record, before: Record, measured: Record) -> None:
    """Fill a track's box from its last one, already moved with the camera, and the measured one."""
    old, now = before.box, track.base.seen
    track.agreed = now
    if old.size[0] == 0 or is_moving(track):
        copy_box(measured, track.box)
    elif _is_alike(old, measured):
        _blend(old, measured, max(1 / track.base.frames, _SLOWEST), track.box)
    elif track.unmoved < UNMOVED:
        copy_box(measured, track.box)
    elif track.covered > before.covered + _HIDDEN:
        copy_box(old, track.box)
        track.covered = before.covered
    elif before.base.seen == before.agreed or now - before.agreed < _PATIENCE:
        copy_box(old, track.box)
        track.agreed = before.agreed
    else:
        copy_box(measured, track.box)


@helper
def _is_alike(a: Record, b: Record) -> bool:
    shift, growth = minus(vector(a.center), vector(b.center)), minus(vector(a.size), vector(b.size))
    near = length(shift) + length(growth) / 2 < _ALIKE[0] + _ALIKE[1] * length(vector(a.size))
    return (
        near
        and min(dot(vector(a.long), vector(b.long)), dot(vector(a.up), vector(b.up))) > _SAME_AXES
    )


@helper
def _towards(value: Vector, target: Vector, gain: float) -> Vector:
    change = scaled(gain, minus(target, value))
    return plus(value, min(1.0, _LARGEST_STEP / (length(change) + 1e-12)), change)


@helper
def _blend(old: Record, measured: Record, gain: float, box: Record) -> None:
    store(box.center, _towards(vector(old.center), vector(measured.center), gain))
    store(box.size, _towards(vector(old.size), vector(measured.size), gain))
    up = unit(plus(scaled(1 - gain, vector(old.up)), gain, vector(measured.up)))
    short = unit(cross(up, plus(scaled(1 - gain, vector(old.long)), gain, vector(measured.long))))
    store(box.up, up)
    store(box.short, short)
    store(box.long, cross(short, up))
