"""The depth frames of a bag, each with the camera that was current when it was recorded."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from range_seg_ros.io.bag_topics import find_depth_topic, find_info_topic, find_unit_topic
from range_seg_ros.io.bags import Bag
from range_seg_ros.io.camera_info import Calibration, CameraFitter, looks_rectified
from range_seg_ros.io.cut_bags import Record
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.sources import USUAL_RATE, DepthFrame, SourceOptions


class BagSource:
    """Streams one depth topic. A ValueError from opening it names the bag and the remedy."""

    def __init__(self, path: Path, options: SourceOptions, warn: Callable[[str], Any]) -> None:
        self._options = options
        self._fitter = CameraFitter(lambda text: warn(f"{path}: {text}"))
        self._last_stamp: int | None = None
        with naming(path):
            self._bag = bag = Bag(path)
            try:
                self.topic = find_depth_topic(bag, options.topic)
                # The latest of each; frames recorded before the first one use the first.
                self._latest = {topic: bag.first_message(topic) for topic in self._side_topics()}
            except ValueError as error:
                bag.close()
                raise ValueError(f"{bag.damage}; {error}" if bag.damage else error) from None
        self.count = bag.topics[self.topic].messages
        self.rate = (
            (self.count - 1) / bag.duration if bag.duration and self.count > 1 else USUAL_RATE
        )

    def close(self) -> None:
        self._bag.close()

    def frames(self) -> Iterator[DepthFrame | ValueError]:
        index = 0
        with naming(self._bag.path):
            for record in self._bag.records([self.topic, *self._latest]):
                try:
                    if record.topic == self.topic:
                        index += 1
                        yield self._frame(index - 1, record)
                    else:
                        self._latest[record.topic] = self._bag.message(record)
                except ValueError as error:
                    place = f"frame {index - 1} of {self.topic}: " * (record.topic == self.topic)
                    yield ValueError(f"{self._bag.path}: {place}{error}")
            if self._bag.damage:
                raise ValueError(f"{self._bag.damage}; {index} frames could still be read")
            if index < self.count:
                raise ValueError(f"the bag lists {self.count} frames, but holds only {index}")

    def _side_topics(self) -> list[str]:
        bag, options = self._bag, self._options
        self._unit_topic = find_unit_topic(bag, self.topic)
        self._info_topic = (
            None if options.calibration else find_info_topic(bag, self.topic, options.info_topic)
        )
        return [topic for topic in (self._unit_topic, self._info_topic) if topic]

    def _frame(self, index: int, record: Record) -> DepthFrame:
        message = self._bag.message(record)
        depth = decode_depth(message)
        calibration = self._calibration(depth.shape[1], depth.shape[0])
        rectified = self._options.rectified
        camera = self._fitter.camera_for(
            depth,
            calibration,
            looks_rectified(self.topic) if rectified is None else rectified,
            self._options.depth_scale or calibration.raw.depth_scale or self._recorded_unit(),
        )
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        # A stamp that goes backwards starts another recording.
        follows = self._last_stamp is not None and stamp >= self._last_stamp
        self._last_stamp = stamp
        return DepthFrame(
            index,
            str(self._bag.path),
            depth,
            camera,
            follows,
            record.time,
            stamp,
            message.header.frame_id,
        )

    def _calibration(self, width: int, height: int) -> Calibration:
        given = self._options.calibration
        if given is None:
            info = self._latest[self._info_topic or ""]
            if info is None:
                raise ValueError(f"the CameraInfo on {self._info_topic} is corrupt")
            return Calibration.from_message(info)
        if given.size == (0, 0) and given.binning == (1, 1) and not any(given.roi):
            # Bare intrinsics are for the first frame's size, should the size change later.
            given = replace(given, size=(width, height))
            self._options = replace(self._options, calibration=given)
        return given

    def _recorded_unit(self) -> float | None:
        unit = self._latest.get(self._unit_topic or "")
        # Rounding gives back the 0.001 that was stored as a float32.
        return float(f"{unit.data:.6g}") if unit else None
