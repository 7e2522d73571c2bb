"""Keeping a background for as long as the camera stands still."""

from range_seg_ros.kernels.rigid import between, is_at_rest
from range_seg_ros.tracking.background import Background, learnt, start_background
from range_seg_ros.tracking.moments import Moment
from range_seg_ros.tracking.motion import fit_motion
from range_seg_ros.tracking.stillness import count_votes, has_moved

_CHECKED_EVERY = 0.25  # seconds; a drift too slow to show between two frames adds up meanwhile
_ANCHOR_LIFE = 5.0  # seconds; the background keeps up with any drift that stays unseen so long
_FULL_VIEW = 0.7  # share of an anchor's cells that a frame must show to take its place


class Watch:
    """One stream's background. `follow` takes each frame in turn."""

    def __init__(self) -> None:
        self._background: Background | None = None
        self._anchor: Moment  # an earlier frame from the same place
        self._checked = 0.0  # the time of the last comparison with it
        self._last: Moment | None = None
        self._is_moving = False  # by the last comparison

    def follow(self, moment: Moment) -> Background:
        """The background with which this frame is to be compared."""
        view, now = moment.view, moment.clock.now
        if self._background and self._stands_still(moment):
            background = learnt(self._background, view.working.inverse, view.cell_map.noise, now)
        else:
            background = start_background(view.working.inverse, now)
            self._anchor, self._checked = moment, now
        self._background, self._last = background, moment
        return background

    def _stands_still(self, moment: Moment) -> bool:
        anchor, now = self._anchor, moment.clock.now
        frame, before = moment.view.working, anchor.view.working
        if (frame.camera, frame.inverse.shape) != (before.camera, before.inverse.shape):
            return False
        is_calm = is_at_rest(moment.step_back) and moment.recall.is_related
        self._is_moving &= not is_calm
        if is_calm and now - self._checked < _CHECKED_EVERY:
            return True
        if self._is_moving and not moment.is_review:  # and there is no background to lose
            return False
        cell_map, anchored = moment.view.cell_map, anchor.view.cell_map
        motion, by_poses = moment.step_back, False
        if frame.pose is not None and before.pose is not None:
            motion, by_poses = between(before.pose, frame.pose), True
        elif anchor is not self._last:
            motion = fit_motion(cell_map, anchored.normals, motion, motion)
        votes, self._checked = count_votes(cell_map, anchored, motion), now
        if now - anchor.clock.now > _ANCHOR_LIFE and votes.shown >= _FULL_VIEW * votes.anchored:
            self._anchor = moment
        self._is_moving = has_moved(votes, by_poses)
        return not self._is_moving
