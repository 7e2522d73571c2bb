"""The messages that a depth camera's driver sends."""

import numpy as np
from numpy.typing import NDArray
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from range_seg_ros.camera import Camera
from range_seg_ros.io.camera_info import info_payload


def depth_message(depth: NDArray, header: Header) -> Image:
    """Of uint16 millimetres or float32 metres."""
    encoding = {np.dtype("<u2"): "16UC1", np.dtype("<f4"): "32FC1"}[depth.dtype]
    height, width = depth.shape
    message = Image(
        header=header, height=height, width=width, encoding=encoding, step=width * depth.itemsize
    )
    message.data.frombytes(depth.tobytes())
    return message


def info_message(camera: Camera, shape: tuple[int, ...]) -> CameraInfo:
    """For images of this shape."""
    return CameraInfo(**info_payload(camera, shape))
