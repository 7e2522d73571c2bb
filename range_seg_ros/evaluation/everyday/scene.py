"""A scene: bodies and lamps in a world whose z points up. It holds no camera."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday.materials import Material
from range_seg_ros.evaluation.everyday.meshes import Mesh, joined
from range_seg_ros.evaluation.everyday.raster import point_normals
from range_seg_ros.evaluation.sample import ROLES

OTHER, SUPPORT, WALL, OBJECT = map(ROLES.index, ("other", "support", "wall", "object"))
_LEVEL = 0.9  # the cosine of the steepest face that still supports


class Part(NamedTuple):
    """Of a part whose role is SUPPORT, only the level faces support; its edges are OTHER."""

    mesh: Mesh
    material: Material
    role: int = OBJECT


@dataclass(frozen=True, eq=False)
class Body:
    """Parts that move together. `thing` is its label in the true objects, and 0 for furniture."""

    parts: Sequence[Part]
    pose: NDArray = field(default_factory=lambda: np.eye(4))  # to the world
    thing: int = 0

    def moved(self, motion: NDArray) -> "Body":
        """After a rigid motion of the world."""
        return replace(self, pose=motion @ self.pose)


class Lamp(NamedTuple):
    position: NDArray
    color: NDArray  # linear RGB, as it arrives at the scene's focus
    softness: float  # the radius of its shadows' blur, in pixels of its shadow map


class Focus(NamedTuple):
    """What is worth looking at, and from where. Angles are ranges in degrees.

    Elevations over 90 count as 90, so a range that passes it often looks straight down.
    """

    center: NDArray
    radius: float
    azimuth: tuple[float, float] = (-180, 180)
    elevation: tuple[float, float] = (20, 90)


class Soup(NamedTuple):
    """All of a scene's triangles in the world, as the kernels take them."""

    points: NDArray  # N x 3 float32
    normals: NDArray  # N x 3 float32, to either side
    chart: NDArray  # N x 2 float32, in widths of the part's picture
    triangles: NDArray  # M x 3 int32
    parts: NDArray  # M int32
    texels: NDArray  # T x 3 uint8: every picture, row by row
    pictures: NDArray  # P x 2 int64: each part's first texel, and its picture's side
    finishes: NDArray  # P x 8 float32: mean RGB, texel in metres, and then as Sight.finish
    faces: NDArray  # M
    flat: NDArray  # F
    roles: NDArray  # F
    things: NDArray  # P
    room: int  # so many triangles come first and cast no shadows


@dataclass(frozen=True, eq=False)
class Scene:
    """The first body is the room, which encloses the cameras and lets the lamps shine through."""

    name: str
    bodies: tuple[Body, ...]
    focus: Focus
    lamps: tuple[Lamp, ...]
    ambient: NDArray  # linear RGB

    @property
    def things(self) -> dict[int, Body]:
        """By their labels in the true objects."""
        return {body.thing: body for body in self.bodies if body.thing}

    def without(self, thing: int) -> "Scene":
        gone = self.things[thing]
        return replace(self, bodies=tuple(body for body in self.bodies if body is not gone))

    def plus(self, body: Body) -> "Scene":
        return replace(self, bodies=(*self.bodies, body))

    def moved(self, thing: int, motion: NDArray) -> "Scene":
        """With one thing moved rigidly in the world. Nothing else gives way or falls."""
        return self.without(thing).plus(self.things[thing].moved(motion))

    @cached_property
    def soup(self) -> Soup:
        owned = [(body, part) for body in self.bodies for part in body.parts]
        meshes = [part.mesh.placed(body.pose) for body, part in owned]
        materials = [part.material for _, part in owned]
        mesh = joined(meshes)
        points, triangles = mesh.points.astype(np.float32), mesh.triangles.astype(np.int32)
        normals = point_normals(points, triangles)
        charts = [
            m.chart[:, 2:] / material.tile if material.tile else m.chart[:, :2]
            for m, material in zip(meshes, materials, strict=True)
        ]
        roles = np.repeat([part.role for _, part in owned], [len(m.flat) for m in meshes])
        upright = np.bincount(mesh.faces, np.abs(normals[triangles[:, 0], 2]))
        roles[(roles == SUPPORT) & (upright < _LEVEL * np.bincount(mesh.faces))] = OTHER
        return Soup(
            points,
            normals,
            np.concatenate(charts).astype(np.float32),
            triangles,
            np.repeat(np.arange(len(meshes), dtype=np.int32), [len(m.faces) for m in meshes]),
            *_atlas(materials),
            mesh.faces,
            mesh.flat,
            roles.astype(np.uint8),
            np.array([body.thing for body, _ in owned], np.uint16),
            sum(len(part.mesh.faces) for part in self.bodies[0].parts),
        )


def _atlas(materials: list[Material]) -> tuple[NDArray, NDArray, NDArray]:
    """A soup's texels, pictures and finishes. A picture that many parts share is stored once."""
    pictures = {id(material.picture): material.picture.reshape(-1, 3) for material in materials}
    starts = dict(zip(pictures, np.cumsum([0, *map(len, pictures.values())]), strict=False))
    means = {key: texels[::7].mean(0) for key, texels in pictures.items()}
    finishes = [
        (*means[id(m.picture)], m.tile / len(m.picture), m.gloss, m.polish, m.infrared, m.soaking)
        for m in materials
    ]
    places = np.array([(starts[id(m.picture)], len(m.picture)) for m in materials])
    return np.concatenate(list(pictures.values())), places, np.array(finishes, np.float32)
