"""Which surfaces make up each object."""

import math

from numpy.typing import NDArray

from range_seg_ros.frame import Frame
from range_seg_ros.scene.background import mark_furniture, mark_ground, mark_scraps
from range_seg_ros.scene.contacts import find_contacts
from range_seg_ros.scene.groups import Face, Group, single_surfaces

P = dict(
    smooth=1.0,
    step=0.3,
    least=6,
    bulge=0.012,
    big=300,
    scrap=400,
    cop=0.005,
    par=8,
    hol=1.4,
    sc=0.25,
)


def group_surfaces(labels: NDArray, rows: NDArray, table: NDArray, frame: Frame) -> list[Group]:
    """Every surface in one group: a thing, or a part of the background."""
    groups = single_surfaces(table, *find_contacts(labels, rows, table, frame))
    mark_scraps(groups, mark_ground(groups, frame))
    _join_convex(groups)
    _join_hollows(groups)
    mark_furniture([group for group in groups if group.faces], frame)
    _join_behind_occluders(groups)
    _join_scraps(groups)
    return [group for group in groups if group.faces]


def _is_thing(group: Group) -> bool:
    return bool(group.faces) and not group.background


def _join_convex(groups: list[Group]) -> None:
    for group in filter(_is_thing, groups):
        while True:
            best, most = None, P["least"]
            for other, link in group.links.items():
                score = (
                    link.convex
                    + P["smooth"] * link.smooth
                    - link.concave
                    - P["step"] * (link.hides + link.hidden)
                )
                if score > most and not other.background and _stays_convex(group, other):
                    best, most = other, score
            if best is None:
                break
            group.absorb(best)


def _stays_convex(one: Group, other: Group) -> bool:
    for a in one.faces[:3]:
        for b in other.faces[:3]:
            if min(a.pixels, b.pixels) > P["big"]:
                if (a.flat and a.height_of(b.centroid) > P["bulge"]) or (
                    b.flat and b.height_of(a.centroid) > P["bulge"]
                ):
                    return False
    return True


def _from_middle(shell: Face, point) -> float:
    apart = [p - c for p, c in zip(point, shell.center)]
    along = 0.0 if math.isnan(shell.axis[0]) else sum(a * b for a, b in zip(apart, shell.axis))
    return math.sqrt(max(sum(a * a for a in apart) - along**2, 0))


def _join_hollows(groups: list[Group]) -> None:
    for group in filter(_is_thing, groups):
        for shell in [f for f in group.faces if f.radius > 0 and f.height_of(f.center) > 0]:
            for other in list(group.links):
                if _is_thing(other) and all(
                    _from_middle(shell, f.centroid) < P["hol"] * shell.radius
                    for f in other.faces[:2]
                ):
                    group.absorb(other)


def _join_behind_occluders(groups: list[Group]) -> None:
    for occluder in filter(_is_thing, groups):
        behind = [
            g for g, link in occluder.links.items() if link.hides > link.hidden and _is_thing(g)
        ][:6]
        for i, one in enumerate(behind):
            for other in behind[:i]:
                if (
                    one.faces
                    and other.faces
                    and other not in one.links
                    and _in_line(one.faces[0], other.faces[0])
                ):
                    other.absorb(one)


def _in_line(a: Face, b: Face) -> bool:
    return (
        a.flat
        and b.flat
        and a.cosine_to(b) > math.cos(math.radians(P["par"]))
        and abs(a.height_of(b.centroid) - b.height_of(a.centroid)) / 2 < 2 * P["cop"]
        and abs(a.height_of(b.centroid) + b.height_of(a.centroid)) / 2 < 2 * P["cop"]
    )


def _join_scraps(groups: list[Group]) -> None:
    for group in filter(_is_thing, reversed(groups)):
        best, most = None, 0
        for other, link in group.links.items():
            score = link.convex + link.smooth + link.concave + 0.2 * (link.hides + link.hidden)
            if (
                score > most
                and not other.background
                and group.pixels < min(P["scrap"], P["sc"] * other.pixels)
            ):
                best, most = other, score
        if best:
            best.absorb(group)
