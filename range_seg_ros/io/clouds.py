"""A result's points, surfaces and objects as payloads of sensor_msgs/PointCloud2."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.frame_axes import OPTICAL
from range_seg_ros.io.payloads import Deferred, Payload
from range_seg_ros.io.point_packing import pack_points
from range_seg_ros.io.rotations import quaternion_of

if TYPE_CHECKING:
    from range_seg_ros.result import Result

_POINT_FIELD_TYPES = {np.dtype("<u4"): 6, np.dtype("<f4"): 7}
_LABELLED = [("x", "<f4"), ("y", "<f4"), ("z", "<f4"), ("label", "<u4")]
_COLOURED = [*_LABELLED, ("rgb", "<f4")]  # by PCL's custom, a float with the bits 0x00RRGGBB
_SURFACE_COUNTS = ("label", "kind", "pixels", "role")
_SURFACE_NUMBERS = ("area", "offset", "rms", "radius")
_SURFACE_VECTORS = {"centroid": "", "normal": "normal_", "center": "center_", "axis": "axis_"}
_SURFACE_POINT = np.dtype(
    [(prefix + axis, "<f4") for prefix in _SURFACE_VECTORS.values() for axis in "xyz"]
    + [(name, "<f4") for name in _SURFACE_NUMBERS]
    + [(name, "<u4") for name in _SURFACE_COUNTS]
    + [("object", "<u4")]
)
_MOST_NEIGHBOURS = 4  # ids of the objects under and on one; its counts tell of any more
_OBJECT_NUMBERS = ("x", "y", "z", "qx", "qy", "qz", "qw", "size_x", "size_y", "size_z")
_OBJECT_POINT = np.dtype(
    [(name, "<f4") for name in (*_OBJECT_NUMBERS, "score", "age")]
    + [(name, "<u4") for name in ("label", "pixels", "support", "cut")]
    + [
        (f"{name}_{part}", "<u4")
        for name in ("rests_on", "covered_by")
        for part in ("count", *range(_MOST_NEIGHBOURS))
    ]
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
    owners = {label: thing.label for thing in result.object_list for label in thing.surfaces}
    points["object"] = [owners.get(label, 0) for label in table["label"].tolist()]
    return _listed(points)


def objects_payload(result: "Result", turn: NDArray = OPTICAL) -> Payload:
    """One point per object, at the centre of its box."""
    rows = [
        (
            *(turn @ thing.center).tolist(),
            *quaternion_of(turn @ thing.rotation),
            *thing.size.tolist(),
            *(thing.score, thing.age, thing.label, thing.pixels, thing.support, thing.cut),
            *_counted(thing.rests_on),
            *_counted(thing.covered_by),
        )
        for thing in result.object_list
    ]
    return _listed(np.array(rows, _OBJECT_POINT)[None])


def coloured_points_payload(result: "Result", turn: NDArray = OPTICAL) -> Payload:
    """An organized cloud in the camera's colours, or else the preview's: PCL's PointXYZRGBL."""
    color = result.observation.color
    return _organized(result, np.dtype(_COLOURED), result.preview if color is None else color, turn)


def points_payload(result: "Result") -> Payload:
    """An organized cloud for files, with colour only if the camera gave it."""
    if result.observation.color is None:
        cloud = _organized(result, np.dtype(_LABELLED), np.empty(0, np.uint8), OPTICAL)
    else:
        cloud = coloured_points_payload(result)
    return cloud | {"data": np.asarray(cloud["data"])}


def _counted(ids: tuple[int, ...]) -> tuple[int, ...]:
    return (len(ids), *(*ids, *[0] * _MOST_NEIGHBOURS)[:_MOST_NEIGHBOURS])


def _listed(points: NDArray) -> Payload:
    return _cloud(points.shape, points.dtype, points.ravel().view(np.uint8), is_dense=True)


def _organized(result: "Result", point: np.dtype, rgb: NDArray, turn: NDArray) -> Payload:
    labels, seen = result.labels, result.observation
    data = Deferred(
        labels.size * point.itemsize, lambda to: pack_points(seen, turn, labels, rgb, to)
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
