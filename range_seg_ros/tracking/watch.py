"""Keeping a background for as long as the camera stands still."""

import numpy as np

from range_seg_ros.tracking.background import Background, learnt, start_background
from range_seg_ros.tracking.moments import Moment


class Watch:
    def __init__(self) -> None:
        self._anchor: Moment | None = None
        self._background: Background | None = None

    def follow(self, moment: Moment) -> Background:
        """The background with which this frame is to be compared."""
        inverse, now = moment.view.working.inverse, moment.clock.now
        if self._anchor and self._background and _stands_still(self._anchor, moment):
            self._background = learnt(self._background, inverse, moment.view.cell_map.noise, now)
        else:
            self._anchor, self._background = moment, start_background(inverse, now)
        return self._background


def _stands_still(anchor: Moment, moment: Moment) -> bool:
    if anchor.view.cell_map.grid is not moment.view.cell_map.grid:
        return False
    return bool(moment.recall.unmoved.any()) and np.allclose(moment.recall.motion, np.eye(4))
