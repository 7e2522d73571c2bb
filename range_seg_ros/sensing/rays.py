"""The direction in which each pixel looks: its point is z * (x, y, 1)."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import RAY_TABLE_DEGREE, Camera
from range_seg_ros.kernels.arrays import FloatImage

_UNDISTORT_ITERATIONS = 30  # OpenCV's default of 5 leaves whole pixels in a wide lens's corners
_UNDISTORT_TOLERANCE = 1e-4  # pixels
_WIDEST_RAY = 50.0  # tan(88.9 degrees); a lens model can diverge outside its calibrated field


class Rays(NamedTuple):
    """Two float32 images, shared between frames: never write to them."""

    x: FloatImage
    y: FloatImage


@lru_cache(maxsize=8)
def pixel_rays(camera: Camera, shape: tuple[int, ...]) -> Rays:
    """The ray of every pixel of an image of this shape."""
    x = ((np.arange(shape[1]) - camera.cx) / camera.fx).astype(np.float32)
    y = ((np.arange(shape[0]) - camera.cy) / camera.fy).astype(np.float32)
    if not (camera.distortion or camera.fisheye or camera.ray_table):
        return Rays(
            *np.meshgrid(x.clip(-_WIDEST_RAY, _WIDEST_RAY), y.clip(-_WIDEST_RAY, _WIDEST_RAY))
        )
    if camera.ray_table:
        grid = _from_table(camera, x, y)
    else:
        grid = _undistort(camera, np.dstack(np.meshgrid(x, y)))
    grid = np.nan_to_num(grid).clip(-_WIDEST_RAY, _WIDEST_RAY)
    return Rays(grid[..., 0].copy(), grid[..., 1].copy())


def _from_table(camera: Camera, x: NDArray, y: NDArray) -> NDArray[np.float32]:
    terms = RAY_TABLE_DEGREE + 1
    across, down = (np.vander(axis.astype(float), terms, increasing=True) for axis in (x, y))
    right, below, ahead = down @ np.reshape(camera.ray_table, (3, terms, terms)) @ across.T
    ahead = np.maximum(ahead, 1 / _WIDEST_RAY)
    return np.dstack([right / ahead, below / ahead]).astype(np.float32)


def _undistort(camera: Camera, grid: NDArray[np.float32]) -> NDArray[np.float32]:
    import cv2  # slow to import, and most depth images are rectified

    points = grid.reshape(-1, 1, 2)
    coefficients = np.zeros(4 if camera.fisheye else 14)
    coefficients[: len(camera.distortion)] = camera.distortion
    stop = (
        cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS,
        _UNDISTORT_ITERATIONS,
        _UNDISTORT_TOLERANCE / camera.fx,
    )
    if camera.fisheye:
        rays = cv2.fisheye.undistortPoints(points, np.eye(3), coefficients)
    else:
        # OpenCV 4 gives the form that takes a stopping rule a name of its own.
        undistort: Any = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)
        rays = undistort(points, np.eye(3), coefficients, R=None, P=None, criteria=stop)
    return np.asarray(rays, np.float32).reshape(grid.shape)
