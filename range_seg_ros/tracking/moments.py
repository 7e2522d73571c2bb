"""Each frame's place in its stream: its time, and how it lies to the frame before."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.recall import Recall, inverted, recall
from range_seg_ros.tracking.tracks import Clock

_USUAL_PERIOD = 1 / 30  # seconds between frames that have no stamp
_FRAMES_PER_REVIEW = 4
_LONGEST_TRUST = 0.15  # seconds between two frames, from which the second is reviewed


class Moment(NamedTuple):
    view: View
    clock: Clock
    recall: Recall
    number: int  # of the frames before it in which the scene was the same

    @property
    def is_review(self) -> bool:
        """Whether earlier decisions are made anew, so that no wrong one can last."""
        return self.number % _FRAMES_PER_REVIEW == 0


def next_moment(last: Moment | None, view: View, id_memory: float) -> Moment:
    working, guess = view.working, np.eye(4)
    if last is None:
        clock = Clock(working.stamp or 0.0, -np.inf, id_memory)
        return Moment(view, clock, recall(view.cell_map, None, guess), 0)
    before = last.view.working
    now = last.clock.now + _USUAL_PERIOD if working.stamp is None else working.stamp
    if working.pose is not None and before.pose is not None:
        guess = inverted(before.pose) @ working.pose
    cells = last.view.cell_map if before.inverse.shape == working.inverse.shape else None
    recalled = recall(view.cell_map, cells, guess)
    follows = now - last.clock.now < _LONGEST_TRUST and np.count_nonzero(recalled.unmoved) > 0
    return Moment(
        view, Clock(now, last.clock.now, id_memory), recalled, last.number + 1 if follows else 0
    )


def starts_again(last: Moment | None, stamp: float | None) -> bool:
    """Whether a stamp lies before the last frame's, as when a recording loops."""
    before = last.view.given.stamp if last else None
    return stamp is not None and before is not None and stamp < before
