"""Each frame's place in its stream: its time, and how it lies to the last key frame.

A key frame is one whose surfaces and objects were decided. Those after it may only follow it.
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Transform
from range_seg_ros.kernels.rigid import AT_REST, between, inverted
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.recall import Recall, recall, unrecalled
from range_seg_ros.tracking.tracks import Clock

_USUAL_PERIOD = 1 / 30  # seconds between frames that have no stamp
_FRAMES_PER_REVIEW = 5
_LONGEST_TRUST = 0.15  # seconds between two frames, from which the second is reviewed


class Moment(NamedTuple):
    view: View
    clock: Clock
    recall: Recall  # of the last key frame
    number: int  # of the frames before it in which the scene was the same
    step_back: Transform  # from this frame to the one just before

    @property
    def is_review(self) -> bool:
        """Whether earlier decisions are made anew, so that no wrong one can last."""
        return self.number % _FRAMES_PER_REVIEW == 0


class Timeline:
    """The last frame of a stream, and its last key frame."""

    def __init__(self) -> None:
        self._last: Moment | None = None
        self._key: Moment | None = None

    def starts_again(self, stamp: float | None) -> bool:
        """Whether a stamp lies before the last frame's, as when a recording loops."""
        before = self._last.view.given.stamp if self._last else None
        return stamp is not None and before is not None and stamp < before

    def steady_view(self) -> View | None:
        """The last frame's view, if the scene has been the same and no review is due."""
        last = self._last
        return (
            last.view if last and last.number and (last.number + 1) % _FRAMES_PER_REVIEW else None
        )

    def place(self, view: View, id_memory: float) -> Moment:
        working, last, key = view.working, self._last, self._key
        if last is None or key is None:
            clock = Clock(working.stamp or 0.0, -np.inf, id_memory)
            return Moment(view, clock, unrecalled(view.cell_map, AT_REST), 0, AT_REST)
        now = last.clock.now + _USUAL_PERIOD if working.stamp is None else working.stamp
        guess, pose_before = AT_REST if last is key else last.recall.back, last.view.working.pose
        if working.pose is not None and pose_before is not None:
            guess = between(inverted(guess), between(pose_before, working.pose))
        start = guess
        if working.pose is None and last.number:  # the camera will have kept its speed
            start = between(inverted(guess), last.step_back)
        if key.view.working.inverse.shape == working.inverse.shape:
            recalled = recall(view.cell_map, key.view.cell_map, guess, start)
        else:
            recalled = unrecalled(view.cell_map, guess)
        follows = now - last.clock.now < _LONGEST_TRUST and recalled.is_related
        return Moment(
            view,
            Clock(now, key.clock.now, id_memory),
            recalled,
            last.number + 1 if follows else 0,
            recalled.back if last is key else between(last.recall.back, recalled.back),
        )

    def add(self, moment: Moment, is_key: bool) -> None:
        self._last, self._key = moment, moment if is_key else self._key
