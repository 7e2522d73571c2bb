"""A result's points and surfaces as payloads of sensor_msgs/PointCloud2."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.frame_axes import OPTICAL
from range_seg_ros.io.payloads import Deferred, Payload
from range_seg_ros.io.point_packing import pack_points

if TYPE_CHECKING:
    from range_seg_ros.result import Result

_POINT_FIELD_TYPES = {np.dtype("<u4"): 6, np.dtype("<f4"): 7}
_LABELLED = [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("label", "<u4")]
_COLOURED = [*_LABELLED, ("rgb", "<f4")]  # by PCL's custom, a float with the bits 0x00RRGGBB
_SURFACE_COUNTS = ("label", "kind", "pixels")
_SURFACE_NUMBERS = ("area", "offset", "rms", "radius")
_SURFACE_VECTORS = {"centroid": "", "normal": "normal_", "center": "center_", "axis": "axis_"}
_SURFACE_POINT = np.dtype(
    [(prefix + axis, "<f4") for prefix in _SURFACE_VECTORS.values() for axis in "xyz"]
    + [(name, "<f4") for name in _SURFACE_NUMBERS]
    + [(name, "<u4") for name in _SURFACE_COUNTS]
)


def surfaces_payload(result: "Result", turn: NDArray = OPTICAL) -> Payload:
    """One point per surface, at its centroid."""
    table = result.surfaces.table
    points = np.empty((1, len(table)), _SURFACE_POINT)
    for name in _SURFACE_COUNTS + _SURFACE_NUMBERS:
        points[name] = table[name]
    for name, prefix in _SURFACE_VECTORS.items():
        for axis, values in zip("xyz", turn @ table[name].T, strict=True):
            points[prefix + axis] = values
    return _cloud(points.shape, points.dtype, points.ravel().view(np.uint8), is_dense=True)


def coloured_points_payload(result: "Result", turn: NDArray = OPTICAL) -> Payload:
    """An organized cloud in the preview's colours, which PCL reads as PointXYZL or PointXYZRGBL."""
    return _organized(result, np.dtype(_COLOURED), result.preview, turn)


def points_payload(result: "Result") -> Payload:
    """An organized cloud without colour, for files."""
    cloud = _organized(result, np.dtype(_LABELLED), np.empty(0, np.uint8), OPTICAL)
    return cloud | {"data": np.asarray(cloud["data"])}


def _organized(result: "Result", point: np.dtype, rgb: NDArray, turn: NDArray) -> Payload:
    labels, xyz = result.labels, result.points
    data = Deferred(
        labels.size * point.itemsize, lambda to: pack_points(xyz, turn, labels, rgb, to)
    )
    return _cloud(labels.shape, point, data, is_dense=False)


def _cloud(shape: tuple[int, ...], point: np.dtype, data: Any, is_dense: bool) -> Payload:
    fields: Any = point.fields
    return {
        "height": shape[0],
        "width": shape[1],
        "fields": [
            {"name": name, "offset": offset, "datatype": _POINT_FIELD_TYPES[kind], "count": 1}
            for name, (kind, offset) in fields.items()
        ],
        "is_bigendian": False,
        "point_step": point.itemsize,
        "row_step": point.itemsize * shape[1],
        "data": data,
        "is_dense": is_dense,
    }
