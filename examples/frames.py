"""What both examples need: all of one frame's messages together, and a clean exit."""

from collections.abc import Callable
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.node import Node

WAITING_FRAMES = 10


def subscribe_together(node: Node, topics: dict[str, type], callback: Callable[..., None]) -> None:
    """Call `callback(name=message, ...)` once range_seg/NAME has arrived for every name.

    Every output carries its depth frame's header, so equal stamps mean the same frame.
    message_filters.TimeSynchronizer does the same, where it is installed.
    """
    waiting: dict[tuple[int, int], dict[str, Any]] = {}

    def receive(name: str, message: Any) -> None:
        stamp = message.header.stamp.sec, message.header.stamp.nanosec
        waiting.setdefault(stamp, {})[name] = message
        if len(waiting[stamp]) == len(topics):
            callback(**waiting.pop(stamp))
        elif len(waiting) > WAITING_FRAMES:
            del waiting[next(iter(waiting))]

    for name, message_type in topics.items():
        node.create_subscription(message_type, f"range_seg/{name}", partial(receive, name), 5)


def run(make_node: Callable[[], Node]) -> None:
    """Spin a node until it shuts ROS down, or Ctrl-C."""
    rclpy.init()
    try:
        rclpy.spin(make_node())
    except (KeyboardInterrupt, ExternalShutdownException):
        pass
    except RuntimeError:
        if rclpy.ok():  # otherwise a signal closed ROS in the middle of a call
            raise
    rclpy.try_shutdown()
