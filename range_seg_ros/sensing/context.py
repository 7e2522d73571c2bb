"""Checks on what a caller may add to a depth image: colour, a pose, a stamp and a mask."""

import math
from dataclasses import replace
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike

from range_seg_ros.kernels.arrays import ColorImage, Transform
from range_seg_ros.sensing.observation import Observation

_ROTATION_TOLERANCE = 0.01  # on each entry of R^T R; poses are often typed with three decimals


def with_context(
    observation: Observation,
    color: ArrayLike | None,
    pose: ArrayLike | None,
    stamp: float | None,
    mask: ArrayLike | None,
) -> Observation:
    if color is None and pose is None and stamp is None and mask is None:
        return observation
    inverse, is_masked = observation.inverse, None
    if mask is not None:
        ignored = np.asarray(mask)
        if ignored.shape != inverse.shape or ignored.dtype.kind not in "buif":
            raise ValueError(
                f"mask must hold true or false for each depth pixel, in the shape {inverse.shape}, "
                f"but it is {ignored.dtype} of the shape {ignored.shape}"
            )
        is_masked = np.not_equal(ignored, 0, order="C")
        inverse = inverse * ~is_masked
    if stamp is not None and not (isinstance(stamp, Real) and math.isfinite(stamp)):
        raise ValueError(f"stamp must be a finite number of seconds, not {stamp!r}")
    return replace(
        observation,
        inverse=inverse,
        color=None if color is None else _checked_color(color, inverse.shape),
        pose=None if pose is None else _checked_pose(pose),
        stamp=None if stamp is None else float(stamp),
        mask=is_masked,
    )


def _checked_color(color: ArrayLike, shape: tuple[int, ...]) -> ColorImage:
    image = np.asarray(color)
    if image.shape != (*shape, 3) or image.dtype != np.uint8:
        raise ValueError(
            f"color must be uint8 RGB on the depth's pixel grid, in the shape {(*shape, 3)}, but "
            f"it is {image.dtype} of the shape {image.shape}; register it to the depth first"
        )
    return image.copy()  # the caller may reuse its buffer


def _checked_pose(pose: ArrayLike) -> Transform:
    matrix = np.array(pose, np.float64, order="C")
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        raise ValueError(f"pose must be a 4x4 matrix of finite numbers, not {matrix.tolist()}")
    rotation = matrix[:3, :3]
    skew = np.abs(rotation.T @ rotation - np.eye(3)).max()
    if skew > _ROTATION_TOLERANCE or np.linalg.det(rotation) < 0 or matrix[3, :3].any():
        raise ValueError(
            "pose must be a rotation and a translation in metres, with the translation in the "
            f"last column and 0 0 0 1 in the last row, not {matrix.round(3).tolist()}"
        )
    matrix[:3, :3] = rotation @ (1.5 * np.eye(3) - 0.5 * rotation.T @ rotation)  # undoes rounding
    matrix[3, 3] = 1.0
    return matrix
