"""A publisher for each of the outputs."""

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray
from rclpy.node import Node

from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.ros.messages import Serialiser, header_payload, message_class

if TYPE_CHECKING:
    from range_seg_ros.result import Result

# Messages kept for sending again, since a reliable subscriber may ask late.
_LARGE_QUEUE, _SMALL_QUEUE = 5, 100


class Publishers:
    def __init__(self, node: Node) -> None:
        self._node = node
        self._publishers: dict[str, Any] = {
            topic: node.create_publisher(
                message_class(output.message_type),
                f"~/{topic}",
                _LARGE_QUEUE if output.per_pixel else _SMALL_QUEUE,
            )
            for topic, output in OUTPUTS.items()
        }
        self._serialisers = {topic: Serialiser() for topic in OUTPUTS}

    def wanted(self) -> list[str]:
        """The topics that have a subscriber."""
        return [topic for topic, to in self._publishers.items() if to.get_subscription_count()]

    def publish(self, topics: list[str], result: "Result", header: Any, turn: NDArray) -> None:
        stamped = header_payload(header)
        for topic in topics:
            output, serialiser = OUTPUTS[topic], self._serialisers[topic]
            self._publishers[topic].publish(
                serialiser.serialise(output.message_type, output.payload(result, turn), stamped)
            )

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
