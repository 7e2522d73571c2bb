"""The depth frames of a bag, each with the camera that was current when it was recorded."""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from typing import Any

from range_seg_ros.io.bag_topics import find_depth_topic, find_info_topic, find_unit_topic
from range_seg_ros.io.bags import Bag, deserialize
from range_seg_ros.io.camera_info import Calibration, CameraFitter, looks_rectified
from range_seg_ros.io.cut_bags import Record
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.sources import USUAL_RATE, DepthFrame, SourceOptions


class BagSource:
    """Streams one depth topic. A ValueError from opening it names the bag and the remedy."""

    def __init__(self, path: Path, options: SourceOptions, warn: Callable[[str], Any]) -> None:
        self._options = options
        self._warn = lambda text: warn(f"{path}: {text}")
        self._fitter = CameraFitter(self._warn)
        self._last_stamps: dict[str, int] = {}
        self._infos: dict[str, Any] = {}  # the latest of each frame_id
        with naming(path):
            self._bag = bag = Bag(path, self._warn)
            try:
                self.topic = find_depth_topic(bag, options.topic)
                self._unit_topic = find_unit_topic(bag, self.topic) or ""
                self._info_topic = (
                    ""
                    if options.calibration
                    else find_info_topic(bag, self.topic, options.info_topic)
                )
            except ValueError as error:
                bag.close()
                raise ValueError(f"{bag.damage}; {error}" if bag.damage else error) from None
        # Frames recorded before the first unit or CameraInfo use the first.
        self._unit = next(bag.messages(self._unit_topic), None)
        for info in islice(bag.messages(self._info_topic), 1):
            self._infos[_frame_id(info)] = info
        self.count = bag.topics[self.topic].messages
        self.rate = (
            (self.count - 1) / bag.duration if bag.duration and self.count > 1 else USUAL_RATE
        )

    def close(self) -> None:
        self._bag.close()

    def frames(self) -> Iterator[DepthFrame | ValueError]:
        bag, index = self._bag, 0
        with naming(bag.path):
            for record in bag.records([self.topic, self._info_topic, self._unit_topic]):
                try:
                    if record.topic == self.topic:
                        index += 1
                        yield self._frame(index - 1, record)
                    elif record.topic == self._unit_topic:
                        self._unit = deserialize(record)
                    else:
                        info = deserialize(record)
                        self._infos[_frame_id(info)] = info
                except ValueError as error:
                    place = f"frame {index - 1} of {self.topic}: " * (record.topic == self.topic)
                    yield ValueError(f"{bag.path}: {place}{error}")
            if bag.damage:
                raise ValueError(f"{bag.damage}; {index} frames could still be read")
            if index < (promised := bag.promised(self.topic)):
                raise ValueError(f"the bag lists {promised} frames, but holds only {index}")

    def _frame(self, index: int, record: Record) -> DepthFrame:
        message = deserialize(record)
        depth, frame_id = decode_depth(message), _frame_id(message)
        calibration = self._given(depth.shape) or Calibration.from_message(self._info(frame_id))
        rectified = self._options.rectified
        camera = self._fitter.camera_for(
            depth,
            calibration,
            looks_rectified(self.topic) if rectified is None else rectified,
            self._options.depth_scale or calibration.raw.depth_scale or self._recorded_unit(),
        )
        stamp = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        # A stamp that goes backwards starts another recording.
        follows = stamp >= self._last_stamps.get(frame_id, math.inf)
        self._last_stamps[frame_id] = stamp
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

    def _given(self, shape: tuple[int, ...]) -> Calibration | None:
        given = self._options.calibration
        if given and given.size == (0, 0) and given.binning == (1, 1) and not any(given.roi):
            # Bare intrinsics are for the first frame's size, should the size change later.
            given = replace(given, size=(shape[1], shape[0]))
            self._options = replace(self._options, calibration=given)
        return given

    def _info(self, frame_id: str) -> Any:
        """The CameraInfo of a frame's own camera."""
        if info := self._infos.get(frame_id) or self._first_infos.get(frame_id):
            return info
        if not self._first_infos:
            raise ValueError(f"the CameraInfo on {self._info_topic} is corrupt")
        if self._is_one_camera:
            return next(iter(self._infos.values()))
        raise ValueError(
            f"its frame_id is {frame_id!r}, but {self._info_topic} calibrates only "
            f"{', '.join(map(repr, islice(self._first_infos, 5)))}; record each camera's "
            "CameraInfo, or give one for all frames with --camera FILE"
        )

    @cached_property
    def _first_infos(self) -> dict[str, Any]:
        first: dict[str, Any] = {}
        for info in self._bag.messages(self._info_topic):
            first.setdefault(_frame_id(info), info)
        return first

    @cached_property
    def _is_one_camera(self) -> bool:
        """Whether the two topics merely name one camera differently, as some drivers do."""
        theirs, *more = self._first_infos
        ours, *others = set(map(_frame_id, self._bag.messages(self.topic)))
        if more or others:
            return False
        if ours and theirs and not self._options.info_topic:
            self._warn(
                f"the depth has the frame_id {ours!r} and its CameraInfo {theirs!r}; "
                "taking them to be one camera"
            )
        return True

    def _recorded_unit(self) -> float | None:
        if not self._unit_topic:
            return None
        with suppress(ValueError):
            # A Float32 in ROS 1 bags, where rounding gives back 0.001, and a String in newer ones.
            if 0 < (unit := float(f"{float(getattr(self._unit, 'data', 0)):.6g}")) < math.inf:
                return unit
        raise ValueError(f"{self._unit_topic} holds no depth unit; give it with --depth-scale")


def _frame_id(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")
