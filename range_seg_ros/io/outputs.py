"""The node's image and point-cloud messages as plain values, for the node and for written bags.

Each payload maps the message's field names to values, all but `header`. `data` is a flat uint8
array, and `fields` is a list of such mappings for PointField.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel

if TYPE_CHECKING:
    from range_seg_ros.result import Result

Payload = dict[str, Any]

# Each topic is named after the attribute of Result that it carries.
IMAGE_TOPICS = {
    "labels": "16UC1",
    "boundaries": "mono8",
    "preview": "rgb8",
    "objects": "16UC1",
    "edges": "mono8",
    "fitted_depth": "32FC1",
}

_POINT_FIELD_TYPES = {np.dtype("<u4"): 6, np.dtype("<f4"): 7}
_LABELLED_POINT = np.dtype([("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("label", "<u4")])
_SURFACE_COUNTS = ("label", "kind", "pixels")
_SURFACE_NUMBERS = ("area", "offset", "rms", "radius")
_SURFACE_VECTORS = {"centroid": "", "normal": "normal_", "center": "center_", "axis": "axis_"}
_SURFACE_POINT = np.dtype(
    [(prefix + axis, "<f4") for prefix in _SURFACE_VECTORS.values() for axis in "xyz"]
    + [(name, "<f4") for name in _SURFACE_NUMBERS]
    + [(name, "<u4") for name in _SURFACE_COUNTS]
)


def image_payload(topic: str, result: "Result") -> Payload:
    """The sensor_msgs/Image of one of IMAGE_TOPICS."""
    image = getattr(result, topic)
    return {
        "height": image.shape[0],
        "width": image.shape[1],
        "encoding": IMAGE_TOPICS[topic],
        "is_bigendian": 0,
        "step": image[0].nbytes,
        "data": _as_bytes(image),
    }


def surfaces_payload(result: "Result") -> Payload:
    """A sensor_msgs/PointCloud2 with one point per surface, at its centroid."""
    table = result.surfaces.table
    points = np.empty((1, len(table)), _SURFACE_POINT)
    for name in _SURFACE_COUNTS + _SURFACE_NUMBERS:
        points[name] = table[name]
    for name, prefix in _SURFACE_VECTORS.items():
        for index, axis in enumerate("xyz"):
            points[prefix + axis] = table[name][:, index]
    return _cloud_payload(points, is_dense=True)


def points_payload(result: "Result") -> Payload:
    """An organized sensor_msgs/PointCloud2 that PCL reads as PointXYZL."""
    packed = np.empty((*result.labels.shape, 4), np.uint32)
    _pack_points(result.points.view(np.uint32).ravel(), result.labels.ravel(), packed.ravel())
    return _cloud_payload(packed.view(_LABELLED_POINT)[..., 0], is_dense=False)


CLOUD_TOPICS: dict[str, Callable[["Result"], Payload]] = {
    "surfaces": surfaces_payload,
    "points": points_payload,
}


def warm_up() -> None:
    """Compile or load the point packer, so that the first frame does not wait for it."""
    _pack_points(np.zeros(0, np.uint32), np.zeros(0, np.uint16), np.zeros(0, np.uint32))


def _cloud_payload(points: NDArray, is_dense: bool) -> Payload:
    fields: Any = points.dtype.fields
    return {
        "height": points.shape[0],
        "width": points.shape[1],
        "fields": [
            {"name": name, "offset": offset, "datatype": _POINT_FIELD_TYPES[kind], "count": 1}
            for name, (kind, offset) in fields.items()
        ],
        "is_bigendian": False,
        "point_step": points.itemsize,
        "row_step": points.itemsize * points.shape[1],
        "data": _as_bytes(points),
        "is_dense": is_dense,
    }


def _as_bytes(array: NDArray) -> NDArray[np.uint8]:
    return array.ravel().view(np.uint8)


@kernel
def _pack_points(xyz: NDArray, labels: NDArray, packed: NDArray) -> None:
    for pixel in range(labels.size):
        for axis in range(3):
            packed[4 * pixel + axis] = xyz[3 * pixel + axis]
        packed[4 * pixel + 3] = labels[pixel]
