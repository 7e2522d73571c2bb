"""What the planners are given, and what they return. Lengths are metres, from the camera."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation


class Grasp(NamedTuple):
    """The rotation's z axis points out of the object, along the straight way in and out."""

    position: np.ndarray
    rotation: np.ndarray
    quality: float  # from 0 to 1; a ranking, not a probability
    opening: float = 0.0  # between the fingers on their way in

    @property
    def quaternion(self) -> np.ndarray:
        return Rotation.from_matrix(self.rotation).as_quat()


class View:
    """An organized cloud: H x W x 3 points, with NaN where there is no depth."""

    def __init__(self, measured: np.ndarray, fitted_depth: np.ndarray) -> None:
        """Points slide along their rays onto the fitted surfaces, which removes the noise."""
        misfit = np.nansum(np.abs(measured[::8, ::8] - fitted_depth[::8, ::8, None]), axis=(0, 1))
        scale = fitted_depth / measured[..., misfit.argmin()]  # depth is z, but x in Gazebo
        self.points = measured * np.where(np.isfinite(scale), scale, 1)[..., None]
        self.seen = np.isfinite(self.points[..., 0])

    @cached_property
    def pixel_angle(self) -> float:
        """Radians between the rays of neighbouring pixels."""
        return float(np.nanmedian(np.linalg.norm(np.diff(unit(self.points[::8]), axis=1), axis=2)))

    @cached_property
    def obstacles(self) -> np.ndarray:
        """3 x N: a quarter of the points, which is enough to find collisions."""
        return self.sparse(self.points).T.copy()

    def sparse(self, image: np.ndarray) -> np.ndarray:
        """An image's values at the obstacles."""
        return image[::2, ::2][self.seen[::2, ::2]]

    def obstacles_from(self, position: np.ndarray, rotation: np.ndarray) -> np.ndarray:
        """Their x, y and z in a tool's frame."""
        turn = rotation.T.astype(np.float32)
        return turn @ self.obstacles - (turn @ position.astype(np.float32))[:, None]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def rotation_along(z: np.ndarray) -> np.ndarray:
    """Some rotation whose third column is this unit vector."""
    y = unit(np.cross(z, np.eye(3)[np.abs(z).argmin()]))
    return np.column_stack([np.cross(y, z), y, z])


def spread_pixels(mask: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows and columns of about so many of a mask's pixels, scattered evenly over it."""
    rows, columns = np.nonzero(mask)
    golden = np.arange(count if len(rows) else 0) * (np.sqrt(5) - 1) / 2 % 1
    chosen = np.unique((golden * len(rows)).astype(int))
    return rows[chosen], columns[chosen]
