"""The catalogue of things, and the ways in which a thing can rest."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from range_seg_ros.evaluation.everyday import goods, vessels
from range_seg_ros.evaluation.everyday.chance import pick, spread, weighted
from range_seg_ros.evaluation.everyday.poses import at, carry, turned
from range_seg_ros.evaluation.everyday.scene import Part

SMALLEST, LARGEST = 0.015, 1.0  # metres, along a thing's longest side
_SIDES = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1))


class Kind(NamedTuple):
    build: Callable[[Generator], list[Part]]
    toppled: float = 0.0  # the chance that it does not rest as it is drawn
    seat: str = ""  # where other things may stand: on its "top" or "inside" it


KINDS = {
    "bottle": Kind(vessels.bottle, 0.3),
    "can": Kind(vessels.can, 0.25, "top"),
    "bowl": Kind(vessels.bowl, 0.1, "inside"),
    "plate": Kind(vessels.plate, 0, "inside"),
    "cup": Kind(vessels.cup, 0.3, "inside"),
    "mug": Kind(vessels.mug, 0.15, "inside"),
    "pot": Kind(vessels.pot, 0.05, "inside"),
    "roll": Kind(vessels.roll, 0.15),
    "vase": Kind(vessels.vase, 0.3),
    "box": Kind(goods.box, 0.55, "top"),
    "carton": Kind(goods.carton, 0.15, "top"),
    "case": Kind(goods.case, 0.1, "top"),
    "bag": Kind(goods.bag),
    "lump": Kind(goods.lump),
    "fruit": Kind(goods.fruit),
    "banana": Kind(goods.banana),
    "paste": Kind(goods.paste, 1),
    "pen": Kind(goods.pen),
    "hand_tool": Kind(goods.hand_tool),
    "pliers": Kind(goods.pliers),
    "drill": Kind(goods.drill, 0.5),
    "animal": Kind(goods.animal, 0.5),
    "assembly": Kind(goods.assembly, 1),
    "cutout": Kind(goods.cutout, 0.15),
    "cable": Kind(goods.cable),
    "book": Kind(goods.book, 0, "top"),
    "gadget": Kind(goods.gadget),
    "keyboard": Kind(goods.keyboard),
    "laptop": Kind(goods.laptop),
    "monitor": Kind(goods.monitor),
}

# How often each kind is drawn.
Mix = Mapping[str, float]
HOUSEHOLD: Mix = {
    **dict.fromkeys(KINDS, 1.0),
    **{
        "box": 6,
        "bottle": 4.5,
        "can": 4,
        "bowl": 2.5,
        "mug": 2,
        "fruit": 2,
        "case": 2,
        "assembly": 2,
    },
    **{"bag": 1.5, "cable": 0.4, "carton": 0.4, "keyboard": 0.1, "laptop": 0, "monitor": 0},
}
DESK: Mix = {
    **{kind: share / 4 for kind, share in HOUSEHOLD.items()},
    **{
        "pen": 4,
        "book": 2.5,
        "gadget": 2.5,
        "pliers": 1.5,
        "fruit": 2,
        "banana": 1,
        "hand_tool": 1.5,
    },
    **{"keyboard": 1, "laptop": 0.8, "monitor": 0.6},
}
PICKING: Mix = {
    **HOUSEHOLD,
    "bag": 4,
    "pliers": 2,
    "paste": 2,
    "plate": 0.1,
    "pot": 0.1,
    "bowl": 0.5,
    "carton": 0,
    "keyboard": 0,
}
GROCERIES: Mix = {
    "box": 6,
    "can": 4,
    "bottle": 3,
    "carton": 0.7,
    "book": 1,
    "bowl": 1,
    "mug": 1,
    "case": 1,
    "bag": 1,
}
FREIGHT: Mix = {
    "carton": 8,
    "box": 2,
    "bag": 2,
    "can": 1,
    "pot": 0.7,
    "case": 1,
    "bottle": 1,
    "lump": 0.5,
    "assembly": 1,
}
SMALL_PARTS: Mix = {
    "assembly": 4,
    "roll": 2,
    "cutout": 2,
    "can": 1,
    "box": 1,
    "vase": 1,
    "fruit": 0.5,
    "case": 1,
}


class Thing(NamedTuple):
    kind: Kind
    parts: list[Part]
    hull: NDArray  # its outermost points


def random_thing(rng: Generator, mix: Mix, scale: float = 1.0, longest: float = LARGEST) -> Thing:
    """A thing of about `scale` times its usual size, and no longer than `longest`."""
    kind = KINDS[weighted(rng, mix)]
    parts = kind.build(rng)
    hull = outermost(np.concatenate([part.mesh.points for part in parts]))
    length = np.ptp(hull, axis=0).max()
    factor = np.clip(scale * spread(rng, 0.88, 1.14) * length, SMALLEST, longest) / length
    return Thing(kind, [p._replace(mesh=p.mesh.scaled(factor)) for p in parts], hull * factor)


def resting(thing: Thing, rng: Generator, toppled: bool) -> NDArray:
    """A pose in which the thing rests on z = 0, over the origin."""
    pose = np.eye(4)
    if toppled:
        down = _tipped(thing.hull, np.array(pick(rng, _SIDES), float))
        pose = turned(*Rotation.align_vectors([(0, 0, -1)], [down])[0].as_rotvec())
    points = carry(pose, thing.hull)
    low, high = points.min(0), points.max(0)
    return at(-(low[0] + high[0]) / 2, -(low[1] + high[1]) / 2, -low[2]) @ pose


def outermost(points: NDArray, directions: int = 90) -> NDArray:
    """The points that reach furthest in each of many directions: a coarse convex hull."""
    rounder = points / np.ptp(points, axis=0).clip(1e-4)
    return points[np.unique((_directions(directions) @ rounder.T).argmax(1))]


def _tipped(hull: NDArray, down: NDArray) -> NDArray:
    """Which way is down once the hull has rolled onto a facet that lies under its centre."""
    center = (hull.min(0) + hull.max(0) + 2 * hull.mean(0)) / 4
    facets = ConvexHull(hull - center, qhull_options="QJ").equations
    for _ in range(8):
        down = facets[(facets[:, :3] @ down / -facets[:, 3]).argmax(), :3]
    return down


@cache
def _directions(count: int) -> NDArray:
    z, angles = np.linspace(-1, 1, count), np.pi * (3 - np.sqrt(5)) * np.arange(count)
    spiral = np.column_stack(
        [np.sqrt(1 - z * z) * np.cos(angles), np.sqrt(1 - z * z) * np.sin(angles), z]
    )
    return np.vstack([spiral, np.eye(3), -np.eye(3)])
