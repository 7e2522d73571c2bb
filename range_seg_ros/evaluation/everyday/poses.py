"""Rigid motions as 4x4 matrices. The world's z points up."""

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray


def at(x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> NDArray:
    """A turn about z, in radians, and then a shift."""
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.array([[cos, -sin, 0, x], [sin, cos, 0, y], [0, 0, 1, z], [0, 0, 0, 1]])


def turned(x: float = 0, y: float = 0, z: float = 0) -> NDArray:
    """The turn that has this rotation vector."""
    pose = np.eye(4)
    pose[:3, :3] = cv2.Rodrigues(np.array([x, y, z], float))[0]
    return pose


def carry(pose: NDArray, points: NDArray) -> NDArray:
    return points @ pose[:3, :3].T + pose[:3, 3]


def looking_at(target: ArrayLike, distance: float, azimuth: float, elevation: float) -> NDArray:
    """From an optical frame to the world. At azimuth 0 it looks along y; angles are in radians."""
    x, y, z = np.asarray(target, float)
    return at(x, y, z, azimuth) @ turned(x=-np.pi / 2 - elevation) @ at(z=-distance)
