"""What the examples share: all of one frame's messages together, and a clean exit."""

import signal
from collections.abc import Callable
from functools import partial
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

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
    stops = []  # a signal only raises this flag: an exception inside rclpy would garble the exit
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stops.append(True))
    rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
    executor = SingleThreadedExecutor()
    executor.add_node(make_node())
    while rclpy.ok() and not stops:
        executor.spin_once(timeout_sec=0.1)
    rclpy.try_shutdown()
