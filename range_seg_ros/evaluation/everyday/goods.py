"""Boxes, bags, fruit, tools, toys and what lies on desks. Each is drawn as it usually rests."""

import numpy as np
from numpy.random import Generator

from range_seg_ros.evaluation.everyday import materials, textures
from range_seg_ros.evaluation.everyday.chance import pick, spread
from range_seg_ros.evaluation.everyday.materials import any_material, metal, packaging, plastic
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
from range_seg_ros.evaluation.everyday.scene import Part


def box(rng: Generator) -> list[Part]:
    height = spread(rng, 0.05, 0.28)
    width = height * rng.uniform(0.3, 1)
    size = width, max(width * rng.uniform(0.2, 1), 0.015), height
    mesh = dented(
        block(size, spread(rng, 0.0008, 0.004), 4), rng, spread(rng, 1e-4, 1e-3), 2 * height
    )
    return [
        Part(
            mesh,
            pick(rng, (packaging, packaging, packaging, materials.cardboard, any_material))(rng),
        )
    ]


def carton(rng: Generator) -> list[Part]:
    length = spread(rng, 0.15, 0.4)
    size = length, length * rng.uniform(0.5, 1), length * rng.uniform(0.25, 0.9)
    skin = materials.cardboard(rng) if rng.random() < 0.75 else packaging(rng)
    return [Part(dented(block(size, 0.003, 4), rng, spread(rng, 2e-4, 1e-3), length), skin)]


def case(rng: Generator) -> list[Part]:
    """A rounded box, with a lid of another colour at times."""
    length = spread(rng, 0.05, 0.2)
    width, height = length * rng.uniform(0.4, 0.9), length * rng.uniform(0.15, 0.6)
    bevel = height * rng.uniform(0.1, 0.5)
    parts = [Part(block((length, width, height), bevel), any_material(rng))]
    if rng.random() < 0.35:
        lid = block((length + 0.005, width + 0.005, 0.3 * height), bevel)
        parts.append(Part(lid.shifted(z=0.75 * height), plastic(rng)))
    return parts


def bag(rng: Generator) -> list[Part]:
    """A lumpy pillow with sealed ends."""
    length = spread(rng, 0.09, 0.28)
    width, thickness = length * rng.uniform(0.45, 0.85), length * rng.uniform(0.06, 0.2)
    x, y = np.meshgrid(*[np.sin(np.linspace(-1.5708, 1.5708, 25))] * 2)
    swell = (1 - np.minimum(np.abs(x) / 0.93, 1) ** rng.uniform(2, 4)) * np.sqrt(1 - y**2) + 0.01
    halves = [
        np.dstack([x * length / 2, y * width / 2 * (1 - 0.1 * swell), side * swell * thickness])
        for side in (1, -0.6)
    ]
    mesh = joined([sheet(half) for half in halves])
    mesh = mesh._replace(faces=0 * mesh.faces, flat=mesh.flat[:1])
    mesh = dented(
        dented(mesh, rng, 0.025 * length, 0.7 * length), rng, spread(rng, 5e-4, 0.003), 0.2 * length
    )
    skin = pick(rng, (packaging, packaging, any_material))(rng)
    return [Part(mesh, skin._replace(gloss=spread(rng, 0.2, 1.5)))]


def lump(rng: Generator) -> list[Part]:
    """A stone, a loaf or crumpled cloth."""
    size = spread(rng, 0.025, 0.1)
    mesh = ball(
        size * rng.uniform([0.8, 0.5, 0.25], [1.2, 1, 0.7]),
        rng.uniform(1.7, 3.5),
        rng.uniform(1.7, 3.5),
        29,
    )
    mesh = dented(
        dented(mesh, rng, 0.13 * size, 2 * size), rng, size * rng.uniform(0, 0.06), 0.7 * size
    )
    return [Part(mesh, pick(rng, (materials.natural, any_material))(rng))]


def fruit(rng: Generator) -> list[Part]:
    radius = spread(rng, 0.018, 0.055)
    mesh = ball(
        radius * np.array([pick(rng, (1, 1, rng.uniform(1, 1.6))), 1, rng.uniform(0.85, 1)])
    )
    skin = pick(rng, (materials.natural, materials.natural, any_material))(rng)
    return [Part(dented(mesh, rng, radius * rng.uniform(0, 0.06), 3 * radius), skin)]


