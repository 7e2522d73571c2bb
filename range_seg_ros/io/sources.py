"""What every source of depth frames, a bag or a set of images, has in common."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Protocol

from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.io.camera_info import Calibration
from range_seg_ros.io.frame_axes import OPTICAL

if TYPE_CHECKING:
    from range_seg_ros.pipeline import Pipeline
    from range_seg_ros.result import Result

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
    frame_axes: str = "auto"
    target_frame: str = ""
    use_color: bool | None = None  # left open, files and clouds bring theirs, and topics do not
    reads_pose_files: bool = True
    color_topic: str | None = None
    mask_topic: str | None = None


def stream_options(values: Mapping[str, Any]) -> SourceOptions:
    """What the node's parameters say."""
    return SourceOptions(
        depth_scale=values["depth_scale"] or None,
        rectified={"true": True, "false": False}.get(values["rectified"]),
        frame_axes=values["frame_axes"],
        target_frame=values["target_frame"].strip().lstrip("/"),
        use_color=values["use_color"] or None,
    )


@dataclass(frozen=True)
class DepthFrame:
    """A depth image with all that belongs to it."""

    depth: NDArray
    camera: Camera
    index: int = 0  # in its source, counting frames that could not be read
    source: str = ""  # the file's path
    follows: bool = True  # whether it continues the last frame of its frame_id, keeping ids
    time: int = 0  # when it was recorded, in nanoseconds
    stamp: int | None = None  # from its header, in nanoseconds
    frame_id: str = "depth_optical_frame"
    turn: NDArray = field(default_factory=OPTICAL.view)  # from optical axes to that frame's
    color: NDArray | None = None
    mask: NDArray | None = None
    pose: NDArray | None = None  # from the optical frame to the target frame
    target_frame: str = ""

    def through(self, pipeline: "Pipeline") -> "Result":
        seconds = self.stamp / 1e9 if self.stamp else None  # some senders leave every stamp at 0
        return pipeline.process(
            self.depth, self.camera, color=self.color, pose=self.pose, stamp=seconds, mask=self.mask
        )


class Source(Protocol):
    count: int  # of frames
    rate: float  # frames a second

    def frames(self) -> Iterator[DepthFrame | ValueError]:
        """Each frame, or the reason why it is lost. Raises ValueError if the rest is lost too."""

    def close(self) -> None: ...
