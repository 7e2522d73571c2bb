"""The transforms, colour and masks in a bag."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io import bag_topics
from range_seg_ros.io.bags import Bag, deserialize, transforms_cdr
from range_seg_ros.io.cut_bags import Record
from range_seg_ros.io.rotations import matrix_of
from range_seg_ros.io.side_inputs import SideInputs, Wanted
from range_seg_ros.io.sources import DepthFrame, SourceOptions

_MOST_WARNINGS = 5


class BagSideInputs:
    """Is to be given each record of its `topics`. Opening it checks that they exist."""

    def __init__(
        self, bag: Bag, depth_topic: str, options: SourceOptions, warn: Callable[[str], Any]
    ) -> None:
        self._inputs, self._warn = SideInputs(warn), warn
        self._troubles = {""}
        color = mask = self._info_topic = ""
        if options.use_color:
            color = bag_topics.find_color_topic(bag, depth_topic, options.color_topic)
            with suppress(ValueError):  # registered colour needs none
                self._info_topic = bag_topics.find_info_topic(bag, color, None)
            self._inputs.color_info = next(bag.messages(self._info_topic), None)
            ours, theirs = _placement(bag, depth_topic), _placement(bag, color)
            if ours is not None and theirs is not None:
                self._inputs.color_motion = theirs @ np.linalg.inv(ours)
        if options.mask_topic:
            mask = bag_topics.find_image_topic(bag, options.mask_topic, "--mask-topic")
        self._wanted = Wanted(options.target_frame, color, mask, options.frame_axes)
        self._is_static = (
            bag_topics.find_transform_topics(bag) if color or options.target_frame else {}
        )
        if options.target_frame and not self._is_static:
            raise ValueError(
                f"the bag has no /tf or /tf_static to lead to {options.target_frame!r}; "
                "record them too, or leave out the target frame"
            )
        self.topics = {color, mask, self._info_topic, *self._is_static} - {""}
        # A recorder may get these after the first frames. Later changes come in their turn.
        static = list(bag.records([topic for topic, fixed in self._is_static.items() if fixed]))
        for record in reversed(static):
            with suppress(ValueError):
                self.add(record)

    def add(self, record: Record) -> None:
        inputs = self._inputs
        if record.topic in self._is_static:
            inputs.transforms.add_message(transforms_cdr(record), self._is_static[record.topic])
        elif record.topic == self._info_topic:
            inputs.color_info = deserialize(record)
        else:
            is_color = record.topic == self._wanted.color_topic
            (inputs.colors if is_color else inputs.masks).add(deserialize(record))

    def awaits(self, depth: Any) -> bool:
        return self._inputs.awaits(depth, self._wanted)

    def complete(self, frame: DepthFrame) -> DepthFrame:
        frame, trouble = self._inputs.complete(frame, self._wanted), self._inputs.color_trouble
        if trouble not in self._troubles and len(self._troubles) <= _MOST_WARNINGS:
            self._troubles.add(trouble)
            self._warn(f"frame {frame.index} goes without colour, as may others: {trouble}")
        return frame


def _placement(bag: Bag, image_topic: str) -> NDArray | None:
    """From a RealSense's reference camera to that of these images."""
    for transform in bag.messages(bag_topics.find_placement_topic(bag, image_topic) or ""):
        t, q = transform.translation, transform.rotation
        return matrix_of((t.x, t.y, t.z, q.x, q.y, q.z, q.w)) if q.w else None
    return None
