"""The node's subscriptions to transforms, colour and masks."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from rclpy.node import Node
from sensor_msgs.msg import Image

from range_seg_ros.io.side_inputs import SideInputs, Wanted
from range_seg_ros.io.sources import DepthFrame, stream_options
from range_seg_ros.io.transforms import TF, TF_MESSAGE, TF_STATIC
from range_seg_ros.ros import topics
from range_seg_ros.ros.matched_subscription import Candidates, MatchedSubscription, Reading
from range_seg_ros.ros.messages import how_to_install, installed_class
from range_seg_ros.ros.waiting import Taken

_TF_QUEUE = 400  # messages; Fast DDS keeps no more of one topic unless it is configured to


class SideTopics:
    """Says what to subscribe to as the parameters change, and keeps what comes."""

    def __init__(self, node: Node, parameters: Callable[[], Mapping[str, Any]]) -> None:
        self._node, self._parameters = node, parameters
        self._inputs = inputs = SideInputs(lambda doubt: node.get_logger().warning(doubt))
        self._colors = MatchedSubscription(
            node,
            lambda: topics.color_candidates(node) if parameters()["use_color"] else {},
            lambda taken: inputs.colors.add(taken.message),
            Reading(),
        )
        self._masks = MatchedSubscription(
            node,
            lambda: {node.resolve_topic_name(topics.MASK): Image},
            lambda taken: inputs.masks.add(taken.message),
            Reading(latched=None),
        )
        infos = MatchedSubscription(node, self._color_infos, self._on_info, Reading(latched=None))
        self.pictures = [self._colors, infos, self._masks]
        self.transforms = [
            MatchedSubscription(
                node,
                partial(self._transforms, topic),
                partial(self._on_transforms, is_static),
                Reading(_TF_QUEUE, latched=is_static, serialised=True),
            )
            for topic, is_static in ((TF, False), (TF_STATIC, True))
        ]

    def awaits(self, image: Any) -> bool:
        return self._inputs.awaits(image, self._wanted())

    def complete(self, frame: DepthFrame) -> DepthFrame:
        wanted = self._wanted()
        if wanted.target_frame and not installed_class(TF_MESSAGE):
            raise ValueError(f"target_frame {how_to_install(TF_MESSAGE)}")
        return self._inputs.complete(frame, wanted)

    def color_trouble(self) -> str:
        """Why the last frame got no colour, if it should have."""
        trouble = self._inputs.color_trouble
        if trouble and not self._colors.count_publishers():
            trouble += f". {topics.no_color_advice(self._node)}"
        elif "transform" in trouble and not installed_class(TF_MESSAGE):
            trouble += f". Reading them {how_to_install(TF_MESSAGE)}"
        return trouble and f"Going on without colour: {trouble}"

    def _wanted(self) -> Wanted:
        options = stream_options(self._parameters())
        has_masks = self._inputs.masks or self._masks.count_publishers()
        mask_topic = self._masks.topic if has_masks else ""
        return Wanted(options.target_frame, self._colors.topic, mask_topic, options.frame_axes)

    def _color_infos(self) -> Candidates:
        if not self._parameters()["use_color"]:
            return {}
        return topics.info_candidates(self._node, topics.COLOR, topics.COLOR_INFO)

    def _transforms(self, topic: str) -> Candidates:
        is_needed = self._parameters()["target_frame"] or self._parameters()["use_color"]
        message_type = is_needed and installed_class(TF_MESSAGE)
        return {self._node.resolve_topic_name(topic): message_type} if message_type else {}

    def _on_info(self, taken: Taken) -> None:
        self._inputs.color_info = taken.message

    def _on_transforms(self, is_static: bool, taken: Taken) -> None:
        self._inputs.transforms.add_message(taken.message, is_static)
