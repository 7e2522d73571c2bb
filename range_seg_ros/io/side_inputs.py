"""What comes beside depth on other topics, live or in a bag: transforms, colour and masks."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.camera_info import Calibration, CameraFitter, looks_rectified
from range_seg_ros.io.color_images import decode_color, decode_mask
from range_seg_ros.io.frame_axes import TURNS, axes_of
from range_seg_ros.io.headers import frame_of, stamp_of
from range_seg_ros.io.pairing import FARTHEST_PARTNER, Pairing
from range_seg_ros.io.registration import registered, same_rays
from range_seg_ros.io.rotations import rigid
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.io.transforms import TransformTree


class Wanted(NamedTuple):
    """The side inputs that frames are to get. Each is left out if its name is empty."""

    target_frame: str = ""
    color_topic: str = ""
    mask_topic: str = ""
    frame_axes: str = "auto"


class SideInputs:
    """Its owner adds each message as it comes, and has each depth frame completed in its turn."""

    def __init__(self, warn: Callable[[str], Any]) -> None:
        self.transforms, self.colors, self.masks = TransformTree(), Pairing(), Pairing()
        self.color_info: Any = None
        self.color_motion: NDArray | None = None  # from depth to colour, if /tf is not to say
        self.color_trouble = ""  # why the last frame got no colour
        self._fitter = CameraFitter(lambda doubt: warn(f"colour: {doubt}"))

    def awaits(self, depth: Any, wanted: Wanted) -> bool:
        """Whether this depth message would gain by waiting for more."""
        stamp, target = stamp_of(depth), wanted.target_frame
        return bool(
            (target and not self.transforms.knows(target, frame_of(depth), stamp))
            or (wanted.color_topic and self.colors.awaits(stamp))
            or (wanted.mask_topic and self.masks.awaits(stamp))
        )

    def complete(self, frame: DepthFrame, wanted: Wanted) -> DepthFrame:
        """A frame can do without colour, but one without its pose or mask raises ValueError."""
        stamp, pose, mask, color = frame.stamp or 0, None, frame.mask, frame.color
        if wanted.target_frame:
            pose = self._from_optical(frame, wanted.target_frame)
        # A mask holds until the next, so that a fixed one is sent only once.
        if wanted.mask_topic and (message := self.masks.nearest(stamp)[0]):
            mask = decode_mask(message)
        trouble = ""
        if wanted.color_topic:
            try:
                color = self._color(frame, wanted)
            except ValueError as error:
                trouble = f"{wanted.color_topic}: {error}" if color is None else ""
        self.color_trouble = trouble
        return replace(frame, color=color, mask=mask, pose=pose, target_frame=wanted.target_frame)

    def _from_optical(self, frame: DepthFrame, target: str) -> NDArray:
        source = frame.frame_id.lstrip("/")
        return self.transforms.lookup(target, source, frame.stamp or 0) @ rigid(frame.turn)

    def _color(self, frame: DepthFrame, wanted: Wanted) -> NDArray:
        message, is_near = self.colors.nearest(frame.stamp or 0)
        if message is None:
            raise ValueError("no image has come")
        if not is_near:
            raise ValueError(
                f"no image is stamped within {FARTHEST_PARTNER / 1e9:g} s of the depth; it has "
                "stopped, or goes by another clock"
            )
        picture, own_frame = decode_color(message), frame_of(message)
        is_one_frame = own_frame in ("", frame.frame_id.lstrip("/"))
        if self.color_info is None:
            if is_one_frame and picture.shape[:2] == frame.depth.shape:
                return picture
            raise ValueError("it is not on the depth's pixels, and its CameraInfo has not come")
        calibration = Calibration.from_message(self.color_info)
        lens = self._fitter.lens_for(picture, calibration, looks_rectified(wanted.color_topic))
        motion = np.eye(4) if self.color_motion is None else self.color_motion
        if self.color_motion is None and not is_one_frame:
            try:
                turn = TURNS[axes_of(own_frame, wanted.frame_axes)]
                motion = rigid(turn.T) @ self._from_optical(frame, own_frame)
            except ValueError:
                if not same_rays(lens, frame.camera):  # else it is one camera under two names
                    raise
        return registered(picture, lens, frame.depth, frame.camera, motion)
