"""The output topics of the node and of written bags, and what each carries for a result."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.clouds import coloured_points_payload, objects_payload, surfaces_payload
from range_seg_ros.io.detections import DETECTIONS, detections_payload
from range_seg_ros.io.frame_axes import OPTICAL
from range_seg_ros.io.markers import marker_payloads
from range_seg_ros.io.payloads import Payload
from range_seg_ros.io.sources import DepthFrame

if TYPE_CHECKING:
    from range_seg_ros.result import Result

_IMAGE, _CLOUD = "sensor_msgs/msg/Image", "sensor_msgs/msg/PointCloud2"
_MARKERS = "visualization_msgs/msg/MarkerArray"
_ENCODINGS = {("B", 2): "mono8", ("B", 3): "rgb8", ("H", 2): "16UC1", ("f", 2): "32FC1"}


class Output(NamedTuple):
    message_type: str
    payload: Callable[..., Payload]  # of a result, and of a turn from frame_axes.TURNS
    per_pixel: bool = True  # whether its size grows with the image's
    in_target_frame: bool = False  # if there is one

    def frame_id(self, frame: DepthFrame) -> str:
        return (self.in_target_frame and frame.target_frame) or frame.frame_id


def image_payload(attribute: str, result: "Result", turn: NDArray = OPTICAL) -> Payload:
    """One of the result's images. Pixels are the same whichever way the frame's axes point."""
    image = getattr(result, attribute)
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": _ENCODINGS[image.dtype.char, image.ndim],
        "is_bigendian": 0,
        "step": image[0].nbytes,
        "data": image.ravel().view(np.uint8),
    }


def _image(attribute: str) -> Output:
    return Output(_IMAGE, partial(image_payload, attribute))


def _marker_array(result: "Result", turn: NDArray = OPTICAL) -> Payload:
    return {"markers": marker_payloads(result, turn)}


# In the order of sending, so that nothing waits behind the largest.
OUTPUTS = {
    "surfaces": Output(_CLOUD, surfaces_payload, per_pixel=False),
    "object_list": Output(_CLOUD, objects_payload, per_pixel=False),
    "labels": _image("labels"),
    "boundaries": _image("boundaries"),
    "objects": _image("objects"),
    "detections": Output(DETECTIONS, detections_payload, per_pixel=False, in_target_frame=True),
    "changes": _image("changes"),
    "markers": Output(_MARKERS, _marker_array, per_pixel=False),
    "edges": _image("edges"),
    "preview": _image("preview"),
    "fitted_depth": _image("fitted_depth"),
    "points": Output(_CLOUD, coloured_points_payload),
}
