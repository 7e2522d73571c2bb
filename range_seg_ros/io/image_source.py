"""The depth frames in a set of image files, each with the camera given or the one beside it."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from range_seg_ros.io.camera_files import read_calibration, read_depth_scale
from range_seg_ros.io.camera_info import Calibration, CameraFitter
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.folders import camera_file, pose_file
from range_seg_ros.io.image_files import depth_pages, read_depth
from range_seg_ros.io.organized_clouds import CloudViewer, read_pcd
from range_seg_ros.io.rotations import rigid
from range_seg_ros.io.side_files import read_color, read_pose
from range_seg_ros.io.sources import USUAL_RATE, DepthFrame, SourceOptions

_FIXED_FRAME = "world"  # for poses from files, unless the user names it


class ImageSource:
    """Reads the images of one folder in turn, or the `count` frames of one file."""

    rate = USUAL_RATE

    def __init__(
        self, images: list[Path], count: int, options: SourceOptions, warn: Callable[[str], Any]
    ) -> None:
        self._images, self._options = images, options
        self._reading = images[0]
        self._fitter = CameraFitter(lambda text: warn(f"{self._reading}: {text}"))
        self._clouds, self._warn, self._has_warned = CloudViewer(), warn, False
        self.count = count

    def close(self) -> None:
        """Nothing stays open between images."""

    def frames(self) -> Iterator[DepthFrame | ValueError]:
        if self.count == len(self._images):
            for index, image in enumerate(self._images):
                yield self._frame(index, image, partial(read_depth, image))
            return
        (stack,) = self._images
        with naming(stack), depth_pages(stack) as pages:
            for index, page in enumerate(pages):
                yield self._frame(index, stack, naming(f"{stack}: frame {index}")(page))

    def _frame(
        self, index: int, image: Path, read: Callable[[], NDArray]
    ) -> DepthFrame | ValueError:
        self._reading = image
        try:
            frame = (
                self._cloud(image) if image.suffix.lower() == ".pcd" else self._image(image, read())
            )
            if self.count == len(self._images):  # else no frame has side files of its own
                frame = self._with_side_files(frame, image)
            elif self._options.target_frame:
                raise ValueError(
                    f"{image}: a file of several frames has no poses for a target frame"
                )
        except ValueError as error:
            return error
        return replace(
            frame,
            index=index,
            source=str(image),
            follows=self._options.sequence and index > 0,
            time=round((1 + index / self.rate) * 1e9),  # to ROS, time 0 means "the latest"
        )

    def _image(self, image: Path, depth: NDArray) -> DepthFrame:
        calibration, scale = self._calibration(image)
        with naming(image):
            rectified = bool(self._options.rectified)
            return DepthFrame(depth, self._fitter.camera_for(depth, calibration, rectified, scale))

    def _cloud(self, file: Path) -> DepthFrame:
        with naming(file):
            depth, camera, turn, color = self._clouds.view(read_pcd(file))
        camera = self._fitter.with_unit(depth, camera, self._options.depth_scale)
        return DepthFrame(depth, camera, frame_id="cloud", turn=turn, color=color)

    def _with_side_files(self, frame: DepthFrame, image: Path) -> DepthFrame:
        if self._options.reads_pose_files and (pose := read_pose(image)) is not None:
            target = self._options.target_frame or _FIXED_FRAME
            frame = replace(frame, pose=pose @ rigid(frame.turn), target_frame=target)
        elif self._options.target_frame:
            raise ValueError(
                f"{image}: a target frame needs the camera's pose in {pose_file(image).name}"
            )
        try:
            if self._options.use_color is not False and frame.color is None:
                return replace(frame, color=read_color(image, frame.depth.shape))
        except ValueError as error:
            if not self._has_warned:
                self._warn(f"{error}; going on without colour for this frame and any like it")
            self._has_warned = True
        return frame

    def _calibration(self, image: Path) -> tuple[Calibration, float | None]:
        given, scale = self._options.calibration, self._options.depth_scale
        beside = camera_file(image)
        if given is None:
            if not beside.exists():
                raise ValueError(
                    f"{image}: its camera is not known; give --intrinsics FX FY CX CY or "
                    f"--camera FILE, or put fx, fy, cx and cy in {beside.name} beside it"
                )
            return read_calibration(beside), scale
        if not (scale or given.raw.depth_scale) and beside.exists():
            scale = read_depth_scale(beside)  # other intrinsics do not change the image's unit
        return given, scale
