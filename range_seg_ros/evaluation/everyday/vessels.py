"""Things that are turned about an upright axis: bottles, cans, bowls, mugs and their kin."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday import materials
from range_seg_ros.evaluation.everyday.chance import pick, spread
from range_seg_ros.evaluation.everyday.materials import Material, any_material, plastic
from range_seg_ros.evaluation.everyday.meshes import ball, block, cylinder, lathe, ring, tube
from range_seg_ros.evaluation.everyday.poses import at, turned
from range_seg_ros.evaluation.everyday.scene import Part

_UPRIGHT = turned(x=np.pi / 2)  # stands a shape that was drawn in the xy plane


def bottle(rng: Generator) -> list[Part]:
    radius = spread(rng, 0.02, 0.055)
    height = min(radius * rng.uniform(3, 7), 0.3)
    neck, shoulder = radius * rng.uniform(0.28, 0.7), height * rng.uniform(0.55, 0.88)
    waist = radius * pick(rng, (1, 1, rng.uniform(0.72, 1.1)))
    side = [
        (0.85 * radius, 0),
        (radius, 0.02 * height),
        (radius, 0.2 * shoulder),
        (waist, 0.55 * shoulder),
    ]
    side += [
        (radius, 0.85 * shoulder),
        (radius, shoulder),
        (neck, rng.uniform(shoulder, height)),
        (neck, height + 0.004),
    ]
    section = ring() if rng.random() < 0.5 else ring(rng.uniform(2, 6), rng.uniform(0.5, 1))
    skin = pick(rng, (materials.labelled, materials.labelled, any_material))(rng)
    parts = [Part(lathe([(0, 0), side[0]], side, section=section), skin)]
    cap, top = plastic(rng), rng.uniform(0.01, 0.03)
    parts.append(Part(cylinder(neck * rng.uniform(1, 1.25), top).shifted(z=height), cap))
    if rng.random() < 0.25:  # a pump or a spray head
        head = block((rng.uniform(0.04, 0.09), 1.6 * neck, rng.uniform(0.012, 0.035)), 0.005)
        parts.append(Part(head.shifted(0.015, 0, height + top), cap))
    if radius > 0.04 and rng.random() < 0.3:
        parts.append(_handle(rng, 0.8 * radius, 0.45 * height, 0.9 * height, skin))
    return parts


def can(rng: Generator) -> list[Part]:
    radius = spread(rng, 0.018, 0.065)
    height = min(radius * spread(rng, 0.6, 6), 0.26)
    section = ring() if rng.random() < 0.8 else ring(rng.uniform(3, 7), rng.uniform(0.55, 1))
    lid = pick(rng, (materials.metal, plastic, materials.packaging))(rng)
    side = Part(
        cylinder(radius, height, section),
        pick(rng, (materials.packaging, materials.packaging, any_material))(rng),
    )
    if rng.random() < 0.5:
        cover = cylinder(radius * rng.uniform(0.85, 1.07), spread(rng, 0.003, 0.03), section)
        return [side, Part(cover.shifted(z=height), lid)]
    rim, sunk = (radius, height + 0.004), (0.92 * radius, height + 0.0005)
    return [
        side,
        Part(lathe([(radius, height), rim, sunk], [sunk, (0, sunk[1])], section=section), lid),
    ]


def bowl(rng: Generator) -> list[Part]:
    radius = spread(rng, 0.05, 0.13)
    foot = rng.uniform(0.3, 0.6)
    return _hollow(rng, radius, radius * rng.uniform(0.45, 0.9), foot, rng.uniform(0.75, 1), False)


def plate(rng: Generator) -> list[Part]:
    return _hollow(rng, spread(rng, 0.07, 0.14), rng.uniform(0.012, 0.03), 0.6, 0.75, False)


def cup(rng: Generator) -> list[Part]:
    radius, foot = spread(rng, 0.028, 0.055), rng.uniform(0.6, 1)
    return _hollow(rng, radius, radius * rng.uniform(1.6, 3.2), foot, (1 + 2 * foot) / 3, True)


def mug(rng: Generator) -> list[Part]:
    radius, height = rng.uniform(0.034, 0.05), rng.uniform(0.07, 0.125)
    parts = _hollow(rng, radius, height, rng.uniform(0.75, 1), 1, True, ring())
    return [*parts, _handle(rng, 0.94 * radius, 0.2 * height, 0.85 * height, parts[0].material)]


def pot(rng: Generator) -> list[Part]:
    radius = spread(rng, 0.055, 0.12)
    height = radius * rng.uniform(0.4, 1.8)
    parts = _hollow(rng, radius, height, rng.uniform(0.8, 1), 1, True, ring())
    skin, top = pick(rng, (parts[0].material, plastic(rng))), 0.85 * height
    if rng.random() < 0.4:
        grip = tube(
            [(radius, 0, top), (radius + rng.uniform(0.1, 0.17), 0, top + 0.02)], 0.011, 0.6
        )
        parts.append(Part(grip, skin))
    elif rng.random() < 0.7:
        ear = tube(
            [
                (radius - 0.01, -0.03, top),
                (radius + 0.03, -0.03, top),
                (radius + 0.03, 0.03, top),
                (radius - 0.01, 0.03, top),
            ],
            0.005,
        )
        parts += [Part(ear, skin), Part(ear.placed(at(yaw=np.pi)), skin)]
    return parts


def roll(rng: Generator) -> list[Part]:
    """Of tape or of paper."""
    outer, height = spread(rng, 0.025, 0.06), spread(rng, 0.015, 0.12)
    inner = outer * rng.uniform(0.35, 0.85)
    corners = [(inner, 0), (outer, 0), (outer, height), (inner, height), (inner, 0)]
    return [Part(lathe(*(corners[i : i + 2] for i in range(4))), any_material(rng))]


def vase(rng: Generator) -> list[Part]:
    """Any smooth outline, with a knob on top at times."""
    radius, height = spread(rng, 0.02, 0.07), spread(rng, 0.04, 0.22)
    side = np.column_stack([radius * rng.uniform(0.35, 1.2, 5), np.linspace(0, height, 5)])
    section = ring(pick(rng, (2, 2, 4)), pick(rng, (1, rng.uniform(0.5, 1))))
    skin = any_material(rng)
    parts = [Part(lathe([(0, 0), side[0]], side, [side[-1], (0, height)], section=section), skin)]
    if rng.random() < 0.3:
        parts.append(Part(ball([0.4 * radius] * 3, rows=11).shifted(z=height), any_material(rng)))
    return parts


def _hollow(
    rng: Generator,
    radius: float,
    height: float,
    foot: float,
    belly: float,
    creased: bool,
    section: NDArray | None = None,
) -> list[Part]:
    """An open vessel. `foot` and `belly` are its radius at the bottom and a third of the way up."""
    if section is None:
        section = ring() if rng.random() < 0.8 else ring(rng.uniform(3, 7), rng.uniform(0.6, 1))
    wall = rng.uniform(0.002, 0.005)
    outer = np.array([(foot * radius, 0), (belly * radius, height / 3), (radius, height)])
    inner = outer - (wall, 0)
    inner[0, 1] = wall
    inside = (
        [[(0, wall), inner[0]], inner]
        if creased
        else [[(0, wall), (0.7 * inner[0, 0], wall), *inner]]
    )
    skin = any_material(rng)
    lining = skin if len(skin.picture) < 100 and rng.random() < 0.7 else plastic(rng)
    return [
        Part(lathe([(0, 0), outer[0]], outer, section=section), skin),
        Part(lathe([outer[-1], inner[-1]], *inside, section=section), lining),
    ]


def _handle(rng: Generator, start: float, low: float, high: float, skin: Material) -> Part:
    end = start + rng.uniform(0.03, 0.045)
    path = [(start, high, 0), (end, high + 0.004, 0), (end, low + 0.01, 0), (0.92 * start, low, 0)]
    return Part(tube(path, rng.uniform(0.004, 0.007), 1.5).placed(_UPRIGHT), skin)
