"""Setting things down on a level area about the origin: apart, touching, stacked and in rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from range_seg_ros.evaluation.everyday import materials, textures
from range_seg_ros.evaluation.everyday.chance import pick, spread
from range_seg_ros.evaluation.everyday.meshes import block, dented, ring
from range_seg_ros.evaluation.everyday.poses import at, carry
from range_seg_ros.evaluation.everyday.scene import Body, Part
from range_seg_ros.evaluation.everyday.things import Mix, Thing, random_thing, resting

_TRIES = 15
_COMPASS = ring(count=240).T
_SLIDE = 0.002  # metres a step, as one thing is pushed against another


@dataclass
class _Placed:
    thing: Thing
    pose: NDArray
    seat: str  # empty if it has none, or once it is taken


def set_down(
    rng: Generator,
    things: Sequence[Thing],
    half: ArrayLike,
    touching: float = 0.0,
    stacked: float = 0.0,
) -> list[Body]:
    """Things with their centres in an area of these half sides. One that finds no room is left out.

    The last arguments are the chances that a thing touches another, or stands on or in one.
    """
    placed: list[_Placed] = []
    outlines: list[tuple[NDArray, float]] = []  # the plan of each placed thing, and its top
    common_yaw, is_tidy = rng.uniform(0, 7), rng.random() < 0.25
    for thing in things:
        toppled = rng.random() < thing.kind.toppled
        yaw = common_yaw + np.pi / 2 * rng.integers(4) + rng.normal(0, 0.04 if is_tidy else 2)
        pose = at(yaw=yaw) @ resting(thing, rng, toppled)
        points = carry(pose, thing.hull)
        plan = cv2.convexHull(points[:, :2].astype(np.float32))[:, 0]
        place = _on_another(rng, points, plan, placed, outlines) if rng.random() < stacked else None
        if place is None:
            place = _on_the_ground(rng, plan, outlines, half, rng.random() < touching)
        if place is not None:
            keeps_seat = not toppled or (thing.kind.seat == "top" and _is_level(points))
            placed.append(_Placed(thing, at(*place) @ pose, thing.kind.seat * bool(keeps_seat)))
            outlines.append((plan + place[:2].astype(np.float32), place[2] + points[:, 2].max()))
    return [Body(each.thing.parts, each.pose) for each in placed]


def in_a_row(rng: Generator, mix: Mix, length: float, depth: float, height: float) -> list[Body]:
    """Along x, as on a shelf, where several of one kind often stand side by side."""
    bodies: list[Body] = []
    x = -length / 2 + rng.uniform(0, 0.15)
    while True:
        thing = random_thing(rng, mix, longest=0.9 * min(height, 1.3 * depth))
        pose = at(yaw=pick(rng, (0, 0, np.pi / 2, rng.uniform(0, 7)))) @ resting(thing, rng, False)
        points = carry(pose, thing.hull)
        width, deep = np.ptp(points[:, :2], axis=0)
        gap, y = spread(rng, 0.001, 0.02), -rng.random() * max(depth - deep, 0) / 2
        for _ in range(pick(rng, (1, 1, 1, 2, 3, 4))):
            if x + width > length / 2:
                return bodies
            bodies.append(
                Body(thing.parts, at(x - points[:, 0].min(), y + rng.normal(0, 0.003)) @ pose)
            )
            x += width + gap
        x += spread(rng, 0.003, 0.3)


def cartons_in_layers(rng: Generator, length: float, width: float) -> tuple[list[Body], float]:
    """Flush cartons, whose top layer is partly gone, and the height of the stack."""
    counts = pick(
        rng,
        (
            (1, 1),
            (2, 1),
            (2, 2),
            (3, 2),
            (3, 2),
            (3, 3),
            (4, 2),
            (4, 3),
            (4, 3),
            (4, 4),
            (5, 3),
            (5, 4),
        ),
    )
    cell = np.minimum(np.array([length, width]) / counts * rng.uniform(0.7, 1), 1.0)
    height, gap = cell.min() * rng.uniform(0.45, 1.1), spread(rng, 0.0015, 0.025)
    layers, is_mixed = rng.integers(1, 2 + min(int(0.9 / height), 2)), rng.random() < 0.4
    color = textures.brown(rng) if rng.random() < 0.8 else textures.any_color(rng, 0.8)
    skins = [materials.cardboard(rng, color) for _ in range(pick(rng, (1, 3)))]
    if is_mixed:
        skins += [materials.cardboard(rng), materials.cardboard(rng), materials.packaging(rng)]
    elif rng.random() < 0.15:
        skins = [materials.packaging(rng)]
    bodies, taken = [], max(rng.uniform(-0.2, 0.6), 0)
    for index in np.ndindex(*counts):
        x, y = (np.array(index) - (np.array(counts) - 1) / 2) * cell
        z, count = 0.0, layers - (rng.random() < taken) * (counts != (1, 1))
        for layer in range(count):
            size = np.array([*(cell - gap), height])
            if is_mixed and layer == count - 1:
                size *= rng.uniform([0.8, 0.8, 0.5], [1, 1, 1.25]).clip(None, 1 / size)
            size[2] += rng.uniform(-0.004, 0)
            mesh = dented(block(size, rng.uniform(0.002, 0.006), 3), rng, 0.001, cell.max())
            dx, dy, turn = rng.uniform(-0.4, 0.4, 3) * gap
            pose = at(x + dx, y + dy, z, turn / cell.max() + np.pi * rng.integers(2))
            bodies.append(Body([Part(mesh, pick(rng, skins))], pose))
            z += size[2]
    return bodies, layers * height


def _is_level(points: NDArray) -> bool:
    """Whether the top is a face, and not the crest of something round."""
    top = points[points[:, 2] > points[:, 2].max() - 0.004, :2]
    return (
        len(top) > 2
        and cv2.contourArea(cv2.convexHull(top.astype(np.float32)))
        > 0.4 * np.ptp(points[:, :2], axis=0).prod()
    )


def _overlaps(plan: NDArray, place: NDArray, outlines: list[tuple[NDArray, float]]) -> bool:
    """Whether a plan, moved to a place, meets any outline whose top is higher than that place."""
    moved = _reach(plan + place[:2])
    higher = [_reach(other) for other, top in outlines if top > place[2] + 0.001]
    # Two convex shapes are apart if there is a gap between them in some direction.
    return any((moved + np.roll(other, len(other) // 2) > 0).all() for other in higher)


def _reach(plan: NDArray) -> NDArray:
    """How far a convex plan reaches in each direction."""
    return (plan @ _COMPASS).max(0)


def _on_the_ground(
    rng: Generator,
    plan: NDArray,
    outlines: list[tuple[NDArray, float]],
    half: ArrayLike,
    touches: bool,
) -> NDArray | None:
    for _ in range(_TRIES):
        place = np.append(rng.uniform(-1, 1, 2) * np.asarray(half), 0)
        if _overlaps(plan, place, outlines):
            continue
        if touches and outlines:
            way = np.append(pick(rng, outlines)[0].mean(0), 0) - place
            step = way / 2
            while np.linalg.norm(step) > _SLIDE / 2:
                if not _overlaps(plan, place + step, outlines):
                    place = place + step
                step = step / 2
        return place
    return None


def _on_another(
    rng: Generator,
    points: NDArray,
    plan: NDArray,
    placed: list[_Placed],
    outlines: list[tuple[NDArray, float]],
) -> NDArray | None:
    for index in rng.permutation(len(placed)):
        under, (outline, top) = placed[index], outlines[index]
        if under.seat == "top" and cv2.contourArea(plan) < 1.6 * cv2.contourArea(outline):
            middle = (outline.min(0) + outline.max(0)) / 2
            place = np.append(
                middle + rng.uniform(0, 0.45) * (pick(rng, list(outline)) - middle), top
            )
        elif under.seat == "inside" and (lift := _sunk_into(under, points)) is not None:
            place = np.append(carry(under.pose, np.zeros(3))[:2], lift)
        else:
            continue
        if not _overlaps(plan, place, outlines[:index] + outlines[index + 1 :]):
            if under.seat == "inside":
                under.seat = ""
            return place
    return None


def _sunk_into(vessel: _Placed, points: NDArray) -> float | None:
    """How high a thing stands on the axis of an open vessel. None if it would stay on the rim."""
    lining = vessel.thing.parts[1].mesh.points
    heights, levels = np.unique(lining[:, 2].round(5), return_inverse=True)
    distances, radii = np.linalg.norm(lining[:, :2], axis=1), np.full(len(heights), np.inf)
    np.minimum.at(radii, levels, np.where(distances > 1e-6, distances, np.inf))
    reach = np.linalg.norm(points[:, :2], axis=1)
    lift = (np.interp(reach, np.maximum.accumulate(radii), heights) - points[:, 2]).max()
    return float(vessel.pose[2, 3] + max(lift, heights[0])) if lift < 0.7 * heights[-1] else None
