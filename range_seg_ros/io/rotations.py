"""Rotations as ROS writes them. SciPy has these, but importing it would stall a stream."""

from collections.abc import Sequence
from math import hypot

import numpy as np
from numpy.typing import ArrayLike, NDArray

from range_seg_ros.io.payloads import Payload


def quaternion_of(rotation: NDArray) -> tuple[float, float, float, float]:
    """x, y, z and w."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Each row is the quaternion times 4x, 4y, 4z or 4w. The longest is the most exact.
    multiples = [
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    ]
    diagonal = [multiples[0][0], multiples[1][1], multiples[2][2], multiples[3][3]]
    x, y, z, w = multiples[diagonal.index(max(diagonal))]
    length = hypot(x, y, z, w)
    return x / length, y / length, z / length, w / length


def matrix_of(pose: Sequence[float]) -> NDArray[np.float64]:
    """4x4, from x, y and z and a quaternion of any length."""
    tx, ty, tz, x, y, z, w = pose
    s = 2 / (x * x + y * y + z * z + w * w)
    return np.array(
        [
            [1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w), tx],
            [s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w), ty],
            [s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y), tz],
            [0, 0, 0, 1],
        ]
    )


def rigid(rotation: NDArray) -> NDArray[np.float64]:
    """4x4, without a translation."""
    matrix = np.eye(4)
    matrix[:3, :3] = rotation
    return matrix


def vector_payload(vector: ArrayLike) -> Payload:
    x, y, z = np.asarray(vector, float).tolist()
    return {"x": x, "y": y, "z": z}


def pose_payload(position: NDArray, rotation: NDArray) -> Payload:
    """A geometry_msgs/Pose."""
    x, y, z, w = quaternion_of(rotation)
    return {"position": vector_payload(position), "orientation": {"x": x, "y": y, "z": z, "w": w}}
