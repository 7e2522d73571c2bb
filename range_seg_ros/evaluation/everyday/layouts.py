"""Whole scenes: furniture, the things on it, what stands around, and lamps."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday import furniture, textures, things
from range_seg_ros.evaluation.everyday.arranging import cartons_in_layers, in_a_row, set_down
from range_seg_ros.evaluation.everyday.chance import pick, spread, weighted
from range_seg_ros.evaluation.everyday.furniture import OPEN
from range_seg_ros.evaluation.everyday.heaps import settled
from range_seg_ros.evaluation.everyday.poses import at, carry, looking_at
from range_seg_ros.evaluation.everyday.scene import OBJECT, Body, Focus, Lamp, Scene
from range_seg_ros.evaluation.everyday.things import Mix, Thing, random_thing
from range_seg_ros.evaluation.everyday.totes import random_tote

Layout = tuple[list[Body], Focus]  # the room comes first


def random_scene(seed: int, layout: str | None = None) -> Scene:
    """A scene of one of the LAYOUTS, which is drawn if it is left out."""
    rng = np.random.default_rng([seed, 0])
    drawn = weighted(rng, {name: share for name, (share, _) in LAYOUTS.items()})
    name = layout or drawn
    if name not in LAYOUTS:
        raise ValueError(f"there is no layout {name!r}; choose from {', '.join(LAYOUTS)}")
    bodies, focus = LAYOUTS[name][1](rng)
    labels = iter(range(1, len(bodies)))
    numbered = [replace(b, thing=next(labels)) if b.parts[0].role == OBJECT else b for b in bodies]
    tint = np.exp(rng.normal(0, 0.12) * np.array([1, 0, -1]) + rng.normal(0, 0.03, 3))
    lamps = tuple(_lamp(rng, focus, tint) for _ in range(rng.integers(1, 4)))
    return Scene(name, tuple(numbered), focus, lamps, tint * spread(rng, 0.5, 3))


def _spread_out(rng: Generator) -> Layout:
    scale = _usual_scale(rng)
    drawn = _draw(rng, things.HOUSEHOLD, pick(rng, (*range(13), *range(5, 11))), scale)
    half = _area(rng, drawn, spread(rng, 0.16, 0.5))
    return _on_a_table(rng, set_down(rng, drawn, half, 0.2, 0.06), half)


def _clutter(rng: Generator) -> Layout:
    drawn = _draw(
        rng, pick(rng, (things.HOUSEHOLD, things.GROCERIES)), rng.integers(4, 22), _usual_scale(rng)
    )
    half = _area(rng, drawn, spread(rng, 0.35, 0.8))
    return _on_a_table(rng, set_down(rng, drawn, half, 0.75, rng.uniform(0.1, 0.6)), half)


def _desk(rng: Generator) -> Layout:
    drawn = _draw(rng, things.DESK, rng.integers(4, 15))
    half = _area(rng, drawn, spread(rng, 0.16, 0.5))
    bodies, focus = _on_a_table(rng, set_down(rng, drawn, half, 0.15, 0.12), half)
    return bodies, focus._replace(elevation=(30, 95))


def _heap(rng: Generator) -> Layout:
    drawn = _draw(rng, things.PICKING, rng.integers(4, 15), _usual_scale(rng))
    half = _area(rng, drawn, spread(rng, 0.7, 1.6))
    wide = 1.5 * half + 0.05
    heap = [
        body
        for body in settled(rng, drawn, half.tolist())
        if (np.abs(body.pose[:2, 3]) < wide).all()
    ]
    bodies, focus = _on_a_table(rng, heap, wide)
    return bodies, focus._replace(radius=0.8 * focus.radius, elevation=(30, 100))


def _tote(rng: Generator) -> Layout:
    has_parts = rng.random() < 0.2
    length = spread(rng, 0.16, 0.35) if has_parts else spread(rng, 0.3, 0.7)
    tote = random_tote(rng, length)
    count = weighted(rng, {0: 1, int(rng.integers(1, 6)): 3, int(rng.integers(6, 21)): 6})
    mix, scale = (
        (things.SMALL_PARTS, length * spread(rng, 1, 2.5))
        if has_parts
        else (things.PICKING, min(2.2 * length, 1))
    )
    drawn = _draw(rng, mix, count, scale, 1.5 * min(tote.half), 0.85 if has_parts else 0.15)
    heap = _placed(settled(rng, drawn, tote.half, tote.slope), at(z=tote.floor))
    # The simulated walls have no top, so they would hold up things that rise above the real ones.
    bodies = [tote.body, *(body for body in heap if _extent(body)[0, 2] < tote.height + 0.01)]
    for side in (1, -1):
        if rng.random() < 0.2:
            bodies.append(
                tote.body.moved(at(y=side * (2 * tote.reach[1] + spread(rng, 0.005, 0.1))))
            )
    focus = Focus(
        np.array([0, 0, tote.height / 3]), 1.05 * float(np.mean(tote.reach)), elevation=(52, 110)
    )
    if rng.random() < 0.3:
        return [*_surroundings(rng, 0.8, 1.0), *bodies], focus
    reach = np.array([tote.reach[0], tote.reach[1] * (3 if len(bodies) > len(heap) + 1 else 1)])
    around, on_table = _on_a_table(rng, bodies, reach)
    return around, focus._replace(center=on_table.center, azimuth=on_table.azimuth)


def _leftovers(rng: Generator) -> Layout:
    """A tote that is nearly empty. What a robot leaves to the last is flat or small."""
    tote, count = random_tote(rng, spread(rng, 0.35, 0.7)), pick(rng, (0, 1, 1, 2, 2, 3, 4, 6))
    mix, longest = pick(rng, (things.PICKING, things.DESK)), min(0.25, 1.5 * min(tote.half))
    drawn = _draw(rng, mix, 3 * count, longest=longest)
    drawn = sorted(drawn, key=lambda thing: np.ptp(thing.hull, axis=0).min() * spread(rng, 0.4, 2))
    heap = _placed(settled(rng, drawn[:count], tote.half, tote.slope), at(z=tote.floor))
    bottom, *rest = tote.body.parts
    if rng.random() < 0.12:  # print that is no thing
        ground = textures.plain(tuple(bottom.material.picture[0, 0].tolist()), 256)
        picture = textures.printed(rng, ground, int(rng.integers(1, 4)))
        bottom = bottom._replace(material=bottom.material._replace(picture=picture))
    bodies, on_table = _on_a_table(rng, [Body([bottom, *rest]), *heap], np.array(tote.reach))
    return bodies, on_table._replace(radius=1.1 * float(np.mean(tote.reach)), elevation=(65, 110))


def _floor(rng: Generator) -> Layout:
    mix, scale = pick(
        rng, ((things.FREIGHT, spread(rng, 1, 3)), (things.HOUSEHOLD, spread(rng, 1, 2.5)))
    )
    drawn = _draw(rng, mix, int(spread(rng, 1, 13)), scale)
    half = _area(rng, drawn, spread(rng, 0.2, 0.8))
    bodies = set_down(rng, drawn, half, 0.5, 0.3)
    size = max(np.ptp(thing.hull, axis=0).max() for thing in drawn)
    focus = Focus(np.array([0, 0, size / 4]), half.mean() + size / 3, (-70, 70), (12, 85))
    return [*_surroundings(rng, *(half + 0.6 * size)), *bodies], focus


def _pallet(rng: Generator) -> Layout:
    length, width = pick(rng, ((1.2, 0.8), (1.2, 1.0), (0.8, 0.6)))
    base = pick(rng, (0.144, 0.144, 0.144, 0))
    cartons, height = cartons_in_layers(rng, length, width)
    stack = _placed(cartons, at(z=base)) + (
        [furniture.pallet(rng, length, width, base)] if base else []
    )
    focus = Focus(
        np.array([0, 0, base + 0.8 * height]),
        0.55 * length,
        elevation=pick(rng, ((15, 70), (60, 105))),
    )
    return [*_surroundings(rng, length / 2 + 0.05, width / 2 + 0.05), *stack], focus


def _shelf(rng: Generator) -> Layout:
    bodies, levels, width, depth = _stocked_shelves(rng)
    center = np.array([0, -depth / 4, pick(rng, levels[:-1]) + 0.12])
    focus = Focus(center, spread(rng, 0.25, 0.7), (-35, 35), (0, 35))
    return [*_surroundings(rng, width / 2 + 0.05, depth / 2 + 0.03, front=False), *bodies], focus


def _stairs(rng: Generator) -> Layout:
    width, run, rise = rng.uniform([0.9, 0.24, 0.1], [2.5, 0.36, 0.2])
    steps = pick(rng, (1, *rng.integers(2, 10, 3).tolist()))
    width = 6.0 if steps == 1 else width
    bodies = [furniture.stairs(rng, width, run, rise, steps)]
    for step in np.flatnonzero(rng.random(steps + 1) < 0.25):
        drawn = _draw(rng, things.HOUSEHOLD, rng.integers(1, 3), 1.3, 0.9 * run)
        bodies += _placed(
            set_down(rng, drawn, (0.35 * width, 0.01)), at(0, (step - 0.5) * run, step * rise)
        )
    middle = min(steps, 4) / 2
    azimuth, elevation = pick(
        rng, (((-45, 45), (10, 65)), ((-45, 45), (10, 65)), ((150, 210), (50, 80)))
    )
    side = pick(rng, (width / 2, OPEN))
    room = furniture.room(rng, side, pick(rng, (side, OPEN)), (steps - 1) * run + 1.5)
    return [room, *bodies], Focus(
        np.array([0, middle * run, middle * rise]), spread(rng, 0.5, 1.2), azimuth, elevation
    )


def _room(rng: Generator) -> Layout:
    width, depth, height = rng.uniform([0.8, 0.6, 0.4], [1.8, 0.9, 0.8])
    drawn = _draw(rng, pick(rng, (things.HOUSEHOLD, things.DESK)), rng.integers(0, 10), 1.3)
    on_top = set_down(rng, drawn, (width / 2 - 0.12, depth / 2 - 0.12), 0.2, 0.1)
    bodies = [
        *_surroundings(rng, width / 2, depth / 2, crowd=9),
        furniture.table(rng, width, depth, height),
    ]
    focus = Focus(np.array([0, 0, 0.8 * height]), spread(rng, 0.8, 2), (-60, 60), (0, 35))
    return bodies + _placed(on_top, at(z=height)), focus


def _on_a_table(rng: Generator, bodies: list[Body], half: NDArray) -> Layout:
    """Put bodies that lie within these half sides on a table, in a room."""
    corners = np.vstack([(*half, 0), *map(_extent, bodies)])
    outer, tallest = np.abs(corners[:, :2]).max(0), corners[:, 2].max()
    is_round = rng.random() < 0.1
    margins = np.array([spread(rng, 0.01, 0.6), spread(rng, 0.01, 0.4)])
    width, depth = 2 * np.maximum(outer * (1.35 if is_round else 1) + margins, (0.3, 0.25))
    x, y = rng.uniform(-1, 1, 2) * margins * (not is_round)
    height = rng.uniform(0.4, 0.95)
    fixed = [
        *_surroundings(rng, width / 2, depth / 2),
        furniture.table(rng, width, depth, height, is_round),
    ]
    if not is_round:
        fixed += _placed(_along_the_edges(rng, width, depth, outer + np.abs([x, y])), at(z=height))
    if rng.random() < 0.12:  # a mat or a board under everything
        thickness = spread(rng, 0.002, 0.02)
        room = np.array([width, depth]) / 2 - np.abs([x, y]) - outer
        size = 2 * (outer + rng.uniform(0.2, 1) * room * (not is_round))
        if size.min() > 0.4:
            bodies = [
                furniture.mat(rng, size[0], size[1], thickness),
                *_placed(bodies, at(z=thickness)),
            ]
    if rng.random() < 0.1:
        base = np.array([pick(rng, (1, -1)) * (outer[0] + 0.12), rng.uniform(-1, 1) * outer[1], 0])
        hand = base * rng.uniform(0.3, 1.1) + (0, rng.normal(0, 0.1), rng.uniform(0.25, 0.4))
        post = furniture.table(rng, 0.2, 0.2, height - 0.002).moved(at(base[0], base[1], -height))
        bodies = [*bodies, post, furniture.arm(base, hand, int(rng.integers(2**31)))]
    elevation = pick(rng, ((25, 60), (25, 60), (10, 40), (55, 100)))
    radius = max(0.55 * float(half.mean() + outer.mean()), 0.75 * tallest)
    focus = Focus(np.array([0, 0, height + tallest / 4]), radius, (-75, 75), elevation)
    return _placed(fixed, at(x, y)) + _placed(bodies, at(z=height)), focus


def _along_the_edges(rng: Generator, width: float, depth: float, free: NDArray) -> list[Body]:
    """Things that have been pushed to the back of a table, behind an area that stays free."""
    strip = min(depth / 2 - free[1], 0.3)
    if strip < 0.1 or rng.random() < 0.6:
        return []
    return _placed(
        in_a_row(rng, things.HOUSEHOLD, width, 0.7 * strip, 0.4), at(y=(depth - strip) / 2)
    )


def _surroundings(
    rng: Generator, half_x: float, half_y: float, crowd: float = 3, front: bool = True
) -> list[Body]:
    """A room, with furniture and things on its floor outside an area that stays free."""
    left, right, back = (
        half + weighted(rng, {spread(rng, 0.01, 0.15): near, rng.uniform(0.5, 3): 1 - near})
        for half, near in ((half_x, 0.15), (half_x, 0.15), (half_y, 0.35))
    )
    bodies, taken = (
        [furniture.room(rng, left, right, back)],
        [np.array([[-half_x, -half_y], [half_x, half_y]])],
    )
    for _ in range(rng.poisson(crowd)):
        group = weighted(rng, _BYSTANDERS)(rng)
        yaw = pick(rng, (0, 0, np.pi / 2, -np.pi / 2, rng.uniform(0, 7)))
        boxes = np.vstack([_extent(body.moved(at(yaw=yaw))) for body in group])[:, :2]
        box = np.array([boxes.min(0), boxes.max(0)])
        for _ in range(6):
            place = rng.uniform(-1, 1, 2) * (half_x + 1.3, half_y + 1.3)
            place = np.minimum(np.maximum(place, (-left, -OPEN) - box[0]), (right, back) - box[1])
            low, high = box + place
            hides = (
                high[1] < 0
                and abs(place[0]) < half_x + 0.6
                and (not front or _extent(group[0])[1, 2] > 1)
            )
            if not hides and not any(
                (low < other[1]).all() and (high > other[0]).all() for other in taken
            ):
                bodies += _placed(group, at(place[0], place[1], 0, yaw))
                taken.append(box + place)
                break
    return bodies


def _stocked_shelves(
    rng: Generator, full: float = 0.85
) -> tuple[list[Body], list[float], float, float]:
    width, depth, pitch = rng.uniform([0.5, 0.25, 0.25], [1.2, 0.5, 0.45])
    levels = (rng.uniform(0.08, 0.5) + pitch * np.arange(rng.integers(4, 6))).tolist()
    bodies, mix = (
        [furniture.shelves(rng, width, depth, levels)],
        pick(rng, (things.GROCERIES, things.PICKING)),
    )
    for level in levels[:-1]:
        if rng.random() < full:
            bodies += _placed(in_a_row(rng, mix, width, depth, pitch - 0.04), at(z=level))
    return bodies, levels, width, depth


def _things_on_the_floor(rng: Generator) -> list[Body]:
    drawn = _draw(rng, things.FREIGHT, rng.integers(1, 4), spread(rng, 1, 2))
    return set_down(rng, drawn, (0.25, 0.25), 0.7, 0.4)


_BYSTANDERS: dict[Callable[[Generator], list[Body]], float] = {
    lambda rng: [furniture.chair(rng)]: 3,
    lambda rng: [furniture.cupboard(rng)]: 2,
    lambda rng: [furniture.sofa(rng)]: 0.7,
    lambda rng: [furniture.table(rng, *rng.uniform([0.6, 0.5, 0.4], [1.5, 0.8, 0.9]))]: 1.5,
    lambda rng: [random_tote(rng, rng.uniform(0.4, 0.7)).body]: 0.7,
    lambda rng: _stocked_shelves(rng, 0.25)[0]: 0.7,
    _things_on_the_floor: 2,
}


def _draw(
    rng: Generator,
    mix: Mix,
    count: int | np.integer,
    scale: float = 1.0,
    longest: float = things.LARGEST,
    alike: float = 0.1,
) -> list[Thing]:
    """Things, the larger ones mostly first. `alike` is the chance that one repeats the last."""
    drawn: list[Thing] = []
    for _ in range(count):
        drawn.append(
            drawn[-1] if drawn and rng.random() < alike else random_thing(rng, mix, scale, longest)
        )
    return sorted(drawn, key=lambda thing: -_plan_area(thing) * spread(rng, 0.5, 2))


def _usual_scale(rng: Generator) -> float:
    return weighted(rng, {1.0: 8, spread(rng, 0.25, 0.8): 1, spread(rng, 1.1, 1.8): 1})


def _plan_area(thing: Thing) -> float:
    return float(np.sort(np.ptp(thing.hull, axis=0))[1:].prod())


def _area(rng: Generator, drawn: list[Thing], crowding: float) -> NDArray:
    """The half sides of an area of which the things would cover about this share."""
    half = np.sqrt((sum(map(_plan_area, drawn)) or 0.05) / crowding) / 2
    return 0.8 * min(half, 1.5) * rng.uniform(1, 1.3) ** np.array([1, -1])


def _placed(bodies: Iterable[Body], motion: NDArray) -> list[Body]:
    return [body.moved(motion) for body in bodies]


def _extent(body: Body) -> NDArray:
    """The lowest and the highest corner of its bounding box in the world."""
    points = carry(body.pose, np.concatenate([part.mesh.points for part in body.parts])).T.copy()
    return np.array([points.min(1), points.max(1)])


def _lamp(rng: Generator, focus: Focus, tint: NDArray) -> Lamp:
    azimuth, elevation = rng.normal(0, 1.3), rng.uniform(0.35, 1.5)
    pose = looking_at(focus.center, spread(rng, 1, 3) + 1.5 * focus.radius, azimuth, elevation)
    color = tint * np.exp(rng.normal(0, 0.08) * np.array([1, 0, -1])) * spread(rng, 0.3, 1.5)
    return Lamp(pose[:3, 3], color, spread(rng, 0.7, 7))


# Each layout's share of the mix, and what builds it.
LAYOUTS: dict[str, tuple[float, Callable[[Generator], Layout]]] = {
    "table": (0.17, _spread_out),
    "clutter": (0.2, _clutter),
    "desk": (0.1, _desk),
    "heap": (0.11, _heap),
    "tote": (0.16, _tote),
    "leftovers": (0.0, _leftovers),
    "floor": (0.06, _floor),
    "pallet": (0.07, _pallet),
    "shelf": (0.06, _shelf),
    "room": (0.045, _room),
    "stairs": (0.025, _stairs),
}
