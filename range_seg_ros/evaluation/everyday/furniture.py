"""What is not a thing: rooms, tables, seats, cupboards, shelves, stairs, pallets and arms.

Each stands on z = 0 about the origin, with its front towards -y.
"""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from range_seg_ros.evaluation.everyday import materials, textures
from range_seg_ros.evaluation.everyday.chance import pick, spread
from range_seg_ros.evaluation.everyday.materials import covering, plastic
from range_seg_ros.evaluation.everyday.meshes import (
    Mesh,
    ball,
    block,
    cylinder,
    dented,
    joined,
    ring,
    sheet,
    tube,
)
from range_seg_ros.evaluation.everyday.poses import at, turned
from range_seg_ros.evaluation.everyday.scene import OTHER, SUPPORT, WALL, Body, Part

OPEN = 7.0  # metres to a wall that leaves room for any camera
_CORNERS = ((1, 1), (1, -1), (-1, 1), (-1, -1))


def room(rng: Generator, left: float, right: float, back: float) -> Body:
    """A closed room with its walls at these distances, and with what is fixed to them."""
    plan = [(-left, -OPEN), (-left, back), (right, back), (right, -OPEN)]
    floor = np.array([[(*plan[0], 0), (*plan[3], 0)], [(*plan[1], 0), (*plan[2], 0)]], float)
    paint, trim = covering(rng, 0.15), plastic(rng, textures.any_color(rng, 0.9))
    parts = [
        Part(sheet(floor, True), covering(rng, 2), SUPPORT),
        Part(sheet(floor, True).shifted(z=OPEN), paint, OTHER),
    ]
    skirting = pick(rng, (0, rng.uniform(0.05, 0.14)))
    for (x0, y0), (x1, y1) in zip(plan, plan[1:] + plan[:1], strict=True):
        corners = np.array([[(x0, y0, z), (x1, y1, z)] for z in (0, OPEN)], float)
        parts.append(Part(sheet(corners, True), paint, WALL))
        length = np.hypot(x1 - x0, y1 - y0)
        pose = at((x0 + x1) / 2, (y0 + y1) / 2, 0, np.arctan2(y1 - y0, x1 - x0))
        if skirting:
            parts.append(Part(block((length, 0.03, skirting)).placed(pose), trim, WALL))
        for _ in range(
            rng.poisson(0.3 * length) if min(abs(x0 + x1), abs(y0 + y1)) < 2 * OPEN - 1 else 0
        ):
            fixture = _fixture(rng)
            parts.append(
                fixture._replace(
                    mesh=fixture.mesh.placed(pose @ at(rng.uniform(-0.5, 0.5) * length))
                )
            )
    return Body(parts)


def table(
    rng: Generator, width: float, depth: float, height: float, is_round: bool = False
) -> Body:
    thickness, skin, frame = (
        spread(rng, 0.015, 0.06),
        covering(rng),
        pick(rng, (plastic, materials.metal))(rng),
    )
    under, style = height - thickness, rng.random()
    if is_round:
        top = cylinder(width / 2, thickness, ring(pick(rng, (2, 4)), depth / width, 96))
    else:
        top = block((width, depth, thickness), pick(rng, (0, 0.003, 0.008)))
    parts = [Part(top.shifted(z=under), skin, SUPPORT)]
    if is_round:
        return Body(
            [*parts, Part(joined([cylinder(0.04, under), cylinder(0.25, 0.02)]), frame, OTHER)]
        )
    if style < 0.7:
        parts.append(Part(_legs(rng, width, depth, under), frame, OTHER))
        if style < 0.35:
            parts.append(
                Part(block((width - 0.1, depth - 0.1, 0.07)).shifted(z=under - 0.07), frame, OTHER)
            )
    else:
        parts.append(Part(block((width - 0.04, depth - 0.04, under)), covering(rng, 0.4), WALL))
    if rng.random() < 0.12:  # a cloth, whose creases are no things
        x, y = np.meshgrid(
            np.linspace(-width / 2, width / 2, 70), np.linspace(-depth / 2, depth / 2, 50)
        )
        cloth = dented(
            sheet(np.dstack([x, y, 0 * x])), rng, spread(rng, 0.0006, 0.002), spread(rng, 0.1, 0.3)
        )
        cloth.points[:, 2] = height + 0.0005 + np.abs(cloth.points[:, 2])
        parts.append(Part(cloth._replace(flat=np.array([True])), covering(rng), SUPPORT))
    return Body(parts)