def banana(rng: Generator) -> list[Part]:
    half, bend, radius = rng.uniform(0.06, 0.11), rng.uniform(0, 0.06), rng.uniform(0.012, 0.022)
    path = [(-half, 0, 0), (-half / 2, bend, 0), (half / 2, bend, 0), (half, 0, 0)]
    return [
        Part(tube(path, radius * np.array([0.3, 0.9, 1, 1, 1, 0.85, 0.3])), materials.natural(rng))
    ]


def paste(rng: Generator) -> list[Part]:
    """A tube that is round at its cap and pressed flat at its end."""
    length, radius = rng.uniform(0.09, 0.19), rng.uniform(0.012, 0.026)
    along, section = np.linspace(0, 1, 9)[:, None], ring(count=24)
    wide, thick = section[:, 0] * (1 + 0.5 * along), section[:, 1] * (1.02 - along**1.5)
    body = sheet(np.dstack([along * length + 0 * wide, radius * wide, radius * thick]), closed=True)
    lying = turned(y=-np.pi / 2)
    cap = joined([cylinder(radius, 0.002), cylinder(radius * rng.uniform(0.55, 1), 0.022)]).placed(
        lying
    )
    return [Part(body, packaging(rng)), Part(cap, plastic(rng))]


def pen(rng: Generator) -> list[Part]:
    length, radius = rng.uniform(0.1, 0.17), spread(rng, 0.004, 0.011)
    split = length * rng.uniform(0.6, 0.85)
    barrel = tube([(0, 0, 0), (split, 0, 0)], radius)
    cap = tube([(split, 0, 0), (length, 0, 0)], [1.15 * radius, radius * rng.uniform(0.4, 1.1)])
    return [Part(barrel, any_material(rng)), Part(cap, plastic(rng))]


def hand_tool(rng: Generator) -> list[Part]:
    """A grip and a shaft, which may end in a hammer's head, a blade or a spoon."""
    grip, radius = rng.uniform(0.07, 0.13), rng.uniform(0.007, 0.017)
    end, skin = grip + rng.uniform(0.04, 0.16), pick(rng, (metal, plastic))(rng)
    parts = [
        Part(
            tube(
                [(0, 0, 0), (grip, 0, 0)], radius * rng.uniform(0.75, 1.1, 4), rng.uniform(0.6, 1)
            ),
            plastic(rng),
        ),
        Part(tube([(grip, 0, 0), (end, 0, 0)], radius * rng.uniform(0.25, 0.7)), skin),
    ]
    heads = (
        tube([(end, -0.05, 0), (end, 0.05, 0)], [0.013, 0.013, 0.005], squareness=4),
        block((0.08, rng.uniform(0.02, 0.07), spread(rng, 0.002, 0.025)), 0.001).shifted(end),
        ball((0.035, rng.uniform(0.015, 0.03), 0.006), rows=11).shifted(end),
    )
    return parts + [Part(pick(rng, heads), skin)] * (rng.random() < 0.75)


def pliers(rng: Generator) -> list[Part]:
    """Or scissors, or a clamp: two crossed levers."""
    length, opening = rng.uniform(0.07, 0.13), rng.uniform(0.15, 0.4)
    radius, gap = rng.uniform(0.004, 0.01), opening * length
    if rng.random() < 0.5:
        path = [(0, 0, 0), (-0.5 * length, gap, 0), (-length, 0.9 * gap, 0)]
    else:
        loop = [(-0.5, 0.15), (-0.6, 0.42), (-1, 0.42), (-1, 0.08), (-0.5, 0.1)]
        path, radius = [(0, 0, 0)] + [(x * length, y * length, 0) for x, y in loop], 0.6 * radius
    flatness = rng.uniform(0.8, 1.8)
    grip = tube(path, radius, flatness, 3)
    jaw = tube(
        [(-0.005, 0, 0), (length * rng.uniform(0.4, 0.9), -gap * rng.uniform(0, 0.6), 0)],
        [1.6 * radius, 0.5 * radius],
        0.5,
    )
    skin = plastic(rng)
    steel = pick(rng, (metal(rng), skin))
    return [
        Part(mesh.scaled((1, side, 1)), m)
        for side in (1, -1)
        for mesh, m in ((grip, skin), (jaw, steel))
    ]


