"""The groups that may be things."""

import numpy as np

from range_seg_ros.kernels.arrays import Doubles, Floats, Ints, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.records import zeroed
from range_seg_ros.kernels.vectors import dot, vector
from range_seg_ros.objects.grouping import Groups
from range_seg_ros.objects.records import THING

_LEAST_WHOLE = -0.7  # log odds of being one whole thing, below which a group is not reported
_SURELY_THING = 3.0  # log odds of lying on a thing
_BARELY = 0.1  # log odds above the least for a report
_DOUBT = 2.5  # log odds below those, within which a group is still followed
_FACES_UP = 0.7  # cosine


def find_candidates(
    groups: Groups, parts: Records, surface_of: Ints, pixels: Ints
) -> tuple[Records, Ints]:
    """The things, from row 1 on, and the row of each of the nodes that were grouped, or 0.

    `pixels` counts the labelled pixels of each of those nodes.
    """
    worth, numbers = _worth(groups), groups.partition.numbers
    if surface_of[-1] < len(surface_of) - 1:  # there are patches
        worth = _with_like_panels(worth, numbers, surface_of, parts)
        # A patch that is no thing is print or shade, and goes with its surface.
        numbers = np.where(worth[numbers] > 0, numbers, numbers[surface_of])
    is_seen = np.bincount(numbers, pixels, len(worth)) > 0
    is_seen[0] = False
    chosen = np.flatnonzero((worth > -_DOUBT) & is_seen)
    things, rows = zeroed(len(chosen) + 1, THING), np.zeros(len(worth), np.int32)
    rows[chosen] = np.arange(1, len(things))
    things["group"][1:], things["worth"][1:] = chosen, worth[chosen]
    things["whole"][1:] = groups.whole[chosen]
    thing_of = rows[numbers]
    _find_faces(parts, pixels, thing_of, np.array(groups.setting.up), things)
    return things, thing_of


def _worth(groups: Groups) -> Floats:
    """Log odds above the least for a report.

    What surely lies on things and is no scrap of a larger one, such as a flush stack, must not
    pass for background because it is not one whole thing.
    """
    (nodes, edges), thing = groups.partition.graph, groups.thing
    first, second, sizes = edges["first"], edges["second"], nodes["sums"]["count"]
    smaller = np.where(sizes[first] < sizes[second], first, second)
    sure = thing - _SURELY_THING
    sure[smaller[np.minimum(thing[first], thing[second]) > 0]] = -np.inf
    return np.minimum(thing, np.maximum(groups.whole - _LEAST_WHOLE, sure))


def _with_like_panels(worth: Floats, groups: Ints, surface_of: Ints, parts: Records) -> Floats:
    """The panels of one surface are alike: if several are things, so are the rest."""
    is_panel = parts["patches"]["panel"] > 0
    found = np.bincount(surface_of, is_panel & (worth[groups] > 0))[surface_of]
    alike = groups[(found > 1) & (is_panel | (parts["patches"]["count"] == 0))]
    raised = worth.copy()
    raised[alike] = np.maximum(worth[alike], _BARELY)
    return raised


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