def mat(rng: Generator, width: float, depth: float, thickness: float) -> Body:
    return Body([Part(block((width, depth, thickness)), covering(rng, 0.4), SUPPORT)])


def chair(rng: Generator) -> Body:
    width, height, back = rng.uniform([0.38, 0.42, 0.15], [0.5, 0.5, 0.45])
    skin, thickness = materials.natural(rng), spread(rng, 0.015, 0.07)
    posts = [
        block((0.025, 0.025, 0.4)).shifted(x, width / 2, height)
        for x in (0.4 * width, -0.4 * width)
    ]
    rest = block((width, thickness, back), thickness / 3).shifted(
        0, width / 2, height + 0.48 - back
    )
    return Body(
        [
            Part(block((width, width, thickness), 0.01).shifted(z=height), skin, SUPPORT),
            Part(rest, skin, OTHER),
            Part(joined([_legs(rng, width, width, height), *posts]), plastic(rng), OTHER),
        ]
    )


def sofa(rng: Generator) -> Body:
    width, skin, bevel = (
        rng.uniform(1.1, 2),
        materials.natural(rng)._replace(tile=0.4),
        rng.uniform(0.03, 0.09),
    )
    sides = [block((0.18, 0.85, 0.6), bevel).shifted(x) for x in (width / 2, -width / 2)]
    back = block((width, 0.22, 0.85), bevel).shifted(y=0.33)
    seat = block((width, 0.8, 0.42), 0.011)
    return Body([Part(seat, skin, SUPPORT), Part(joined([*sides, back]), skin, OTHER)])


def cupboard(rng: Generator) -> Body:
    width, depth, height = rng.uniform([0.6, 0.35, 0.75], [1.6, 0.6, 2.0])
    width, skin = max(width, 1.15 * (height < 1.15)), covering(rng, 0.5)  # larger than any thing
    parts = [Part(block((width, depth, height)), skin, WALL)]
    parts.append(Part(block((width + 0.02, depth + 0.04, 0.02)).shifted(z=height), skin, SUPPORT))
    columns, rows, knob = rng.integers(1, 4), rng.integers(1, 5), materials.metal(rng)
    for column, row in np.ndindex(columns, rows):
        x, z = ((column + 0.5) / columns - 0.5) * width, row / rows * height
        door = block((width / columns - 0.008, 0.03, height / rows - 0.008))
        handle = block((0.1, 0.07, 0.014)).shifted(x, -depth / 2, z + 0.7 * height / rows)
        parts += [Part(door.shifted(x, -depth / 2, z), skin, WALL), Part(handle, knob, OTHER)]
    return Body(parts)


def shelves(rng: Generator, width: float, depth: float, levels: Sequence[float]) -> Body:
    """Boards whose tops are at these heights, between panels or posts."""
    skin, thickness, height = covering(rng, 0.6), spread(rng, 0.012, 0.04), levels[-1]
    parts = [
        Part(block((width, depth, thickness)).shifted(z=z - thickness), skin, SUPPORT)
        for z in levels
    ]
    if rng.random() < 0.65:
        panels = [
            block((0.02, depth, height)).shifted(side * (width / 2 + 0.01)) for side in (1, -1)
        ]
        panels += [block((width, 0.01, height)).shifted(y=depth / 2)] * (rng.random() < 0.8)
        return Body([*parts, Part(joined(panels), skin, WALL)])
    posts = [
        block((0.035, 0.035, height)).shifted(x * (width / 2 + 0.01), y * depth / 2)
        for x, y in _CORNERS
    ]
    return Body([*parts, Part(joined(posts), plastic(rng), OTHER)])


def stairs(rng: Generator, width: float, run: float, rise: float, steps: int) -> Body:
    """They climb along y from the origin. A single step is a kerb."""
    skin, nosing, is_open = covering(rng), pick(rng, (0, 0.025)), rng.random() < 0.15
    riser, parts = pick(rng, (skin, covering(rng, 0.3))), []
    for step in range(steps):
        depth = run if step < steps - 1 else 1.5
        y, top = step * run + depth / 2, (step + 1) * rise
        thickness = 0.035 if nosing or is_open else 0.001
        parts.append(
            Part(
                block((width, depth + nosing, thickness)).shifted(0, y, top - thickness),
                skin,
                SUPPORT,
            )
        )
        if not is_open:
            parts.append(
                Part(block((width, depth - nosing, top - thickness)).shifted(y=y), riser, WALL)
            )
    if steps > 2 and rng.random() < 0.5:
        x = pick(rng, (1, -1)) * (width / 2 - 0.04)
        posts = [
            cylinder(0.012, 0.9, ring(count=12)).shifted(x, (s + 0.5) * run, (s + 1) * rise)
            for s in range(steps)
        ]
        rail = tube([(x, 0, 0.9 + rise / 2), (x, steps * run, 0.9 + (steps + 0.5) * rise)], 0.022)
        parts.append(Part(joined([*posts, rail]), materials.metal(rng), OTHER))
    return Body(parts)


