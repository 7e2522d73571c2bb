"""Plain solids under sharp sensors: what the everyday scenes have too little of.

Their creases can be shallow and their faces small, and neither may be taken for a smooth curve.
"""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros import Camera
from range_seg_ros.evaluation.rendering import Scene
from range_seg_ros.evaluation.rendering.casting import View, cast
from range_seg_ros.evaluation.rendering.sensors import SENSORS
from range_seg_ros.evaluation.rendering.solids import (
    Part,
    Polyhedron,
    Ring,
    Shell,
    box_corners,
    placed,
)
from range_seg_ros.evaluation.rendering.things import THINGS
from range_seg_ros.evaluation.rendering.truth import true_surfaces
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.sensing.rays import pixel_rays

_SHAPE = (400, 512)
_CARTONS = 0.15  # share of the scenes
_BLIND_TO_GROUND = 0.1
_UNIT = 1e-4  # metres


def blocks(seed: int) -> Sample:
    rng = np.random.default_rng([seed, 7])
    scale, focal = np.exp(rng.uniform(np.log([0.4, 420]), np.log([2.5, 1800])))
    parts = [Part(Polyhedron(box_corners(*scale * rng.uniform(0.9, 4, 2), -0.04, 0)), placed())]
    if rng.random() < 0.6:
        parts.append(Part(Polyhedron(box_corners(9, 0.1, -3, 3)), placed(y=0.45 * scale)))
    spots = rng.permutation(np.argwhere(np.ones((3, 2))) - (1, 0.5))[: rng.integers(1, 7)]
    if rng.random() < _CARTONS:
        parts, spots = parts + _cartons(rng, scale), spots[:0]
    for x, y in scale * 0.22 * spots + rng.normal(0, 0.015 * scale, spots.shape):
        made = rng.choice(_KINDS)(rng, scale)
        turn = rng.uniform(0, 2 * np.pi) if rng.random() < 0.5 else rng.normal(0, 0.3)
        pose, before = placed(x, y, turn=turn), parts[-1].thing
        parts += [Part(part.solid, pose @ part.pose, before + part.thing) for part in made]
    distance = min(scale * focal / 560 * rng.uniform(0.6, 1.1), 4.0)
    scene = Scene(seed, parts, distance, *rng.uniform([18, -35, -5], [95, 35, 5]))
    camera = Camera(focal, focal, 255.5, 199.5, depth_scale=_UNIT)
    room = Part(Polyhedron(box_corners(12, 12, -0.75, 6), hollow=True), placed())
    view = cast([room, *parts], scene.pose(), pixel_rays(camera, _SHAPE))
    if distance < 1.5 and focal < 700 and rng.random() < 0.7:
        metres = SENSORS["structured"](view, focal, rng)
    else:
        metres = _scanned(view, focal, rng)
    farthest = distance + scale if rng.random() < 0.5 else 6.5
    objects = view.things[view.face]
    metres = metres * (objects > 0) if rng.random() < _BLIND_TO_GROUND else metres
    depth = np.rint(metres * (metres < farthest) / _UNIT).clip(0).astype(np.uint16)
    surfaces = true_surfaces(view, depth > 0)[0]
    return Sample(f"{seed:05d}", depth, camera, surfaces, objects=objects, pose=scene.pose())


def _faceted(rng: Generator, scale: float) -> list[Part]:
    """One thing of frusta, each on the top of the last, and maybe with a slanted top."""
    sides = rng.integers(3, 9)
    turns = (np.arange(sides) + rng.uniform(-0.25, 0.25, sides)) * 2 * np.pi / sides
    ring = np.column_stack([np.cos(turns), np.sin(turns)]) * rng.uniform(0.05, 0.1, 2) * scale
    parts, floor = [], 0.0
    for last in range(rng.integers(1, 4), 0, -1):
        above = ring * rng.uniform(0.55, 1.15) + rng.normal(0, 0.012 * scale, 2)
        top = floor + rng.uniform(0.03, 0.09) * scale
        slant = above @ rng.normal(0, 0.25, 2) * (last == 1) + top
        corners = [np.column_stack([ring, np.full(sides, floor)]), np.column_stack([above, slant])]
        parts.append(Part(Polyhedron(np.vstack(corners)), placed(), 1))
        ring, floor = above, top
    return parts


def _boxes(rng: Generator, scale: float) -> list[Part]:
    """Boxes, each a thing, in a tower or side by side."""
    parts, is_tower, reach = [], rng.random() < 0.5, 0.0
    for thing in range(1, rng.integers(2, 5)):
        width, length, height = scale * rng.uniform([0.05, 0.03, 0.015], [0.18, 0.14, 0.09])
        if is_tower:
            pose = placed(*rng.normal(0, 0.01 * scale, 2), z=reach, turn=rng.normal(0, 0.5))
            reach += height
        else:
            length, height = height, 1.5 * length
            pose = placed(rng.normal(0, 0.015 * scale), reach + length / 2 - 0.06 * scale)
            reach += length + rng.exponential(0.008 * scale)
        parts.append(Part(Polyhedron(box_corners(width, length, 0, height)), pose, thing))
    return parts


