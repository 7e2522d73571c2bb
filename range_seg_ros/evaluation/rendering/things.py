"""Things that stand on the table, in random household sizes (metres).

Each maker gives parts that stand on z = 0 round the z axis, with their objects numbered from 1.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from range_seg_ros.evaluation.rendering.solids import (
    Part,
    Polyhedron,
    Ring,
    Shell,
    Solid,
    box_corners,
    placed,
)

BOOK_THICKNESS = 0.010
_WALL = 0.005  # of a mug or a bowl


def _upright(*solids: Solid) -> list[Part]:
    return [Part(solid, placed(), 1) for solid in solids]


def _block(width: float, length: float, height: float) -> Polyhedron:
    return Polyhedron(box_corners(width, length, 0, height))


def _box(rng: Generator) -> list[Part]:
    return _upright(_block(*rng.uniform([0.05, 0.05, 0.04], [0.18, 0.16, 0.22])))


def _book(rng: Generator) -> list[Part]:
    return _upright(_block(rng.uniform(0.12, 0.15), rng.uniform(0.17, 0.21), BOOK_THICKNESS))


def _stack(rng: Generator) -> list[Part]:
    below = rng.uniform([0.11, 0.11, 0.04], [0.19, 0.17, 0.10])
    above = rng.uniform([0.04, 0.04, 0.04], [0.10, 0.08, 0.12])
    x, y = rng.uniform(-0.015, 0.015, 2)
    on_top = placed(x, y, below[2], turn=rng.uniform(0, np.pi))
    return [*_upright(_block(*below)), Part(_block(*above), on_top, 2)]


def _pair(rng: Generator) -> list[Part]:
    """A low box and a high one, side against side."""
    low = rng.uniform([0.05, 0.08, 0.04], [0.10, 0.14, 0.09])
    high = rng.uniform([0.05, 0.08, 0.12], [0.10, 0.14, 0.20])
    return [
        Part(_block(*low), placed(-low[0] / 2, -0.025), 1),
        Part(_block(*high), placed(high[0] / 2, 0.025), 2),
    ]


def _prism(
    rng: Generator, sides: tuple[int, ...], taper: tuple[float, float] = (1, 1)
) -> list[Part]:
    count = rng.choice(sides)
    radius, height, top = rng.uniform(0.05, 0.09), rng.uniform(0.07, 0.20), rng.uniform(*taper)
    angles = 2 * np.pi * np.arange(count) / count
    corners = [
        (scale * radius * np.cos(angle), scale * radius * np.sin(angle), z)
        for scale, z in ((1, 0), (top, height))
        for angle in angles
    ]
    return _upright(Polyhedron(corners))


def _wedge(rng: Generator) -> list[Part]:
    width, length, height = rng.uniform([0.10, 0.07, 0.06], [0.18, 0.15, 0.14])
    corners = box_corners(width, length, 0, height)
    return _upright(Polyhedron(corners[(corners[:, 0] < 0) | (corners[:, 2] == 0)]))


def _can(rng: Generator) -> list[Part]:
    radius, height = rng.uniform(0.028, 0.07), rng.uniform(0.06, 0.22)
    return _upright(Shell("cylinder", radius, 0, height), Ring(height, radius))


def _roll(rng: Generator) -> list[Part]:
    """A can on its side."""
    radius, half = rng.uniform(0.028, 0.05), rng.uniform(0.05, 0.10)
    solids: list[Solid] = [
        Shell("cylinder", radius, -half, half),
        Ring(-half, radius),
        Ring(half, radius),
    ]
    return [Part(solid, placed(z=radius, tilt=np.pi / 2), 1) for solid in solids]


def _ball(rng: Generator) -> list[Part]:
    radius = rng.uniform(0.035, 0.075)
    return _upright(Shell("sphere", radius, 0, 2 * radius, middle=radius))


def _mug(rng: Generator) -> list[Part]:
    radius, height = rng.uniform(0.038, 0.06), rng.uniform(0.08, 0.13)
    return _upright(
        Shell("cylinder", radius, 0, height),
        Shell("cylinder", radius - _WALL, _WALL, height),
        Ring(height, radius, radius - _WALL),
        Ring(_WALL, radius - _WALL),
    )


def _bowl(rng: Generator) -> list[Part]:
    radius = rng.uniform(0.06, 0.095)
    return _upright(
        Shell("sphere", radius, 0, radius, middle=radius),
        Shell("sphere", radius - _WALL, 0, radius, middle=radius),
        Ring(radius, radius, radius - _WALL),
    )


THINGS: dict[str, Callable[[Generator], list[Part]]] = {
    "box": _box,
    "stack": _stack,
    "pair": _pair,
    "book": _book,
    "prism": partial(_prism, sides=(3, 5, 6)),
    "heptagon": partial(_prism, sides=(7,)),
    "frustum": partial(_prism, sides=(4, 5, 6), taper=(0.25, 0.6)),
    "wedge": _wedge,
    "can": _can,
    "roll": _roll,
    "ball": _ball,
    "mug": _mug,
    "bowl": _bowl,
}