def drill(rng: Generator) -> list[Part]:
    """Or a hair dryer: a barrel on a grip, with a foot."""
    height, radius, length = (
        rng.uniform(0.12, 0.19),
        rng.uniform(0.022, 0.034),
        rng.uniform(0.06, 0.1),
    )
    skin, trim = any_material(rng), plastic(rng)
    barrel = tube(
        [(-0.05, height, 0), (length, height, 0)],
        radius * np.array([0.8, 1, 1, 0.8]),
        squareness=2.6,
    )
    chuck = tube([(length, height, 0), (length + 0.045, height, 0)], [0.65 * radius, 0.4 * radius])
    grip = tube([(-0.02, 0.02, 0), (0.005, height, 0)], 0.022, 0.8)
    upright = turned(x=np.pi / 2)
    foot = block(rng.uniform([0.07, 0.05, 0.025], [0.12, 0.075, 0.055]), 0.008)
    return [
        Part(barrel.placed(upright), skin),
        Part(chuck.placed(upright), trim),
        Part(grip.placed(upright), pick(rng, (skin, trim))),
        Part(foot, pick(rng, (skin, trim))),
    ]


def animal(rng: Generator) -> list[Part]:
    size = spread(rng, 0.03, 0.09)
    skin = any_material(rng)
    legs, girth = rng.uniform(0.6, 1.2), rng.uniform(0.4, 0.7)
    head = rng.uniform(0.9, 1.3), 0, rng.uniform(0.2, 0.9)
    limbs = [
        tube(
            [(0.6 * x, 0.5 * y * girth, 0), (0.75 * x, 0.8 * y * girth, -legs)],
            [0.4 * girth, 0.28 * girth],
        )
        for x in (1, -1)
        for y in (1, -1)
    ]
    limbs += [
        tube([(0.5, 0, 0), head], 0.45 * girth),
        tube([(-0.8, 0, 0.1), (-1.3, 0.1, 0.3), (-1.6, 0.3, 0)], [0.14, 0.05]),
    ]
    trunk = dented(ball((1, girth, girth), rows=15), rng, 0.05, 1.2)
    skull = ball(rng.uniform(0.28, 0.55, 3), rows=13).shifted(*head)
    ears = joined(
        [
            ball((0.06, 0.18, 0.22), rows=7).shifted(head[0], y, head[2] + 0.35)
            for y in (0.25, -0.25)
        ]
    )
    others = (skin, skin, any_material(rng))
    meshes = (
        (trunk, skin),
        (joined(limbs), pick(rng, others)),
        (skull, pick(rng, others)),
        (ears, pick(rng, others)),
    )
    return [Part(mesh.scaled(size), material) for mesh, material in meshes]


def assembly(rng: Generator) -> list[Part]:
    """A toy, a gadget or a machine part: simple solids that grow out of each other."""
    size = spread(rng, 0.04, 0.14)
    skins = [any_material(rng) for _ in range(rng.integers(1, 4))]
    parts = [Part(_solid(rng, size), skins[0])]
    for _ in range(rng.integers(1, 5)):
        points = pick(rng, parts[:2]).mesh.points
        x, y, z = 0.8 * points[rng.integers(len(points))]
        turn = turned(
            *np.pi / 2 * np.eye(3)[rng.integers(3)] if rng.random() < 0.75 else rng.normal(0, 1, 3)
        )
        mesh, skin = (
            _solid(rng, size * rng.uniform(0.35, 0.85)).placed(at(x, y, z) @ turn),
            pick(rng, skins),
        )
        parts.append(Part(mesh, skin))
    return parts


def cutout(rng: Generator) -> list[Part]:
    """A star, a flower, a gear or a prism."""
    lobes, angles = rng.integers(2, 9), np.arange(72) * 2 * np.pi / 72
    section = ring(count=72) * (1 + rng.uniform(0.05, 0.3) * np.cos(lobes * angles))[:, None]
    radius = spread(rng, 0.02, 0.06)
    return [Part(cylinder(radius, radius * spread(rng, 0.2, 1.5), section), any_material(rng))]


def cable(rng: Generator) -> list[Part]:
    """Or a hose, or a bent pipe."""
    radius, headings = (
        spread(rng, 0.003, 0.016),
        np.cumsum(rng.normal(0.5, 0.7, rng.integers(3, 9))),
    )
    steps = np.column_stack([np.cos(headings), np.sin(headings), 0 * headings])
    return [Part(tube(np.cumsum(steps, 0) * rng.uniform(0.04, 0.07), radius), plastic(rng))]