def _cartons(rng: Generator, scale: float) -> list[Part]:
    """Boxes of one size in rows, flush or a little apart."""
    sides = scale * rng.uniform([0.08, 0.06, 0.03], [0.25, 0.18, 0.16])
    counts, gap = rng.integers([1, 1], [5, 4]), scale * rng.choice([0, rng.uniform(0.002, 0.02)])
    places = (np.argwhere(np.ones(counts)) - (counts - 1) / 2) * (sides[:2] + gap)
    turn, box = placed(turn=rng.normal(0, 0.3)), Polyhedron(box_corners(*sides[:2], 0, sides[2]))
    return [Part(box, turn @ placed(x, y), thing) for thing, (x, y) in enumerate(places, 1)]


def _crossed(rng: Generator, scale: float) -> list[Part]:
    """A long thing, and another that stands beside its middle or lies across it."""
    length, width, height = scale * rng.uniform([0.12, 0.025, 0.02], [0.26, 0.1, 0.1])
    long = [Part(Polyhedron(box_corners(length, width, 0, height)), placed(), 1)]
    if rng.random() < 0.3:
        radius = width = height = height / 2
        ends = [Ring(end * length / 2, radius) for end in (-1, 1)]
        pose = placed(z=radius, turn=np.pi / 2, tilt=np.pi / 2)
        long = [
            Part(s, pose, 1) for s in (Shell("cylinder", radius, -length / 2, length / 2), *ends)
        ]
        width = height = 2 * radius
    thick, deep, tall = scale * rng.uniform([0.02, 0.02, 0.1], [0.09, 0.07, 0.24])
    if rng.random() < 0.3:
        other, pose = (
            box_corners(thick, tall, 0, deep / 2),
            placed(z=height, turn=rng.normal(0, 0.4)),
        )
    else:
        aside = -(width + deep) / 2 - rng.exponential(0.02 * scale)
        other, pose = box_corners(thick, deep, 0, tall), placed(rng.normal(0, length / 10), aside)
    return [*long, Part(Polyhedron(other), pose, 2)]


def _vessel(rng: Generator, scale: float) -> list[Part]:
    """Open, with a rim that may stand out over its wall."""
    radius, height, wall = scale * rng.uniform([0.035, 0.04, 0.002], [0.1, 0.13, 0.005])
    outer, lip = radius + rng.uniform(0, 0.2) * radius, height - rng.uniform(0.02, 0.2) * height
    solids = (
        Shell("cylinder", radius, 0, lip),
        Shell("cylinder", outer, lip, height),
        Shell("cylinder", radius - wall, wall, height),
        Ring(height, outer, radius - wall),
        Ring(wall, radius - wall),
    )
    return [Part(solid, placed(), 1) for solid in solids] + _lugs(rng, radius, lip, 1)


def _drums(rng: Generator, scale: float) -> list[Part]:
    """Closed cylinders, each a thing, on top of one another."""
    parts, floor = [], 0.0
    for thing in range(1, rng.integers(2, 4)):
        radius, height = scale * rng.uniform([0.025, 0.03], [0.1, 0.12])
        pose = placed(*rng.normal(0, 0.006 * scale, 2), z=floor)
        solids = Shell("cylinder", radius, 0, height), Ring(height, radius), Ring(0, radius)
        parts += [Part(solid, pose, thing) for solid in solids]
        lugs = _lugs(rng, radius, height, thing)
        parts += [Part(lug.solid, pose @ lug.pose, thing) for lug in lugs]
        floor += height
    return parts


def _lugs(rng: Generator, radius: float, height: float, thing: int) -> list[Part]:
    """Up to two small parts that stand out from a round wall."""
    reach, width, thick = radius * rng.uniform([0.2, 0.2, 0.04], [0.6, 0.8, 0.25])
    top, turn = height * rng.uniform(0.1, 1), rng.uniform(0, np.pi)
    lug = Polyhedron(box_corners(reach, width, max(top - thick, 0), top))
    return [
        Part(lug, placed(turn=turn + side * np.pi) @ placed(0.95 * radius + reach / 2), thing)
        for side in range(rng.choice([0, 0, 1, 2, 2]))
    ]


def _listed(rng: Generator, scale: float) -> list[Part]:
    return THINGS[rng.choice(list(THINGS))](rng) if scale > 0.8 else _boxes(rng, scale)


_KINDS = (_faceted, _faceted, _boxes, _boxes, _crossed, _crossed, _vessel, _drums, _listed)


def _scanned(view: View, focal: float, rng: Generator) -> NDArray:
    """Noise and rounding of up to a few pixel widths, in specks or stripes, and shadows."""
    pitch = np.median(view.depth) / focal
    noise = rng.standard_normal(_SHAPE, np.float32)
    noise = cv2.GaussianBlur(noise, (0, 0), rng.uniform(0.1, 1), sigmaY=rng.uniform(0.1, 3))
    noise = noise / noise.std() + rng.uniform(0, 0.7) * rng.standard_normal(_SHAPE[1])
    step = pitch * np.exp(rng.uniform(np.log(0.1), np.log(4)))
    depth = np.rint((view.depth + pitch * rng.uniform(0, 1.3) * noise) / step) * step
    lands = np.arange(_SHAPE[1]) - focal * rng.uniform(0, 0.25) * np.median(view.depth) / view.depth
    lit = lands < np.minimum.accumulate(lands[:, ::-1], axis=1)[:, ::-1] + 0.5
    return depth * lit
