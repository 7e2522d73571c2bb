"""Shapes that a ray can hit, each in its own frame with z up.

`hit` takes one origin and directions of shape (3, ...). It gives the distance in units of the
direction, infinite for a miss, and the face that is hit.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial import ConvexHull

Hits = tuple[NDArray, NDArray | int]


class Face(NamedTuple):
    """What a face is, without where it ends."""

    kind: str
    vector: NDArray  # a plane's normal, or a cylinder's axis
    center: NDArray  # a point on the plane or on the axis, or a sphere's centre
    radius: float = 0.0


class Polyhedron:
    """The convex hull of some corners, seen from outside or, if `hollow`, from inside."""

    def __init__(self, corners: ArrayLike, hollow: bool = False) -> None:
        self.corners = np.asarray(corners, float)
        self.hollow = hollow
        self.planes = np.unique(ConvexHull(self.corners).equations.round(7), axis=0)
        self.faces = [Face("plane", plane[:3], -plane[3] * plane[:3]) for plane in self.planes]

    def hit(self, origin: NDArray, directions: NDArray) -> Hits:
        shape = directions.shape[1:]
        enter, leave = np.zeros(shape, np.float32), np.full(shape, np.inf, np.float32)
        face = np.zeros(shape, np.int32)
        for index, plane in enumerate(self.planes.astype(np.float32)):
            slope = np.einsum("i,i...", plane[:3], directions)
            distance = -(plane[:3] @ origin + plane[3]) / slope
            enters = (slope < 0) & (distance > enter)
            leaves = (slope >= 0) & (distance < leave)
            np.copyto(enter, distance, where=enters)
            np.copyto(leave, distance, where=leaves)
            face[leaves if self.hollow else enters] = index
        if self.hollow:
            return leave, face
        return np.where((enter > 0) & (enter < leave), enter, np.inf), face


class Shell:
    """The part of a cylinder or a sphere between two heights, seen from either side."""

    def __init__(
        self, kind: str, radius: float, low: float, high: float, middle: float = 0
    ) -> None:
        self.low, self.high = low, high
        self.corners = box_corners(2 * radius, 2 * radius, low, high)
        self.faces = [Face(kind, np.array([0, 0, 1.0]), np.array([0, 0, middle]), radius)]

    def hit(self, origin: NDArray, directions: NDArray) -> Hits:
        kind, _, center, radius = self.faces[0]
        axes = 3 if kind == "sphere" else 2
        start, along = (origin - center)[:axes], directions[:axes].astype(float)
        square, mixed = (along**2).sum(0), np.einsum("i,i...", start, along)
        root = np.sqrt(mixed**2 - square * (start @ start - radius**2))
        nearest = np.full(square.shape, np.inf)
        for distance in ((root - mixed) / square, (-root - mixed) / square):
            height = origin[2] + distance * directions[2]
            inside = (distance > 0) & (height >= self.low) & (height <= self.high)
            np.copyto(nearest, distance, where=inside)
        return nearest, 0


class Ring:
    """A level ring, or a disc if the inner radius is 0."""

    def __init__(self, height: float, outer: float, inner: float = 0) -> None:
        self.height, self.outer, self.inner = height, outer, inner
        self.corners = box_corners(2 * outer, 2 * outer, height, height)
        self.faces = [Face("plane", np.array([0, 0, 1.0]), np.array([0, 0, height]))]

    def hit(self, origin: NDArray, directions: NDArray) -> Hits:
        distance = (self.height - origin[2]) / directions[2]
        reach = np.hypot(origin[0] + distance * directions[0], origin[1] + distance * directions[1])
        inside = (distance > 0) & (reach >= self.inner) & (reach <= self.outer)
        return np.where(inside, distance, np.inf), 0


Solid = Polyhedron | Shell | Ring


@dataclass(frozen=True)
class Part:
    """A solid placed in the world. `thing` is its object's label, or 0 for the furniture."""

    solid: Solid
    pose: NDArray
    thing: int = 0


def box_corners(width: float, length: float, low: float, high: float) -> NDArray:
    """The corners of an upright box round the z axis."""
    return np.array(
        [(x * width / 2, y * length / 2, z) for x in (-1, 1) for y in (-1, 1) for z in (low, high)]
    )


def placed(x: float = 0, y: float = 0, z: float = 0, turn: float = 0, tilt: float = 0) -> NDArray:
    """The pose that tilts about x, then turns about z (both in radians), then moves."""
    c, s, ct, st = np.cos(turn), np.sin(turn), np.cos(tilt), np.sin(tilt)
    return np.array(
        [[c, -s * ct, s * st, x], [s, c * ct, -c * st, y], [0, st, ct, z], [0, 0, 0, 1]]
    )
