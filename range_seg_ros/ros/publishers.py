"""A publisher for each of the outputs."""

from typing import TYPE_CHECKING, Any

from rclpy.node import Node

from range_seg_ros.io.headers import header_payload
from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.ros.messages import Serialiser, how_to_install, installed_class

if TYPE_CHECKING:
    from range_seg_ros.result import Result

# Messages kept for sending again, since a reliable subscriber may ask late.
_LARGE_QUEUE, _SMALL_QUEUE = 5, 100


class Publishers:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers: dict[str, Any] = {}
        for topic, output in OUTPUTS.items():
            if message_type := installed_class(output.message_type):
                queue = _LARGE_QUEUE if output.per_pixel else _SMALL_QUEUE
                self._publishers[topic] = node.create_publisher(message_type, f"~/{topic}", queue)
            else:
                node.get_logger().info(f"~/{topic} {how_to_install(output.message_type)}")
        self._serialisers = {topic: Serialiser() for topic in OUTPUTS}

    def wanted(self) -> list[str]:
        """The topics that have a subscriber."""
        return [topic for topic, to in self._publishers.items() if to.get_subscription_count()]

    def publish(self, topics: list[str], result: "Result", frame: DepthFrame) -> None:
        for topic in topics:
            output, serialiser = OUTPUTS[topic], self._serialisers[topic]
            header = header_payload(frame.stamp or 0, output.frame_id(frame))
            self._publishers[topic].publish(
                serialiser.serialise(
                    output.message_type, output.payload(result, frame.turn), header
                )
            )

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
