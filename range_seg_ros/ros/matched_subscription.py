"""A subscription that follows its publishers' topic and quality of service."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

Candidates = Mapping[str, type]  # topics with their message types, the preferred one first


class Match(NamedTuple):
    """How to subscribe."""

    topic: str
    message_type: type
    reliable: bool = True
    latched: bool = False


class _NeverExecuted(MutuallyExclusiveCallbackGroup):
    """Hides its subscriptions from the executor: their messages wait until they are taken."""

    def can_execute(self, entity: Any) -> bool:
        return False


class MatchedSubscription:
    """Reads the first candidate topic that is published, in a way that all its publishers serve."""

    def __init__(self, node: Node, queue: int, takes_latched: bool = False) -> None:
        self._node, self._queue, self._takes_latched = node, queue, takes_latched
        self._subscription: Any = None
        self.match: Match | None = None
        self.publishers: frozenset[bytes] = frozenset()

    @property
    def handle(self) -> Any:
        return self._subscription.handle

    @property
    def topic(self) -> str:
        return self.match.topic if self.match else ""

    def best_match(self, candidates: Candidates) -> Match:
        """How to subscribe, given the publishers that discovery knows now."""
        for topic, message_type in candidates.items():
            publishers = [
                publisher
                for publisher in self._node.get_publishers_info_by_topic(topic)
                if publisher.topic_type == type_name(message_type)
            ]
            self.publishers = frozenset(bytes(publisher.endpoint_gid) for publisher in publishers)
            if publishers:
                offers = [publisher.qos_profile for publisher in publishers]
                # Reliable wherever it can be had: best effort loses most large images.
                reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
                latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
                return Match(topic, message_type, reliable, latched and self._takes_latched)
        if self.match and self.match.topic in candidates:
            return self.match  # a publisher that restarts comes back as it was
        return Match(*next(iter(candidates.items())))

    def subscribe(self, match: Match) -> None:
        if match == self.match:
            return
        self.close()
        qos = QoSProfile(depth=self._queue)
        if not match.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if match.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self._subscription = self._node.create_subscription(
            match.message_type, match.topic, lambda _: None, qos, callback_group=_NeverExecuted()
        )
        self.match = match

    def take_newest(self) -> tuple[Any, int, int | None]:
        """Empty the queue. Gives its last message or None, its length, and that message's number.

        Publishers number their messages in Jazzy and later, on most middlewares.
        """
        message, count, number = None, 0, None
        while count < self._queue:
            taken = self.handle.take_message(self._subscription.msg_type, False)
            if taken is None:
                break
            message, count = taken[0], count + 1
            number = taken[1].get("publication_sequence_number")
        return message, count, number

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
        self._subscription = self.match = None


def type_name(message_type: type) -> str:
    return f"sensor_msgs/msg/{message_type.__name__}"
