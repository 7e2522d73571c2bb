"""What is known of each group that may be a thing."""

import numpy as np

from range_seg_ros.kernels.arrays import Record
from range_seg_ros.kernels.compiled import helper
from range_seg_ros.kernels.vectors import Vector, dot, minus, store, vector

BOX = np.dtype(
    [
        ("center", np.float64, 3),
        ("size", np.float64, 3),  # metres along its axes; all 0 if there is no box
        ("long", np.float64, 3),  # unit axes
        ("short", np.float64, 3),
        ("up", np.float64, 3),
    ]
)
THING = np.dtype(
    [
        ("group", np.int64),  # its node among the groups
        ("main", np.int64),  # its largest surface
        ("top", np.int64),  # its largest surface that faces up, or 0
        ("support", np.int64),  # the surface that it stands on, or 0
        ("worth", np.float64),  # log odds; it is reported if they are positive
        ("whole", np.float64),  # log odds that it is one whole thing
        ("box", BOX),
    ]
)


@helper
def in_box(box: Record, point: Vector) -> Vector:
    """A point in a box's own frame."""
    offset = minus(point, vector(box.center))
    return (
        dot(offset, vector(box.long)),
        dot(offset, vector(box.short)),
        dot(offset, vector(box.up)),
    )


@helper
def reach_of(box: Record, direction: Vector) -> float:
    """How far a box extends from its centre in a direction."""
    reach = abs(dot(direction, vector(box.long))) * box.size[0]
    reach += abs(dot(direction, vector(box.short))) * box.size[1]
    return (reach + abs(dot(direction, vector(box.up))) * box.size[2]) / 2


@helper
def copy_box(source: Record, target: Record) -> None:
    store(target.center, vector(source.center))
    store(target.size, vector(source.size))
    store(target.long, vector(source.long))
    store(target.short, vector(source.short))
    store(target.up, vector(source.up))
