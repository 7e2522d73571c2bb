"""From one camera's depth images or clouds, live or in a bag, to frames for the pipeline."""

from collections.abc import Callable
from typing import Any

from range_seg_ros.io.camera_info import Calibration, CameraFitter, looks_rectified
from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.frame_axes import TURNS, axes_of
from range_seg_ros.io.headers import frame_of, stamp_of
from range_seg_ros.io.organized_clouds import CloudViewer, cloud_points, is_cloud
from range_seg_ros.io.sources import DepthFrame, SourceOptions


class FrameDecoder:
    def __init__(self, warn: Callable[[str], Any]) -> None:
        self._fitter, self._clouds = CameraFitter(warn), CloudViewer()

    def frame(
        self,
        message: Any,
        topic: str,
        calibration: Callable[[tuple[int, ...]], Calibration],
        options: SourceOptions,
    ) -> DepthFrame:
        """`calibration` is asked with an image's shape. A cloud needs none."""
        if is_cloud(message):
            depth, camera, turn, color = self._clouds.view(cloud_points(message))
            camera = self._fitter.with_unit(depth, camera, options.depth_scale)
        else:
            depth, color = decode_depth(message), None
            rectified = looks_rectified(topic) if options.rectified is None else options.rectified
            known = calibration(depth.shape)
            camera = self._fitter.camera_for(depth, known, rectified, options.depth_scale)
            turn = TURNS[axes_of(frame_of(message), options.frame_axes)]
        stamp, frame_id = stamp_of(message), message.header.frame_id
        return DepthFrame(depth, camera, stamp=stamp, frame_id=frame_id, turn=turn, color=color)
