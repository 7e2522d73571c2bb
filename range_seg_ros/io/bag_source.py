"""The depth frames of a bag, each with the camera that was current when it was recorded."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from range_seg_ros.io.bag_side_inputs import BagSideInputs
from range_seg_ros.io.bag_topics import find_depth_topic, find_info_topic, find_unit_topic
from range_seg_ros.io.bags import Bag, deserialize
from range_seg_ros.io.camera_info import Calibration
from range_seg_ros.io.cut_bags import Record
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.headers import frame_of
from range_seg_ros.io.message_frames import FrameDecoder
from range_seg_ros.io.organized_clouds import POINT_CLOUD
from range_seg_ros.io.sources import USUAL_RATE, DepthFrame, SourceOptions

_PATIENCE = 10**9  # nanoseconds of recording for which a frame waits for its pose, colour and mask
_MOST_WAITING = 100  # frames
_MOST_CAMERAS = 16


class _Waiting(NamedTuple):
    frame: DepthFrame
    message: Any


class BagSource:
    """Streams one depth topic. A ValueError from opening it names the bag and the remedy."""

    def __init__(self, path: Path, options: SourceOptions, warn: Callable[[str], Any]) -> None:
        self._options = options
        self._warn = lambda text: warn(f"{path}: {text}")
        self._decoder_of = lru_cache(_MOST_CAMERAS)(lambda frame_id: FrameDecoder(self._warn))
        self._last_stamps: dict[str, int] = {}
        self._infos: dict[str, Any] = {}  # the latest of each frame_id
        with naming(path):
            self._bag = bag = Bag(path, self._warn)
            try:
                self.topic = find_depth_topic(bag, options.topic)
                self._unit_topic = find_unit_topic(bag, self.topic) or ""
                self._info_topic = (
                    ""
                    if options.calibration or bag.topics[self.topic].type == POINT_CLOUD
                    else find_info_topic(bag, self.topic, options.info_topic)
                )
                self._beside = BagSideInputs(bag, self.topic, options, self._warn)
            except ValueError as error:
                bag.close()
                raise ValueError(f"{bag.damage}; {error}" if bag.damage else error) from None
        # Frames recorded before the first unit or CameraInfo use the first.
        self._unit = next(bag.messages(self._unit_topic), None)
        for info in islice(bag.messages(self._info_topic), 1):
            self._infos[frame_of(info)] = info
        self.count = bag.topics[self.topic].messages
        self.rate = (
            (self.count - 1) / bag.duration if bag.duration and self.count > 1 else USUAL_RATE
        )

    def close(self) -> None:
        self._bag.close()

    def frames(self) -> Iterator[DepthFrame | ValueError]:
        bag, index = self._bag, 0
        waiting: deque[_Waiting] = deque()
        topics = [self.topic, self._info_topic, self._unit_topic, *self._beside.topics]
        with naming(bag.path):
            for record in bag.records(topics):
                try:
                    if record.topic == self.topic:
                        index += 1
                        waiting.append(self._frame(index - 1, record))
                    elif record.topic == self._unit_topic:
                        self._unit = deserialize(record)
                    elif record.topic == self._info_topic:
                        info = deserialize(record)
                        self._infos[frame_of(info)] = info
                    if record.topic in self._beside.topics:
                        self._beside.add(record)
                except ValueError as error:
                    yield self._loss(error, index - 1 if record.topic == self.topic else None)
                while waiting and (
                    len(waiting) > _MOST_WAITING
                    or record.time - waiting[0].frame.time > _PATIENCE
                    or not self._beside.awaits(waiting[0].message)
                ):
                    yield self._completed(waiting.popleft().frame)
            yield from (self._completed(each.frame) for each in waiting)
            if bag.damage:
                raise ValueError(f"{bag.damage}; {index} frames could still be read")
            if index < (promised := bag.promised(self.topic)):
                raise ValueError(f"the bag lists {promised} frames, but holds only {index}")

    def _frame(self, index: int, record: Record) -> _Waiting:
        message, options = deserialize(record), self._options
        frame_id, given = frame_of(message), options.calibration
        if not (options.depth_scale or (given and given.raw.depth_scale)):
            options = replace(options, depth_scale=self._recorded_unit())
        calibration = partial(self._calibration, frame_id)
        frame = self._decoder_of(frame_id).frame(message, self.topic, calibration, options)
        # A stamp that goes backwards starts another recording.
        follows = (stamp := frame.stamp or 0) >= self._last_stamps.get(frame_id, math.inf)
        self._last_stamps[frame_id] = stamp
        source = str(self._bag.path)
        frame = replace(frame, index=index, source=source, follows=follows, time=record.time)
        return _Waiting(frame, message)

    def _completed(self, frame: DepthFrame) -> DepthFrame | ValueError:
        try:
            return self._beside.complete(frame)
        except ValueError as error:
            return self._loss(error, frame.index)

    def _loss(self, error: ValueError, index: int | None) -> ValueError:
        place = "" if index is None else f"frame {index} of {self.topic}: "
        return ValueError(f"{self._bag.path}: {place}{error}")

    def _calibration(self, frame_id: str, shape: tuple[int, ...]) -> Calibration:
        return self._given(shape) or Calibration.from_message(self._info(frame_id))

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
            first.setdefault(frame_of(info), info)
        return first

    @cached_property
    def _is_one_camera(self) -> bool:
        """Whether the two topics merely name one camera differently, as some drivers do."""
        theirs, *more = self._first_infos
        ours, *others = set(map(frame_of, self._bag.messages(self.topic)))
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
