"""One frame's inputs in, a message out on every topic that has a subscriber."""

import time
from dataclasses import dataclass

from rclpy.node import Node

from range_seg_ros.io.camera_info import Calibration
from range_seg_ros.io.frame_axes import axes_of
from range_seg_ros.io.headers import frame_of
from range_seg_ros.io.message_frames import FrameDecoder
from range_seg_ros.io.sources import stream_options
from range_seg_ros.pipeline import Pipeline
from range_seg_ros.ros.cameras import remember
from range_seg_ros.ros.publishers import Publishers
from range_seg_ros.ros.receiver import Inputs
from range_seg_ros.ros.settings import Settings
from range_seg_ros.ros.tally import Tally, Timing

_IDLE_CHECK_PERIOD = 1.0  # seconds; with no subscriber, bad input is still worth reporting


@dataclass
class _Stream:
    """What is remembered of one camera."""

    pipeline: Pipeline
    decoder: FrameDecoder
    last_stamp: int = 0


class Responder:
    """Owns the publishers, and a pipeline for each camera."""

    def __init__(self, node: Node, settings: Settings, tally: Tally) -> None:
        self._node, self._settings, self._tally = node, settings, tally
        self._publishers = Publishers(node)
        self._streams: dict[str, _Stream] = {}
        self._next_idle_check = 0.0

    def answer(self, inputs: Inputs) -> None:
        """Raises ValueError for a frame that cannot be used."""
        started, wanted = time.monotonic(), self._publishers.wanted()
        if not wanted and started < self._next_idle_check:
            return
        self._next_idle_check = started + _IDLE_CHECK_PERIOD
        values, config = self._settings.values
        name = frame_of(inputs.image)
        stream = self._stream(name)
        frame = inputs.complete(
            stream.decoder.frame(
                inputs.image,
                inputs.topic,
                lambda shape: Calibration.from_message(inputs.info),
                stream_options(values),
            )
        )
        if not wanted:
            return
        stamp = frame.stamp or 0
        if stamp < stream.last_stamp:
            self._node.get_logger().info(
                "Time went backwards: forgetting earlier frames", throttle_duration_sec=10.0
            )
            stream.pipeline.reset()
        stream.last_stamp, stream.pipeline.config = stamp, config
        try:
            result = frame.through(stream.pipeline)
        except Exception:
            stream.pipeline.reset()  # a history left half updated could spoil every later frame
            raise
        if inputs.info and axes_of(name, values["frame_axes"]) != "optical":
            self._node.get_logger().info(
                f"Taking {name!r} to have x forward and z up; if not, set frame_axes", once=True
            )
        self._publishers.publish(wanted, result, frame)
        age = (self._node.get_clock().now().nanoseconds - stamp) * 1e-9
        self._tally.answer(Timing(time.monotonic() - started, age))

    def forget(self) -> None:
        """From any thread. A frame that is under way still ends with what it knew."""
        self._streams = {}

    def close(self) -> None:
        self._publishers.close()

    def _stream(self, frame: str) -> _Stream:
        streams = self._streams
        stream = streams.get(frame) or _Stream(
            Pipeline(), FrameDecoder(lambda doubt: self._node.get_logger().warning(doubt))
        )
        remember(streams, frame, stream)
        return stream
