"""One depth message in, a message out on every topic that has a subscriber."""

import time
from typing import Any

from rclpy.node import Node

from range_seg_ros.io.camera_info import Calibration, CameraFitter, looks_rectified
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.pipeline import Pipeline
from range_seg_ros.ros.messages import OUTPUTS
from range_seg_ros.ros.settings import Settings
from range_seg_ros.ros.tally import Tally, Timing

_OUTPUT_QUEUE = 5  # messages kept for sending again; a reliable subscriber may ask a little late
_IDLE_CHECK_PERIOD = 1.0  # seconds; with no subscriber, bad input is still worth reporting


class Responder:
    """Owns the publishers and the pipeline."""

    def __init__(self, node: Node, settings: Settings, tally: Tally) -> None:
        self._node, self._settings, self._tally = node, settings, tally
        self._publishers: dict[str, Any] = {
            topic: node.create_publisher(output.message_type, f"~/{topic}", _OUTPUT_QUEUE)
            for topic, output in OUTPUTS.items()
        }
        self._pipeline = Pipeline(settings.values.config)
        self._fitter = CameraFitter(lambda doubt: node.get_logger().warning(doubt))
        self._last_stamp = 0
        self._next_idle_check = 0.0

    def answer(self, image: Any, info: Any, topic: str) -> None:
        """Raises ValueError for a frame that cannot be used."""
        started = time.monotonic()
        wanted = [name for name, to in self._publishers.items() if to.get_subscription_count()]
        if not wanted and started < self._next_idle_check:
            return
        self._next_idle_check = started + _IDLE_CHECK_PERIOD
        values, config = self._settings.values
        depth = decode_depth(image)
        rectified = values["rectified"]
        camera = self._fitter.camera_for(
            depth,
            Calibration.from_message(info),
            rectified=looks_rectified(topic) if rectified == "auto" else rectified == "true",
            depth_scale=values["depth_scale"] or None,
        )
        if not wanted:
            return
        stamp = image.header.stamp.sec * 10**9 + image.header.stamp.nanosec
        if stamp < self._last_stamp:
            self._node.get_logger().info(
                "Time went backwards: forgetting earlier frames", throttle_duration_sec=10.0
            )
            self._pipeline.reset()
        self._last_stamp = stamp
        self._pipeline.config = config
        try:
            result = self._pipeline.process(depth, camera)
        except Exception:
            self.forget()  # a history left half updated could spoil every later frame
            raise
        for name in wanted:
            self._publishers[name].publish(OUTPUTS[name].build(result, image.header))
        age = (self._node.get_clock().now().nanoseconds - stamp) * 1e-9
        self._tally.answer(Timing(time.monotonic() - started, age))

    def forget(self) -> None:
        self._pipeline.reset()

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)
