"""Running a plain node until it is done or stopped."""

import signal
from collections.abc import Callable

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from range_seg_ros.ros.transport import large_messages

_STOP_POLL = 0.1  # seconds between looks for a signal


def spin_until(make_node: Callable[[], Node], done: Callable[[], object] = bool) -> bool:
    """False if a signal ended it. Signals only raise a flag: inside rclpy they cause errors."""
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: signals.append(received))
    with large_messages():
        rclpy.init(signal_handler_options=SignalHandlerOptions.NO)
        node = make_node()
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    while not signals and not done():
        executor.spin_once(_STOP_POLL)
    executor.shutdown()
    node.destroy_node()
    rclpy.shutdown()
    return not signals
