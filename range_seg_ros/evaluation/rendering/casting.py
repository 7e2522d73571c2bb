"""What each pixel of a perfect camera sees."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.rendering.solids import Face, Part
from range_seg_ros.sensing.rays import Rays


class View(NamedTuple):
    """Exact images, in the camera's frame. Vectors have shape (3, H, W)."""

    directions: NDArray  # each pixel's point is depth * direction
    depth: NDArray
    normals: NDArray  # facing the camera
    face: NDArray  # index in `faces` and in `things`
    faces: list[Face]
    things: NDArray


def cast(parts: Sequence[Part], pose: NDArray, rays: Rays) -> View:
    """Find the nearest face on every ray. One of the parts must enclose the camera."""
    directions = np.stack([rays.x, rays.y, np.ones_like(rays.x)])
    depth = np.full(rays.x.shape, np.inf, np.float32)
    face = np.zeros(rays.x.shape, np.intp)
    faces: list[Face] = []
    things: list[int] = []
    spans = rays.x.min(0), rays.x.max(0), rays.y.min(1), rays.y.max(1)
    for part in parts:
        to_camera = (np.linalg.inv(pose) @ part.pose).astype(np.float32)
        rotation, position = to_camera[:3, :3], to_camera[:3, 3]
        rows, columns = _window(part.solid.corners @ rotation.T + position, spans)
        local = np.einsum("ji,j...->i...", rotation, directions[:, rows, columns])
        with np.errstate(divide="ignore", invalid="ignore"):  # rays that graze or miss
            distance, which = part.solid.hit(-position @ rotation, local)
        nearer = distance < depth[rows, columns]
        np.copyto(depth[rows, columns], distance, where=nearer)
        np.copyto(face[rows, columns], which + len(faces), where=nearer)
        faces += [
            f._replace(vector=rotation @ f.vector, center=rotation @ f.center + position)
            for f in part.solid.faces
        ]
        things += [part.thing] * len(part.solid.faces)
    normals = _normals(directions, depth, face, faces)
    return View(directions, depth, normals, face, faces, np.array(things, np.uint16))


def _window(corners: NDArray, spans: tuple[NDArray, ...]) -> tuple[slice, slice]:
    """The rows and columns outside which a solid cannot be seen."""
    if corners[:, 2].min() <= 0:
        return slice(None), slice(None)
    x, y = (corners[:, :2] / corners[:, 2:]).T
    columns = np.flatnonzero((spans[1] >= x.min()) & (spans[0] <= x.max()))
    rows = np.flatnonzero((spans[3] >= y.min()) & (spans[2] <= y.max()))
    if not (len(rows) and len(columns)):
        return slice(0), slice(0)
    return slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)


def _normals(directions: NDArray, depth: NDArray, face: NDArray, faces: list[Face]) -> NDArray:
    normals = np.array([f.vector for f in faces], np.float32).T.take(face, axis=1)
    for index, (kind, axis, center, radius) in enumerate(faces):
        if kind != "plane":
            rows, columns = np.divmod(np.flatnonzero(face == index), face.shape[1])
            outward = directions[:, rows, columns] * depth[rows, columns] - center[:, None]
            if kind == "cylinder":
                outward -= np.outer(axis, axis @ outward)
            normals[:, rows, columns] = outward / radius
    normals *= np.copysign(np.float32(1), -(normals * directions).sum(0))
    return normals
