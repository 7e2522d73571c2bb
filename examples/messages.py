"""Between messages and NumPy."""

import numpy as np
from geometry_msgs.msg import Point, Pose, Quaternion
from grasping.view import View
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header

_FIELD_TYPES = {PointField.FLOAT32: np.dtype("<f4"), PointField.UINT32: np.dtype("<u4")}
_PIXEL_TYPES = {"16UC1": "<u2", "32FC1": "<f4"}


def pixels(image: Image) -> np.ndarray:
    """One of range_seg's images, whose rows have no padding."""
    values = np.frombuffer(image.data, _PIXEL_TYPES[image.encoding])
    return values.reshape(image.height, image.width)


def records(cloud: PointCloud2) -> np.ndarray:
    """A cloud whose fields all have 4 bytes and no gaps, as a structured array."""
    point = [(field.name, _FIELD_TYPES[field.datatype]) for field in cloud.fields]
    return np.frombuffer(cloud.data, point).reshape(cloud.height, cloud.width)


def columns(rows: np.ndarray, names: str) -> np.ndarray:
    """Some fields of a structured array, side by side."""
    return np.stack([rows[name] for name in names.split()], axis=-1)


def view_of(points: PointCloud2, fitted_depth: Image) -> View:
    return View(columns(records(points), "x y z"), pixels(fitted_depth))


def cloud_message(header: Header, rows: np.ndarray) -> PointCloud2:
    codes = {kind: code for code, kind in _FIELD_TYPES.items()}
    cloud = PointCloud2(header=header, height=1, width=len(rows), is_dense=True)
    cloud.point_step, cloud.row_step = rows.itemsize, rows.nbytes
    cloud.fields = [
        PointField(name=name, offset=offset, datatype=codes[kind], count=1)
        for name, (kind, offset) in rows.dtype.fields.items()
    ]
    cloud.data.frombytes(rows.tobytes())
    return cloud


def pose_message(position: np.ndarray, quaternion: np.ndarray) -> Pose:
    return Pose(
        position=Point(**dict(zip("xyz", position.tolist(), strict=True))),
        orientation=Quaternion(**dict(zip("xyzw", quaternion.tolist(), strict=True))),
    )
