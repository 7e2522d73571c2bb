"""Receives depth images on a thread of their own, and hands over the newest."""

import threading
import time
import traceback
from collections.abc import Callable
from typing import Any

from rclpy.guard_condition import GuardCondition
from rclpy.impl.implementation_singleton import rclpy_implementation
from rclpy.node import Node

from range_seg_ros.ros import topics
from range_seg_ros.ros.matched_subscription import Match, MatchedSubscription
from range_seg_ros.ros.tally import Tally

_IMAGE_QUEUE = 10  # images; only the newest is used, the rest are there to be counted as dropped


class Receiver:
    """Calls `answer(image, camera_info, topic)` for the newest image whenever the last call ends.

    It waits for images as `rclpy.wait_for_message` does. The executor would rebuild a wait set of
    some thirty entities four times a frame, which costs as much as the segmentation.
    """

    def __init__(self, node: Node, tally: Tally, answer: Callable[[Any, Any, str], None]) -> None:
        self._node, self._tally, self._answer = node, tally, answer
        self.images = MatchedSubscription(node, _IMAGE_QUEUE)
        self.infos = MatchedSubscription(node, 1, takes_latched=True)
        self.started_at = time.monotonic()
        self._info: Any = None
        self._early_image: Any = None  # one that came before any CameraInfo, and waits for it
        self._last_number: int | None = None
        self._thread: threading.Thread | None = None
        self._stopping = False
        self._wake = GuardCondition(None, None, context=node.context)

    def follow_publishers(self, transport: str) -> None:
        """Start, or subscribe anew if the publishers have changed."""
        known_publishers = self.images.publishers
        image = self.images.best_match(topics.image_candidates(self._node, transport))
        info = self.infos.best_match(topics.info_candidates(self._node))
        if self.images.publishers != known_publishers:
            self._last_number = None
        if (image, info) != (self.images.match, self.infos.match):
            self._stop_thread()
            self._subscribe(image, info)
            self._thread = threading.Thread(target=self._run, args=[image.topic], daemon=True)
            self._thread.start()

    def latest_info(self) -> Any:
        """The last CameraInfo received, whatever its stamp, or None."""
        self._info = self.infos.take_newest()[0] or self._info
        return self._info

    def close(self) -> None:
        self._stop_thread()
        self.images.close()
        self.infos.close()
        self._wake.destroy()

    def _subscribe(self, image: Match, info: Match) -> None:
        if self.infos.match:
            self.latest_info()  # one that was sent only once must outlive its subscription
        self.infos.subscribe(info)
        self.images.subscribe(image)
        quality = "reliable" if image.reliable else "best effort"
        self._node.get_logger().info(f"Listening to {image.topic} ({quality}) and {info.topic}")

    def _stop_thread(self) -> None:
        if self._thread:
            self._stopping = True
            self._wake.trigger()
            self._thread.join()
        self._thread, self._stopping = None, False

    def _run(self, topic: str) -> None:
        context: Any = self._node.context
        wait_set = rclpy_implementation.WaitSet(2, 1, 0, 0, 0, 0, context.handle)
        while not self._stopping and context.ok():
            wait_set.clear_entities()
            wait_set.add_subscription(self.images.handle)
            if self._early_image:
                wait_set.add_subscription(self.infos.handle)
            wait_set.add_guard_condition(self._wake.handle)
            wait_set.wait(-1)
            try:
                self._answer_newest(topic)
            except ValueError as error:
                self._tally.refuse(str(error))
            except Exception:  # a robot is better served by the next frame than by a dead node
                self._tally.refuse(f"internal error\n{traceback.format_exc()}")

    def _answer_newest(self, topic: str) -> None:
        image, waiting, number = self.images.take_newest()
        if image:
            self._tally.received += waiting
            self._tally.dropped += max(waiting, self._sent_since_last(number)) - 1
        image, info = image or self._early_image, self.latest_info()
        self._early_image = None if info else image
        if image and info:
            self._answer(image, info, topic)

    def _sent_since_last(self, number: int | None) -> int:
        """By the publisher's own count, which also shows the images that never arrived."""
        last = self._last_number
        if number is None or len(self.images.publishers) != 1:
            return 0
        self._last_number = max(number, last or 0)
        return number - last if last else 0
