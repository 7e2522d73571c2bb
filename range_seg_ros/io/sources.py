"""What every source of depth frames, a bag or a set of images, has in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Protocol

from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.io.camera_info import Calibration

USUAL_RATE = 30.0  # frames a second, where the input does not say


@dataclass(frozen=True)
class SourceOptions:
    """What the user says about the input. Each one that is set overrides what the input says."""

    calibration: Calibration | None = None
    depth_scale: float | None = None
    rectified: bool | None = None
    topic: str | None = None
    info_topic: str | None = None
    sequence: bool = False  # whether images are a recording; a bag always is


@dataclass(frozen=True)
class DepthFrame:
    index: int  # in its source, counting frames that could not be read
    source: str  # the file's path
    depth: NDArray
    camera: Camera
    follows: bool  # whether it continues the last frame of its frame_id, so that ids are kept
    time: int  # when it was recorded, in nanoseconds
    stamp: int | None = None  # from its header, in nanoseconds
    frame_id: str = "depth_optical_frame"


class Source(Protocol):
    count: int  # of frames
    rate: float  # frames a second

    def frames(self) -> Iterator[DepthFrame | ValueError]:
        """Each frame, or the reason why it is lost. Raises ValueError if the rest is lost too."""

    def close(self) -> None: ...
