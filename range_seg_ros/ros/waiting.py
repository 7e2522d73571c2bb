"""Waiting for messages and taking them without an executor: our only use of rclpy's private parts.

An executor would rebuild a wait set of some thirty entities four times a frame, which costs as much
as the segmentation, and on Humble and Jazzy it hands over one message a round. These calls are the
ones that `rclpy.wait_for_message` makes, and are the same from Humble on.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node
from rclpy.qos import QoSProfile


class Taken(NamedTuple):
    message: Any
    number: int | None  # the publisher's count; Jazzy and later give it, on most middlewares


class _NeverExecuted(MutuallyExclusiveCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


def subscribe(node: Node, message_type: type, topic: str, qos: QoSProfile) -> Any:
    """A subscription that the executor does not see: its messages wait until they are taken."""
    return node.create_subscription(
        message_type, topic, lambda _: None, qos, callback_group=_NeverExecuted()
    )


def take(subscription: Any, serialised: bool = False) -> Taken | None:
    """The oldest message that waits."""
    taken = subscription.handle.take_message(subscription.msg_type, serialised)
    return taken and Taken(taken[0], taken[1].get("publication_sequence_number"))


class Waiter:
    """Lets one thread sleep until one of these subscriptions has a message."""

    def __init__(self, node: Node, subscriptions: Sequence[Any]) -> None:
        context: Any = node.context
        self._subscriptions = subscriptions
        self._guard = GuardCondition(None, None, context=context)
        self._set = rclpy_implementation.WaitSet(len(subscriptions), 1, 0, 0, 0, 0, context.handle)

    def wait(self, seconds: float | None = None) -> None:
        self._set.clear_entities()
        for subscription in self._subscriptions:
            self._set.add_subscription(subscription.handle)
        self._set.add_guard_condition(self._guard.handle)
        self._set.wait(-1 if seconds is None else round(seconds * 1e9))

    def wake(self) -> None:
        """End the present or the next wait, from any thread."""
        self._guard.trigger()

    def close(self) -> None:
        self._set.destroy_when_not_in_use()
        self._guard.destroy()
