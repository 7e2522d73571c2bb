"""One frame's inputs in, a message out on every topic that has a subscriber."""

import time
from dataclasses import dataclass

from rclpy.node import Node

from range_seg_ros.io.camera_info import Calibration, CameraFitter, looks_rectified
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.frame_axes import TURNS, axes_of
from range_seg_ros.pipeline import Pipeline
from range_seg_ros.ros.cameras import frame_of, remember
from range_seg_ros.ros.publishers import Publishers
from range_seg_ros.ros.receiver import Inputs
from range_seg_ros.ros.settings import Settings
from range_seg_ros.ros.tally import Tally, Timing

_IDLE_CHECK_PERIOD = 1.0  # seconds; with no subscriber, bad input is still worth reporting


@dataclass
class _Stream:
    """What is remembered of one camera."""

    pipeline: Pipeline
    fitter: CameraFitter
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
        header, frame = inputs.image.header, frame_of(inputs.image)
        stream, depth = self._stream(frame), decode_depth(inputs.image)
        rectified = values["rectified"]
        camera = stream.fitter.camera_for(
            depth,
            Calibration.from_message(inputs.info),
            rectified=looks_rectified(inputs.topic) if rectified == "auto" else rectified == "true",
            depth_scale=values["depth_scale"] or None,
        )
        if not wanted:
            return
        stamp = header.stamp.sec * 10**9 + header.stamp.nanosec
        if stamp < stream.last_stamp:
            self._node.get_logger().info(
                "Time went backwards: forgetting earlier frames", throttle_duration_sec=10.0
            )
            stream.pipeline.reset()
        stream.last_stamp, stream.pipeline.config = stamp, config
        try:
            result = stream.pipeline.process(depth, camera)
        except Exception:
            stream.pipeline.reset()  # a history left half updated could spoil every later frame
            raise
        axes = axes_of(frame, values["frame_axes"])
        if axes != "optical":
            self._node.get_logger().info(
                f"Taking {frame!r} to have x forward and z up; if not, set frame_axes", once=True
            )
        self._publishers.publish(wanted, result, header, TURNS[axes])
        age = (self._node.get_clock().now().nanoseconds - stamp) * 1e-9
        self._tally.answer(Timing(time.monotonic() - started, age))

    def forget(self) -> None:
        self._streams = {}

    def close(self) -> None:
        self._publishers.close()

    def _stream(self, frame: str) -> _Stream:
        stream = self._streams.get(frame) or _Stream(
            Pipeline(), CameraFitter(lambda doubt: self._node.get_logger().warning(doubt))
        )
        remember(self._streams, frame, stream)
        return stream
