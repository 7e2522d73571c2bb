"""The groups that may be things."""

import numpy as np

from range_seg_ros.kernels.arrays import Doubles, Ints, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.vectors import dot, vector
from range_seg_ros.objects.grouping import Groups
from range_seg_ros.objects.records import THING

LEAST_THING = 0.0  # log odds of lying on a thing, below which a group is not reported
LEAST_WHOLE = -1.5  # the same of being one whole thing
_DOUBT = 2.5  # log odds below those, within which a group is still followed
_FACES_UP = 0.7  # cosine


def find_candidates(
    groups: Groups, parts: Records, surface_of: Ints, pixels: Ints
) -> tuple[Records, Ints]:
    """The things, from row 1 on, and the row of each of the nodes that were grouped, or 0.

    `pixels` counts the labelled pixels of each of those nodes.
    """
    worth = np.minimum(groups.thing - LEAST_THING, groups.whole - LEAST_WHOLE)
    numbers = groups.partition.numbers
    # A patch that is no thing of its own is print or shade, and goes with its surface.
    numbers = np.where(worth[numbers] > 0, numbers, numbers[surface_of])
    is_seen = np.bincount(numbers, pixels, len(worth)) > 0
    is_seen[0] = False
    chosen = np.flatnonzero((worth > -_DOUBT) & is_seen)
    things, rows = np.zeros(len(chosen) + 1, THING), np.zeros(len(worth), np.int32)
    rows[chosen] = np.arange(1, len(things))
    things["group"][1:], things["worth"][1:] = chosen, worth[chosen]
    things["whole"][1:] = groups.whole[chosen]
    thing_of = rows[numbers]
    _find_faces(parts, pixels, thing_of, np.array(groups.setting.up), things)
    return things, thing_of


@kernel
def _find_faces(parts: Records, pixels: Ints, thing_of: Ints, up: Doubles, things: Records) -> None:
    for i in range(1, len(parts)):
        thing = things[thing_of[i]]
        if thing_of[i] and pixels[i]:
            if not thing.main or pixels[i] > pixels[thing.main]:
                thing.main = i
            faces_up = dot(vector(parts[i].mean_normal), vector(up)) > _FACES_UP
            if faces_up and (not thing.top or pixels[i] > pixels[thing.top]):
                thing.top = i
