"""Groups of surfaces that grow by joining, and how each group meets its neighbours."""

import math
import operator
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.scene.contacts import Contacts

MAIN_FACES = 4  # the largest of a group, which speak for it
_FLAT_ARC = 0.4  # radians; cameras warp flat faces, and boxes bulge, by less than this
_HESSIAN = np.array([[0, 3, 4], [3, 1, 5], [4, 5, 2]])  # its entries' places in a quadric
_LEAST_BEND = math.radians(12)  # a crease that bends less is smooth, neither convex nor concave


class Face(NamedTuple):
    """A row of the surface table, as plain numbers."""

    row: int
    curvature: float  # 1/m, the stronger of the two at its centroid; negative if it is hollow
    flat: bool
    pixels: int
    area: float
    centroid: Sequence[float]
    normal: Sequence[float]
    offset: float
    radius: float
    center: Sequence[float]
    axis: Sequence[float]

    def height_of(self, point: Sequence[float]) -> float:
        """How far a point lies in front of this face's plane."""
        normal = self.normal
        return normal[0] * point[0] + normal[1] * point[1] + normal[2] * point[2] + self.offset

    def cosine_to(self, other: "Face") -> float:
        a, b = self.normal, other.normal
        return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


class Link(NamedTuple):
    """Lengths of border in pixels, from the side of the group that holds the link."""

    convex: float = 0
    smooth: float = 0
    concave: float = 0
    hides: float = 0
    hidden: float = 0

    def plus(self, other: "Link") -> "Link":
        return Link._make(map(operator.add, self, other))


@dataclass(eq=False)
class Group:
    """`faces` starts with the main ones. `window` is left, top, right and bottom in the image."""

    faces: list[Face]
    pixels: int
    window: Sequence[int]
    links: dict["Group", Link] = field(default_factory=dict)
    background: bool = False

    @property
    def is_thing(self) -> bool:
        return not self.background and bool(self.faces)

    def absorb(self, other: "Group") -> None:
        """Take over the other's faces and borders, and leave it empty."""
        self.faces[:MAIN_FACES] = sorted(self.faces[:MAIN_FACES] + other.faces[:MAIN_FACES])
        self.faces += other.faces[MAIN_FACES:]
        other.faces = []
        self.pixels += other.pixels
        a, b = self.window, other.window
        self.window = min(a[0], b[0]), min(a[1], b[1]), max(a[2], b[2]), max(a[3], b[3])
        for neighbour, link in other.links.items():
            back = neighbour.links.pop(other)
            if neighbour is not self:
                known = self.links.get(neighbour)
                self.links[neighbour] = known.plus(link) if known else link
                neighbour.links[self] = neighbour.links[self].plus(back) if known else back
        other.links = {}


def single_surfaces(table: NDArray, contacts: Contacts, windows: NDArray) -> list[Group]:
    """One group for each surface, largest first."""
    columns = [table[name].tolist() for name in Face._fields[3:]]
    curvatures = _curvatures(table["quadric"], table["centroid"])
    flat = curvatures**2 * table["area"] < _FLAT_ARC**2
    faces = map(Face, range(len(table)), curvatures.tolist(), flat.tolist(), *columns)
    groups = [Group([f], f.pixels, w) for f, w in zip(faces, windows.tolist(), strict=True)]
    for first, second, creased, hides, hidden, bend in zip(
        *(c.tolist() for c in contacts), strict=True
    ):
        convex, concave = creased * (bend > _LEAST_BEND), creased * (bend < -_LEAST_BEND)
        crease = convex, creased - convex - concave, concave
        groups[first].links[groups[second]] = Link(*crease, hides, hidden)
        groups[second].links[groups[first]] = Link(*crease, hidden, hides)
    return groups


def _curvatures(quadrics: NDArray, points: NDArray) -> NDArray:
    hessians = quadrics[:, _HESSIAN] * (1 + np.eye(3))
    gradients = (hessians @ points[..., None])[..., 0] + quadrics[:, 6:9]
    lengths = np.sqrt((gradients**2).sum(1))[:, None, None] + 1e-12
    tangents = np.eye(3) - gradients[:, None] * gradients[..., None] / lengths**2
    shapes = tangents @ hessians @ tangents / lengths
    total, squares = shapes.trace(axis1=1, axis2=2), (shapes**2).sum((1, 2))
    return (total + np.copysign(np.sqrt(np.abs(2 * squares - total**2)), total)) / 2
