"""Organized point clouds, from PointCloud2 messages and .pcd files, as depth with a camera."""

from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.io.cloud_rays import CloudCamera, camera_of
from range_seg_ros.io.depth_codecs import decoding
from range_seg_ros.limits import check_size

POINT_CLOUD = "sensor_msgs/msg/PointCloud2"

_FIELD_TYPES = dict(enumerate(("i1", "u1", "i2", "u2", "i4", "u4", "f4", "f8"), 1))
_READ_FIELDS = ("x", "y", "z", "rgb", "rgba")
_LONGEST_HEADER = 2**16  # bytes
_MOST_VALUES = 1024  # a point


class CloudView(NamedTuple):
    """A cloud as its camera saw it."""

    depth: NDArray
    camera: Camera
    turn: NDArray  # from the camera's optical axes to the cloud's
    color: NDArray | None


class CloudViewer:
    """Serves one stream, whose camera is fitted again only when it changes."""

    def __init__(self) -> None:
        self._fitted: CloudCamera | None = None

    def view(self, points: NDArray) -> CloudView:
        """Of H x W records with the fields x, y and z, and perhaps rgb or rgba."""
        names = points.dtype.names or ()
        if not set("xyz") <= set(names):
            raise ValueError("the cloud has no fields x, y and z")
        xyz = [points[axis] for axis in "xyz"]
        camera, turn, _, _ = self._fitted = camera_of(xyz, self._fitted)
        with np.errstate(all="ignore"):
            parts = [
                np.float32(share) * x for share, x in zip(turn[:, 2], xyz, strict=True) if share
            ]
            depth = sum(parts[1:], parts[0])
        packed = next((points[name] for name in ("rgb", "rgba") if name in names), None)
        has_color = packed is not None and packed.itemsize == 4
        return CloudView(depth, camera, turn, _unpacked(packed) if has_color else None)


def is_cloud(message: Any) -> bool:
    return hasattr(message, "point_step")


def cloud_points(message: Any) -> NDArray:
    """The H x W records of a PointCloud2, as a view of it."""
    width, height = int(message.width), int(message.height)
    _check_organized(width, height)
    order = ">" if message.is_bigendian else "<"
    fields = [f for f in message.fields if f.name in _READ_FIELDS and f.datatype in _FIELD_TYPES]
    layout: Any = {
        "names": [field.name for field in fields],
        "formats": [order + _FIELD_TYPES[field.datatype] for field in fields],
        "offsets": [field.offset for field in fields],
        "itemsize": message.point_step,
    }
    row_step = max(message.row_step, width * message.point_step)  # some drivers leave it at 0
    if len(message.data) < row_step * height:
        raise ValueError(
            f"data has {len(message.data)} bytes, but {height} rows of {row_step} take "
            f"{row_step * height}; the publisher sent a cut cloud or a wrong size"
        )
    with decoding("cloud"):
        steps = row_step, message.point_step
        return np.ndarray((height, width), np.dtype(layout), message.data, strides=steps)


def read_pcd(path: Path) -> NDArray:
    """The H x W records of a .pcd file."""
    from pypcd4 import MetaData, PointCloud  # slow to import

    with path.open("rb") as file:
        lines = file.read(_LONGEST_HEADER).decode("latin-1").splitlines()
        try:
            header = MetaData.parse_header(list(islice((n for n in lines if n[:1] != "#"), 10)))
        except (ValueError, IndexError):
            raise ValueError("it is not a PCD file of version 0.7, or its header is cut") from None
        _check_organized(header.width, header.height)
        if header.points != header.width * header.height or sum(header.count) > _MOST_VALUES:
            raise ValueError("the PCD header is corrupt: check POINTS, WIDTH, HEIGHT and COUNT")
        file.seek(0)
        with decoding("PCD"):
            return PointCloud.from_fileobj(file).pc_data.reshape(header.height, header.width)


def _check_organized(width: int, height: int) -> None:
    if 1 in (width, height):
        raise ValueError(
            f"the cloud is not organized: it is a list of {width * height} points, not an image's "
            "rows and columns; use the depth image, or have the driver keep the order (RealSense: "
            "pointcloud.ordered_pc, Orbbec: ordered_pc, PCL's filters: keep_organized)"
        )
    check_size(width, height)


def _unpacked(packed: Any) -> NDArray:
    """By PCL's custom, a float or an integer whose bits are 0x00RRGGBB."""
    import cv2  # slow to import

    words = packed.view(packed.dtype.byteorder + "u4").astype("<u4", order="C")
    return cv2.cvtColor(words.view(np.uint8).reshape(*words.shape, 4), cv2.COLOR_BGRA2RGB)
