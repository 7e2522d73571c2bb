"""The depth frames in a set of image files, each with the camera given or the one beside it."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from range_seg_ros.io.camera_files import read_calibration, read_depth_scale
from range_seg_ros.io.camera_info import Calibration, CameraFitter
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.folders import camera_file
from range_seg_ros.io.image_files import depth_pages, read_depth
from range_seg_ros.io.sources import USUAL_RATE, DepthFrame, SourceOptions


class ImageSource:
    """Reads the images of one folder in turn, or the `count` frames of one file."""

    rate = USUAL_RATE

    def __init__(
        self, images: list[Path], count: int, options: SourceOptions, warn: Callable[[str], Any]
    ) -> None:
        self._images, self._options = images, options
        self._reading = images[0]
        self._fitter = CameraFitter(lambda text: warn(f"{self._reading}: {text}"))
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
            depth = read()
            calibration, scale = self._calibration(image)
            with naming(image):
                camera = self._fitter.camera_for(
                    depth, calibration, bool(self._options.rectified), scale
                )
        except ValueError as error:
            return error
        follows = self._options.sequence and index > 0
        time = round((1 + index / self.rate) * 1e9)  # to ROS, time 0 means "the latest"
        return DepthFrame(index, str(image), depth, camera, follows, time)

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