def pallet(rng: Generator, length: float, width: float, height: float) -> Body:
    skin = materials.Material(textures.wood(rng, 128), 0.7) if rng.random() < 0.75 else plastic(rng)
    count = rng.integers(5, 9)
    board = width / count * rng.uniform(0.65, 0.95)
    boards = [
        block((length, board, 0.022)).shifted(0, y, height - 0.022)
        for y in np.linspace(-1, 1, count) * (width - board) / 2
    ]
    under = []
    for x in np.array([-1, 0, 1]) * (length - 0.12) / 2:
        under.append(block((0.12, width, 0.022)).shifted(x, 0, height - 0.044))
        under += [
            block((0.12, 0.1, height - 0.044)).shifted(x, y * (width - 0.1) / 2) for y in (-1, 0, 1)
        ]
    return Body([Part(joined(boards), skin, SUPPORT), Part(joined(under), skin, OTHER)])


def arm(base: ArrayLike, hand: ArrayLike, seed: int = 0) -> Body:
    """A robot's arm from `base`, whose open fingers point down and end at `hand`."""
    rng = np.random.default_rng(seed)
    start, tip, radius = np.asarray(base, float), np.asarray(hand, float), rng.uniform(0.03, 0.055)
    shoulder, wrist = np.add(start, (0, 0, 0.2)), np.add(tip, (0, 0, 0.2))
    elbow = (shoulder + wrist) / 2 + (0, 0, 0.25)
    links = [
        cylinder(1.4 * radius, 0.2).shifted(*start),
        tube([shoulder, elbow], radius),
        tube([elbow, wrist], 0.8 * radius),
    ]
    joints = [
        ball([1.3 * radius] * 3, rows=15).shifted(*joint) for joint in (shoulder, elbow, wrist)
    ]
    fingers = [block((0.012, 0.02, 0.07), 0.002).shifted(x) for x in (0.04, -0.04)]
    gripper = joined(
        [
            *fingers,
            block((0.11, 0.05, 0.05), 0.008).shifted(z=0.07),
            cylinder(0.028, 0.08).shifted(z=0.12),
        ]
    )
    meshes = joined(links), joined(joints), gripper.shifted(*tip)
    return Body([Part(mesh, plastic(rng, textures.any_color(rng, 0.8)), OTHER) for mesh in meshes])


def _legs(rng: Generator, width: float, depth: float, height: float) -> Mesh:
    side, inset = rng.uniform(0.025, 0.065), rng.uniform(0.03, 0.07)
    leg = pick(rng, (block((side, side, height)), cylinder(side / 2, height, ring(count=16))))
    return joined(
        [leg.shifted(x * (width / 2 - inset), y * (depth / 2 - inset)) for x, y in _CORNERS]
    )


def _fixture(rng: Generator) -> Part:
    """A door, a picture, a pillar, a pipe, a duct or a curtain, on a wall along x."""
    kind = rng.integers(6)
    if kind == 0:
        return Part(block((0.9, 0.06, 2.05)), covering(rng), WALL)
    if kind == 1:
        board = block(rng.uniform([0.3, 0.004, 0.3], [1.2, 0.05, 0.9]))
        return Part(board.shifted(z=rng.uniform(0.8, 1.4)), materials.packaging(rng), WALL)
    if kind == 2:
        return Part(block((rng.uniform(0.2, 0.6), 0.1, OPEN)), covering(rng, 0.1), WALL)
    if kind == 3:
        return Part(cylinder(rng.uniform(0.015, 0.05), OPEN, ring(count=20)), plastic(rng), OTHER)
    if kind == 4:
        duct = block((0.07, 0.08, 3), 0.005).placed(turned(y=np.pi / 2))
        return Part(duct.shifted(-1.5, 0, rng.uniform(0.2, 1.2)), plastic(rng), WALL)
    x, z = np.meshgrid(np.linspace(-0.7, 0.7, 100), [0.05, 2.4])
    folds = 0.02 * np.sin(x * rng.uniform(25, 60) + 2 * np.sin(9 * x)) - 0.025
    return Part(sheet(np.dstack([x, folds, z])), materials.natural(rng), WALL)
