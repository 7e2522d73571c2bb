"""Receives the inputs on a thread of their own, and hands over each camera's newest frame."""

import threading
import time
import traceback
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node

from range_seg_ros.ros import topics
from range_seg_ros.ros.cameras import Calibrations, frame_of, remember
from range_seg_ros.ros.matched_subscription import MatchedSubscription
from range_seg_ros.ros.tally import Tally
from range_seg_ros.ros.waiting import Taken, Waiter

_QUEUE = 10  # messages; only each camera's newest is used, the rest are there to be counted


class Inputs(NamedTuple):
    """The messages that make up one frame."""

    image: Any
    info: Any
    topic: str  # the image's


class Receiver:
    """Calls `answer` for the newest frames whenever the last call ends.

    A further input needs a place in `_subscriptions` and in `Inputs`. An image stays in `_waiting`
    until `_inputs_for` finds all that it needs, and is tried again whenever anything arrives.
    """

    def __init__(
        self,
        node: Node,
        tally: Tally,
        calibrations: Calibrations,
        transport: Callable[[], str],
        answer: Callable[[Inputs], None],
    ) -> None:
        self._node, self._tally, self._answer = node, tally, answer
        self.calibrations = calibrations
        self.images = MatchedSubscription(
            node, lambda: topics.image_candidates(node, transport()), self._on_image, _QUEUE
        )
        self.infos = MatchedSubscription(
            node,
            lambda: topics.info_candidates(node),
            lambda taken: calibrations.add(taken.message),
            _QUEUE,
            takes_latched=True,
        )
        # Images are taken first, so that whatever arrived before an image is known with it.
        self._subscriptions = [self.images, self.infos]
        self.started_at = time.monotonic()
        self._waiting: dict[str, Any] = {}  # each camera's newest image, by frame
        self._last_number: int | None = None
        self._running: tuple[threading.Thread, Waiter] | None = None
        self._stopping = False

    def follow_publishers(self) -> None:
        """Start, or subscribe anew if the publishers have changed."""
        matches = [each.best_match() for each in self._subscriptions]
        if matches == [each.match for each in self._subscriptions]:
            return
        self._stop_thread()
        if matches[0].topic != self.images.topic:
            self.images.close()
            self._last_number = None
        for each, match in zip(self._subscriptions, matches, strict=True):
            each.subscribe(match)
        waiter = Waiter(self._node, [each.subscription for each in self._subscriptions])
        self._running = threading.Thread(target=self._run, args=[waiter], daemon=True), waiter
        self._running[0].start()
        quality = "reliable" if matches[0].reliable else "best effort"
        self._node.get_logger().info(
            f"Listening to {self.images.topic} ({quality}) and {self.infos.topic}"
        )

    def close(self) -> None:
        self._stop_thread()
        for each in self._subscriptions:
            each.close()
        self._tally.dropped += len(self._waiting)

    def _stop_thread(self) -> None:
        if self._running:
            thread, waiter = self._running
            self._stopping = True
            waiter.wake()
            thread.join()
            waiter.close()
        self._running, self._stopping = None, False

    def _run(self, waiter: Waiter) -> None:
        while not self._stopping and self._node.context.ok():
            for each in self._subscriptions:
                self._guarded(each.take_all)
            for frame in list(self._waiting):
                if inputs := self._inputs_for(frame):
                    del self._waiting[frame]
                    self._guarded(self._answer, inputs)
            waiter.wait()

    def _guarded(self, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except ValueError as error:
            self._tally.refuse(str(error))
        except Exception:  # a robot is better served by the next frame than by a dead node
            self._tally.refuse(f"internal error\n{traceback.format_exc()}")

    def _inputs_for(self, frame: str) -> Inputs | None:
        info = self.calibrations.info_for(frame, self._one_publisher)
        return info and Inputs(self._waiting[frame], info, self.images.topic)

    def _one_publisher(self) -> bool:
        return self.images.count_publishers() <= 1

    def _on_image(self, taken: Taken) -> None:
        self._tally.received += 1
        self._tally.frame = frame = frame_of(taken.message)
        self._tally.dropped += self._missed_before(taken.number)
        if passed_over := remember(self._waiting, frame, taken.message):
            frame = frame_of(passed_over)
            if self.calibrations and not self.calibrations.info_for(frame, self._one_publisher):
                self._tally.refuse(self.calibrations.why_none(frame))
            else:
                self._tally.dropped += 1

    def _missed_before(self, number: int | None) -> int:
        """Images lost on the way or pushed out of the queue, by the publisher's own count."""
        last, self._last_number = self._last_number, number
        if number is None or last is None or number == last + 1:
            return 0
        if not self._one_publisher():  # each has a count of its own
            self._last_number = None
            return 0
        return max(0, number - last - 1)  # a publisher that restarts counts from 1 again
