"""Where a suction cup seals, and can get to without touching anything else."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from grasping.view import Grasp, View, rotation_along, spread_pixels, unit

CANDIDATES, MOST_CHECKED = 200, 12
ROUGHEST = 0.0012  # metres rms from a plane, under the cup
STEEPEST = np.radians(65)  # from the line of sight; depth is poor beyond
LEAST_SEEN = 0.8  # share of the pixels under the cup that must have depth
CLEARANCE = 0.003  # metres round the tool
STRAY_POINTS = 2  # so many in the tool's way are taken for noise
APART = 0.012  # metres between alternatives
_DISC = np.array([(v, u) for v in range(-4, 5) for u in range(-4, 5) if v * v + u * u <= 17]) / 4


class Cup(NamedTuple):
    """A cup on a tube as wide as itself, below a wider body."""

    radius: float = 0.0075
    tube_length: float = 0.15
    body_radius: float = 0.03
    bend: float = 20.0  # degrees by which the tool may lean from the surface's normal


def suction_grasps(view: View, region: np.ndarray, cup: Cup) -> Iterator[Grasp]:
    """Grasps within a mask of pixels, the most promising first."""
    own = region & view.seen
    if not own.any():
        return
    middle = view.points[own].mean(axis=0)
    radius = cup.radius / (view.pixel_angle * np.linalg.norm(middle))  # pixels
    whole = cv2.morphologyEx(np.pad(own, 3).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    room = cv2.distanceTransform(whole, cv2.DIST_L2, 5)[3:-3, 3:-3] / radius
    rows, columns = spread_pixels(own & (room > 1 + 1 / radius), CANDIDATES)
    down, across = np.rint(_DISC * radius).astype(int).T
    under = rows[:, None] + down, columns[:, None] + across
    centers, normals, roughness = _planes(view.points[under], own[under])

    facing = np.sum(normals * -unit(centers), axis=1)
    lever = np.linalg.norm(centers - middle, axis=1)
    quality = (
        facing
        * (1 - roughness / ROUGHEST)
        * (room[rows, columns] / 2.5).clip(max=1)
        / (1 + (lever / 0.05) ** 2)
    )
    quality *= (facing > np.cos(STEEPEST)) & (own[under].mean(axis=1) >= LEAST_SEEN)
    for _ in range(MOST_CHECKED):
        if not (quality > 0).any():
            return
        best = quality.argmax()
        for axis in _leanings(normals[best], -unit(centers[best]), np.radians(cup.bend)):
            grasp = Grasp(centers[best], rotation_along(axis), float(quality[best]))
            if _is_free(view, grasp, normals[best], cup):
                yield grasp
                break
        quality[np.linalg.norm(centers - centers[best], axis=1) < APART] = 0


def _planes(patches: np.ndarray, valid: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each patch's centre, its normal towards the camera, and its rms distance from that plane."""
    counts, valid = valid.sum(axis=1)[:, None], valid[..., None]
    centers = np.where(valid, patches, 0).sum(axis=1, dtype=float) / counts
    offsets = np.where(valid, patches - centers[:, None], 0)
    variances, axes = np.linalg.eigh(offsets.transpose(0, 2, 1) @ offsets / counts[..., None])
    normals = axes[..., 0] * -np.sign(np.sum(axes[..., 0] * centers, axis=1, keepdims=True))
    return centers, normals, np.sqrt(variances[:, 0].clip(0))


def _leanings(normal: np.ndarray, to_camera: np.ndarray, bend: float) -> Iterator[np.ndarray]:
    """The normal, and then an axis nearer to the line of sight, which is known to be free."""
    yield normal
    angle = np.arccos(min(normal @ to_camera, 1))
    if (lean := min(bend, angle)) > 0.01:
        yield unit(np.sin(angle - lean) * normal + np.sin(lean) * to_camera)


def _is_free(view: View, grasp: Grasp, normal: np.ndarray, cup: Cup) -> bool:
    x, y, z = points = view.obstacles_from(grasp.position, grasp.rotation)
    off_axis = x * x + y * y
    near = points[:, off_axis < (cup.radius + CLEARANCE) ** 2]
    at_tube = normal @ grasp.rotation @ near > CLEARANCE
    at_body = (off_axis < (cup.body_radius + CLEARANCE) ** 2) & (z > cup.tube_length - CLEARANCE)
    return np.count_nonzero(at_tube) + np.count_nonzero(at_body) <= STRAY_POINTS
