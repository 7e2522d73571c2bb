"""Receives the inputs on a thread of their own, and hands over each camera's latest frames."""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rclpy.node import Node

from range_seg_ros.io.headers import frame_of
from range_seg_ros.io.organized_clouds import is_cloud
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.ros import topics
from range_seg_ros.ros.cameras import Calibrations, remember
from range_seg_ros.ros.matched_subscription import MatchedSubscription, Reading
from range_seg_ros.ros.side_topics import SideTopics
from range_seg_ros.ros.tally import Tally
from range_seg_ros.ros.waiting import Taken, Waiter

_MOST_WAITING = 30  # images of one camera
_CATCHING_UP = 0.03  # seconds by which answering older frames may delay the newest
_RECENT = 0.2  # the weight of the last frame in the usual time of an answer
_RETRY_PERIOD = 0.004  # seconds between looks for a late transform
_TF_PERIOD = 0.1  # seconds after which transforms are taken in, though no image has come


class _Waiting(NamedTuple):
    image: Any
    since: float


class Inputs(NamedTuple):
    """The messages that make up one frame."""

    image: Any  # or a cloud
    info: Any
    topic: str  # the image's
    complete: Callable[[DepthFrame], DepthFrame]  # adds its pose, colour and mask


class Receiver:
    """Calls `answer` for each frame, or for the newest if it cannot soon catch up.

    An image waits for its CameraInfo, and briefly for its transform, colour and mask. Newer ones
    queue behind it, so that a side input that is always late delays frames but costs none.
    """

    def __init__(
        self,
        node: Node,
        tally: Tally,
        calibrations: Calibrations,
        parameters: Callable[[], Mapping[str, Any]],
        answer: Callable[[Inputs], None],
    ) -> None:
        self._node, self._tally, self._answer = node, tally, answer
        self.calibrations, self._parameters = calibrations, parameters
        self.images = MatchedSubscription(
            node,
            lambda: topics.depth_candidates(node, parameters()["image_transport"]),
            self._on_image,
            Reading(),
        )
        self.infos = MatchedSubscription(
            node,
            lambda: topics.info_candidates(node),
            lambda taken: calibrations.add(taken.message),
            Reading(latched=None),
        )
        self.side = SideTopics(node, parameters)
        # Images are taken first, so that whatever arrived before an image is known with it.
        self._waking = [self.images, self.infos, *self.side.pictures]
        self._subscriptions = [*self._waking, *self.side.transforms]
        self.started_at = time.monotonic()
        self._waiting: dict[str, deque[_Waiting]] = {}  # by frame, oldest first
        self._last_number: int | None = None
        self._usual_answer = 1.0  # seconds; it falls to the truth within some twenty frames
        self._running: tuple[threading.Thread, Waiter] | None = None
        self._stopping = False

    @property
    def reads_clouds(self) -> bool:
        return bool(self.images.match and is_cloud(self.images.match.message_type))

    def follow_publishers(self) -> None:
        """Start, or subscribe anew if the publishers have changed."""
        matches = [each.best_match() for each in self._subscriptions]
        if matches == [each.match for each in self._subscriptions]:
            return
        self._stop_thread()
        depth = matches[0]
        assert depth is not None
        if depth.topic != self.images.topic:
            self.images.close()
            self._last_number = None
        for each, match in zip(self._subscriptions, matches, strict=True):
            each.subscribe(match)
        waiter = Waiter(self._node, [each.subscription for each in self._waking if each.match])
        self._running = threading.Thread(target=self._run, args=[waiter], daemon=True), waiter
        self._running[0].start()
        quality = "reliable" if depth.reliable else "best effort"
        others = [each.topic for each in self._subscriptions[1 + self.reads_clouds :] if each.match]
        self._node.get_logger().info(
            f"Listening to {depth.topic} ({quality}) and {', '.join(others)}"
        )

    def close(self) -> None:
        self._stop_thread()
        for each in self._subscriptions:
            each.close()
        self._tally.dropped += sum(map(len, self._waiting.values()))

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
            is_idle = True
            for frame in list(self._waiting):
                if inputs := self._inputs_for(frame):
                    began, is_idle = time.monotonic(), False
                    self._guarded(self._answer, inputs)
                    self._usual_answer += _RECENT * (time.monotonic() - began - self._usual_answer)
            if is_idle or not self._waiting:
                waiter.wait(self._longest_sleep())

    def _longest_sleep(self) -> float | None:
        """Transforms do not wake the thread: at 1 kHz, the waking would cost more than they do."""
        if any(self._is_calibrated(queue[-1].image) for queue in self._waiting.values()):
            return _RETRY_PERIOD
        return _TF_PERIOD if any(each.match for each in self.side.transforms) else None

    def _guarded(self, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except ValueError as error:
            self._tally.refuse(str(error))
        except Exception:  # a robot is better served by the next frame than by a dead node
            self._tally.refuse(f"internal error\n{traceback.format_exc()}")

    def _inputs_for(self, frame: str) -> Inputs | None:
        """Takes out one of the camera's images that need wait no longer, and drops older ones."""
        queue = self._waiting[frame]
        if not self._is_calibrated(queue[-1].image):
            while len(queue) > 1:
                self._pass_over(queue.popleft())
            return None
        due = time.monotonic() - self._parameters()["max_wait"]
        for place in reversed(range(len(queue))):
            image, since = queue[place]
            is_full = len(queue) - place >= _MOST_WAITING
            if since <= due or is_full or not self.side.awaits(image):
                dropped = max(place - int(_CATCHING_UP / self._usual_answer), 0)
                for _ in range(dropped + 1):
                    image = queue.popleft().image
                self._tally.dropped += dropped
                if not queue:
                    del self._waiting[frame]
                info = self.calibrations.info_for(frame, self._one_publisher)
                return Inputs(image, info, self.images.topic, self.side.complete)
        return None

    def _is_calibrated(self, image: Any) -> bool:
        return is_cloud(image) or bool(
            self.calibrations.info_for(frame_of(image), self._one_publisher)
        )

    def _one_publisher(self) -> bool:
        return self.images.count_publishers() <= 1

    def _on_image(self, taken: Taken) -> None:
        self._tally.received += 1
        self._tally.frame = frame = frame_of(taken.message)
        self._tally.dropped += self._missed_before(taken.number)
        queue = self._waiting.pop(frame, deque())
        queue.append(_Waiting(taken.message, time.monotonic()))
        for of_stalest_camera in remember(self._waiting, frame, queue) or ():
            self._pass_over(of_stalest_camera)

    def _pass_over(self, waiting: _Waiting) -> None:
        if self.calibrations and not self._is_calibrated(waiting.image):
            self._tally.refuse(self.calibrations.why_none(frame_of(waiting.image)))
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