def book(rng: Generator) -> list[Part]:
    length, thickness = rng.uniform(0.14, 0.29), spread(rng, 0.005, 0.045)
    width, cover = length * rng.uniform(0.62, 0.8), packaging(rng)
    boards = [block((width, length, 0.001)).shifted(z=z) for z in (0, thickness)]
    spine = block((0.002, length, thickness)).shifted(-width / 2)
    pages = block((width - 0.003, length - 0.003, thickness - 0.001)).shifted(z=0.001)
    return [Part(joined([*boards, spine]), cover), Part(pages, plastic(rng, (225, 220, 205)))]


def gadget(rng: Generator) -> list[Part]:
    """A phone, a remote control or a mouse."""
    skin = plastic(rng, _dark_or_pale(rng))
    if rng.random() < 0.4:
        return [Part(ball(rng.uniform([0.045, 0.027, 0.014], [0.06, 0.035, 0.02]), 2.5), skin)]
    size = rng.uniform([0.1, 0.04, 0.007], [0.2, 0.08, 0.022])
    face = block((0.85 * size[0], 0.8 * size[1], 0.0006)).shifted(z=size[2])
    return [Part(block(size, 0.004), skin), Part(face, pick(rng, (_keys, _screen))(rng))]


def keyboard(rng: Generator) -> list[Part]:
    size = rng.uniform([0.28, 0.11, 0.008], [0.46, 0.17, 0.025])
    keys = block((size[0] - 0.02, size[1] - 0.025, rng.uniform(0.001, 0.007))).shifted(z=size[2])
    return [Part(block(size, 0.003), plastic(rng, _dark_or_pale(rng))), Part(keys, _keys(rng))]


def laptop(rng: Generator) -> list[Part]:
    width, depth, thickness = rng.uniform([0.28, 0.19, 0.01], [0.38, 0.25, 0.022])
    skin = plastic(rng, _dark_or_pale(rng))
    hinge = at(0, depth / 2, thickness) @ turned(x=-rng.uniform(0, 0.6))
    return [
        Part(block((width, depth, thickness), 0.003), skin),
        Part(
            block((0.9 * width, 0.45 * depth, 0.001)).shifted(0, 0.15 * depth, thickness),
            _keys(rng),
        ),
        *_display(rng, width, depth, 0.006, skin, hinge),
    ]


def monitor(rng: Generator) -> list[Part]:
    width, lift = rng.uniform(0.36, 0.56), rng.uniform(0.06, 0.15)
    skin = plastic(rng, _dark_or_pale(rng))
    foot = cylinder(0.11, 0.012, ring(pick(rng, (2, 8)), 0.8))
    post = block((0.05, 0.025, lift + 0.12), 0.004).shifted(y=0.03)
    hinge = at(z=lift) @ turned(x=-rng.uniform(0, 0.15))
    return [
        Part(foot, skin),
        Part(post, skin),
        *_display(rng, width, 0.6 * width, 0.025, skin, hinge),
    ]


def _dark_or_pale(rng: Generator) -> textures.Color:
    return (pick(rng, (rng.uniform(18, 55), rng.uniform(18, 55), rng.uniform(120, 235))),) * 3


def _display(
    rng: Generator,
    width: float,
    height: float,
    thickness: float,
    skin: materials.Material,
    pose: np.ndarray,
) -> list[Part]:
    glass = block((width - 0.02, 0.001, height - 0.025)).shifted(0, -thickness / 2, 0.015)
    frame = block((width, thickness, height), 0.002)
    return [Part(frame.placed(pose), skin), Part(glass.placed(pose), _screen(rng))]


def _keys(rng: Generator) -> materials.Material:
    return materials.finished(rng, textures.keys(rng, _dark_or_pale(rng)))


def _screen(rng: Generator) -> materials.Material:
    picture = textures.plain((20, 20, 24)) if rng.random() < 0.7 else textures.printed(rng)
    return materials.Material(picture, 0, 0.4, 150, spread(rng, 0.02, 0.4))


def _solid(rng: Generator, size: float) -> Mesh:
    """A block, a cylinder or a ball about the origin."""
    extent, kind = size * rng.uniform([0.7, 0.3, 0.2], [1.2, 0.9, 0.9]), rng.random()
    if kind < 0.4:
        return block(extent, size * spread(rng, 0.01, 0.15)).shifted(z=-extent[2] / 2)
    if kind < 0.75:
        return cylinder(extent[1] / 2, 1.3 * extent[2], ring(count=32)).shifted(z=-0.65 * extent[2])
    return ball(0.6 * extent, rng.uniform(2, 3.5), rng.uniform(2, 3.5), 15)
