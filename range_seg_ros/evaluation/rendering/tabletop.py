"""A table with things on it in a room, and where the camera stands. The table top is z = 0."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.rendering.solids import Part, Polyhedron, box_corners, placed
from range_seg_ros.evaluation.rendering.things import THINGS

_TABLE = (1.3, 0.95, -0.035, 0.0)  # width, length, underside and top, in metres
_ROOM = (3.6, 3.4, -0.74, 2.0)
_BIN = (0.78, 0.58, 0.14, 0.012)  # inner width and length, height, thickness of the walls
_SPREAD = np.array([0.38, 0.28])  # how far things reach from the middle of the table
_PLACES_TRIED = 200
_CLUTTER_GAP = 0.72  # of the sum of two things' reaches: corners interlock, and some things touch


@dataclass(frozen=True)
class Scene:
    """Parts, and a camera that looks at the middle of the table. Angles are in degrees."""

    seed: int
    parts: Sequence[Part]
    distance: float
    elevation: float
    bearing: float
    roll: float

    def pose(self, angle: float = 0.0) -> NDArray:
        """From the camera's frame to the world's, after orbiting by `angle`."""
        turn, down, roll = np.radians([self.bearing + angle, self.elevation, self.roll])
        looking = placed(z=0.04, turn=turn, tilt=-np.pi / 2 - down)
        return looking @ placed(z=-self.distance, turn=roll)


def tabletop(
    seed: int,
    things: Sequence[str] | None = None,
    *,
    cluttered: bool = False,
    in_bin: bool = False,
    distance: float | None = None,
    elevation: float | None = None,
) -> Scene:
    """A random scene. `things` names keys of THINGS; any that finds no room is left out."""
    rng = np.random.default_rng(seed)
    view = rng.uniform([0.75, 30, -40, -6], [1.1, 55, 40, 6])
    if things is None:
        things = list(rng.choice(list(THINGS), 18 if cluttered else rng.integers(6, 10)))
    furniture = [
        Part(Polyhedron(box_corners(*_ROOM), hollow=True), placed()),
        Part(Polyhedron(box_corners(*_TABLE)), placed()),
        *(_bin() if in_bin else ()),
    ]
    parts = furniture + _arrange(rng, things, _CLUTTER_GAP if cluttered else 1.0)
    return Scene(seed, parts, distance or view[0], elevation or view[1], view[2], view[3])


def _arrange(rng: Generator, things: Sequence[str], gap: float) -> list[Part]:
    """Put the first thing near the middle, and each other wherever it keeps clear."""
    parts: list[Part] = []
    taken = np.zeros((0, 3))  # x, y, reach
    for name in things:
        made = THINGS[name](rng)
        corners = np.vstack([p.solid.corners @ p.pose[:2, :3].T + p.pose[:2, 3] for p in made])
        reach = np.linalg.norm(corners, axis=1).max()
        spots = rng.uniform(-1, 1, (_PLACES_TRIED, 2)) * (_SPREAD - reach) * (1 if parts else 0.3)
        apart = np.linalg.norm(spots[:, None] - taken[:, :2], axis=2)
        free = spots[(apart >= gap * (reach + taken[:, 2])).all(1)]
        if len(free):
            taken = np.vstack([taken, [*free[0], reach]])
            pose = placed(free[0, 0], free[0, 1], turn=rng.uniform(0, 2 * np.pi))
            before = parts[-1].thing if parts else 0
            parts += [Part(p.solid, pose @ p.pose, before + p.thing) for p in made]
    return parts


def _bin() -> list[Part]:
    width, length, height, wall = _BIN
    long = Polyhedron(box_corners(width + 2 * wall, wall, 0, height))
    short = Polyhedron(box_corners(wall, length, 0, height))
    return [
        *(Part(long, placed(y=side * (length + wall) / 2)) for side in (-1, 1)),
        *(Part(short, placed(x=side * (width + wall) / 2)) for side in (-1, 1)),
    ]
