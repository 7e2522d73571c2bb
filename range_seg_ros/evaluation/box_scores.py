"""Whether objects' boxes are sound, and whether they hold still."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import find_objects

from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.evaluation.tally import Ratio
from range_seg_ros.sensing.rays import pixel_rays

_THINNEST_SIDE = 0.002  # metres
_LONGEST_SIDE = 2  # diagonals of the object's own points
_STEADY_LENGTH = 0.005  # metres
_STEADY_ANGLE = 10  # degrees


class WorldBox(NamedTuple):
    """A found object's id and box, in the world."""

    label: int
    center: NDArray
    rotation: NDArray
    size: NDArray


def sound_boxes(sample: Sample, found: NDArray, things: Iterable[Any]) -> Ratio:
    """The boxes that are neither flat nor far larger than the points of their object."""
    x, y = pixel_rays(sample.camera, found.shape)
    windows, sound = find_objects(found), []
    for thing in things:
        window = windows[thing.label - 1]
        own = (found[window] == thing.label) & sample.measured[window]
        depth = sample.metres[window][own]
        points = np.stack([x[window][own] * depth, y[window][own] * depth, depth])
        diagonal = np.linalg.norm(np.ptp(points, axis=1)) if own.any() else 0.0
        sound.append(
            _THINNEST_SIDE <= min(thing.size) <= max(thing.size) <= _LONGEST_SIDE * diagonal
        )
    return Ratio(int(sum(sound)), len(sound))


def world_boxes(whole: dict[int, int], things: Iterable[Any], pose: NDArray) -> dict[int, WorldBox]:
    """The box of each true object that was found whole. `whole` maps true ids to found ones."""
    turn, shift = pose[:3, :3], pose[:3, 3]
    boxes = {
        t.label: WorldBox(t.label, turn @ t.center + shift, turn @ t.rotation, t.size)
        for t in things
    }
    return {true: boxes[label] for true, label in whole.items()}


def steady_boxes(earlier: dict[int, WorldBox], later: dict[int, WorldBox]) -> Ratio:
    """Of the true objects that are whole in both frames, those whose id and box have stayed."""
    steady = [_is_steady(earlier[true], later[true]) for true in earlier.keys() & later.keys()]
    return Ratio(sum(steady), len(steady))


def _is_steady(before: WorldBox, after: WorldBox) -> bool:
    cosines = np.abs((before.rotation * after.rotation).sum(0))  # an axis has no direction
    return bool(
        before.label == after.label
        and np.linalg.norm(after.center - before.center) <= _STEADY_LENGTH
        and np.abs(after.size - before.size).max() <= _STEADY_LENGTH
        and cosines.min() >= np.cos(np.radians(_STEADY_ANGLE))
    )
