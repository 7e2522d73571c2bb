"""A subscription that follows its publishers' topic and quality of service."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from range_seg_ros.ros import waiting

Candidates = Mapping[str, type]  # topics with their message types, the preferred one first


class Match(NamedTuple):
    """How to subscribe."""

    topic: str
    message_type: type
    reliable: bool = True
    latched: bool = False


class Reading(NamedTuple):
    """How a topic is read, whoever publishes it."""

    queue: int = 10  # messages; only the newest are used, the rest are there to be counted
    latched: bool | None = False  # None: if all of its publishers are
    serialised: bool = False  # whether messages are handed over as bytes


class MatchedSubscription:
    """Reads the first candidate topic that is published, in a way that all its publishers serve.

    While there are no candidates, it reads nothing.
    """

    def __init__(
        self,
        node: Node,
        candidates: Callable[[], Candidates],
        on_message: Callable[[waiting.Taken], None],
        reading: Reading,
    ) -> None:
        self._node, self._candidates, self._on_message = node, candidates, on_message
        self._reading = reading
        self.subscription: Any = None
        self.match: Match | None = None

    @property
    def topic(self) -> str:
        return self.match.topic if self.match else ""

    def count_publishers(self) -> int:
        return self._node.count_publishers(self.topic) if self.match else 0

    def best_match(self) -> Match | None:
        """How to subscribe, given the publishers that discovery knows now."""
        candidates, fixed = self._candidates(), self._reading.latched
        for topic, message_type in candidates.items():
            offers = [
                publisher.qos_profile
                for publisher in self._node.get_publishers_info_by_topic(topic)
                if publisher.topic_type == type_name(message_type)
            ]
            if offers:
                # Reliable wherever it can be had: best effort loses most large images.
                reliable = all(qos.reliability == ReliabilityPolicy.RELIABLE for qos in offers)
                latched = all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offers)
                return Match(topic, message_type, reliable, latched if fixed is None else fixed)
        if self.match and self.match.topic in candidates:
            return self.match  # a publisher that restarts comes back as it was
        return next((Match(*first, latched=bool(fixed)) for first in candidates.items()), None)

    def subscribe(self, match: Match | None) -> None:
        if match == self.match:
            return
        self.close()
        if match is None:
            return
        qos = QoSProfile(depth=self._reading.queue)
        if not match.reliable:
            qos.reliability = ReliabilityPolicy.BEST_EFFORT
        if match.latched:
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        self.subscription = waiting.subscribe(self._node, match.message_type, match.topic, qos)
        self.match = match

    def take_all(self) -> None:
        """Hand over the messages that wait, oldest first."""
        for _ in range(self._reading.queue if self.match else 0):  # a flood must not keep us here
            taken = waiting.take(self.subscription, self._reading.serialised)
            if taken is None:
                break
            self._on_message(taken)

    def close(self) -> None:
        if self.subscription is not None:
            self.take_all()  # a message that was sent only once must outlive its subscription
            self._node.destroy_subscription(self.subscription)
        self.subscription = self.match = None


def type_name(message_type: type) -> str:
    return f"{message_type.__module__.partition('.')[0]}/msg/{message_type.__name__}"
