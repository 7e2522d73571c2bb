"""Which surfaces make up each object."""

import math
from itertools import combinations, product

from numpy.typing import NDArray

from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise
from range_seg_ros.scene.background import mark_furniture, mark_grounds
from range_seg_ros.scene.contacts import find_contacts
from range_seg_ros.scene.groups import MAIN_FACES, Face, Group, Link, single_surfaces

_SMOOTH_WEIGHT = 0.5  # beside a convex crease's 1: flush neighbours meet smoothly too
_STEP_WEIGHT = 0.9  # against a join; under 1, as the ends of a frayed crease look like steps
_SHORTEST_CREASE = 8.0  # pixels
_SURE_FACE = 150  # pixels from which a face's plane can veto a join
_BULGE = 0.008  # metres by which a face may lie in front of another face of its object
_HOLLOW_ARC = 0.6  # radians that the inside of a mug or bowl spans at least
_HOLLOW_ACROSS = (-0.3, 2.4)  # radii in front of it: from a flared pot's bottom to the near wall
_HOLLOW_REACH = 3.5  # radii from there to the middle of a tall mug's outside
_FACET = 0.25  # share of the hollow; a noisy outside may come in flat facets up to this size
_CONTENTS_CURVATURE = 1.6  # times the hollow's; what is rounder lies in it
_HOLLOW_OVERHANG = 0.4  # share of its width by which a vessel's outside passes its inside
_MOST_HIDDEN = 6  # things behind one occluder that are compared with each other
_IN_LINE_ANGLE = math.cos(math.radians(12))
_IN_LINE_OFFSET = 0.005  # metres
_LARGEST_SCRAP = 0.04  # radians across, 20 pixels on a Kinect: rims, bevels and handles
_SMALLEST_THING = 0.024  # radians across; less is a speck of noise
_MOST_SMALL = 0.002  # share of the image that caps both, for long lenses
_SCRAP_SHARE = 0.2  # of the thing that a scrap joins


def group_surfaces(
    labels: NDArray, rows: NDArray, table: NDArray, frame: Frame, noise: Noise
) -> list[Group]:
    """The groups of surfaces that are things."""
    groups = single_surfaces(table, *find_contacts(labels, rows, table, frame, noise))
    mark_grounds(groups, frame, noise)
    _join_across_convex_creases(groups)
    groups = [group for group in groups if group.is_thing]
    mark_furniture(groups, frame)
    for join in (_join_outside_to_hollow, _join_parts_behind):
        for group in groups:
            if group.is_thing:
                join(group)
    scrap, speck = (
        angle**2 * frame.camera.fx * frame.camera.fy for angle in (_LARGEST_SCRAP, _SMALLEST_THING)
    )
    for group in groups:
        if group.is_thing and group.pixels < min(scrap, _MOST_SMALL * labels.size):
            _join_scrap(group)
    speck = min(speck, _MOST_SMALL * labels.size)
    return [group for group in groups if group.is_thing and group.pixels >= speck]


def _join_across_convex_creases(groups: list[Group]) -> None:
    """The surest first. Each join is judged by the whole border of the groups so far."""
    creases = [
        (-evidence, group.faces[0].row, other.faces[0].row)
        for group in groups
        if not group.background
        for other, link in group.links.items()
        if group.faces[0].row < other.faces[0].row and not other.background
        if (evidence := _evidence(link)) > 0
    ]
    homes = list(groups)
    for _, first, second in sorted(creases):
        one, other = homes[first], homes[second]
        if one is not other and _evidence(one.links[other]) >= _SHORTEST_CREASE:
            if not _bulges(one, other):
                if len(one.faces) < len(other.faces):
                    one, other = other, one
                for face in other.faces:
                    homes[face.row] = one
                one.absorb(other)


def _evidence(link: Link) -> float:
    steps = link.hides + link.hidden
    return link.convex + _SMOOTH_WEIGHT * link.smooth - link.concave - _STEP_WEIGHT * steps


def _bulges(one: Group, other: Group) -> bool:
    """Whether a face lies in front of a flat face of the other group, as a stacked box does."""
    for a, b in product(one.faces[:MAIN_FACES], other.faces[:MAIN_FACES]):
        if a.pixels > _SURE_FACE < b.pixels and (
            (a.flat and a.height_of(b.centroid) > _BULGE)
            or (b.flat and b.height_of(a.centroid) > _BULGE)
        ):
            return True
    return False


def _join_outside_to_hollow(group: Group) -> None:
    """The inside of a mug is hidden by its near wall, and meets its bottom in a concave crease."""
    for hollow in group.faces[:MAIN_FACES]:
        if hollow.curvature * math.sqrt(hollow.area) > -_HOLLOW_ARC:
            continue
        for other in list(group.links):
            if other.is_thing and _lies_along(other, group) and _completes(hollow, other):
                group.absorb(other)


def _completes(hollow: Face, other: Group) -> bool:
    """Whether the other is the near wall or a small piece, not the contents or a neighbour."""
    face, radius = other.faces[0], -1 / hollow.curvature
    across, apart = hollow.height_of(face.centroid), math.dist(hollow.centroid, face.centroid)
    if (
        not _HOLLOW_ACROSS[0] < across / radius < _HOLLOW_ACROSS[1]
        or apart > _HOLLOW_REACH * radius
    ):
        return False
    if face.flat:
        if len(other.faces) == 1:
            return face.pixels < hollow.pixels / 2
        is_outermost = any(g.background and link.hides for g, link in other.links.items())
        return is_outermost and face.pixels < _FACET * min(hollow.pixels, 2 * other.pixels)
    return face.curvature * radius < _CONTENTS_CURVATURE


def _lies_along(outside: Group, inside: Group) -> bool:
    """Whether one window keeps within the other's columns, or within its rows."""
    for axis in range(2):
        low, high = inside.window[axis], inside.window[axis + 2]
        slack = _HOLLOW_OVERHANG * (high - low)
        if outside.window[axis] > low - slack and outside.window[axis + 2] < high + slack:
            return True
    return False


def _join_parts_behind(occluder: Group) -> None:
    """Parts on both sides of an occluder are one thing if one face runs on into the other."""
    behind = [g for g, link in occluder.links.items() if link.hides > link.hidden and g.is_thing]
    for one, other in combinations(behind[:_MOST_HIDDEN], 2):
        if one.faces and other.faces and other not in one.links:
            if any(_in_line(a, b) for a, b in product(one.faces[:2], other.faces[:2])):
                one.absorb(other)


def _in_line(a: Face, b: Face) -> bool:
    if a.flat != b.flat or a.cosine_to(b) < _IN_LINE_ANGLE:
        return False
    # The mean of the two normals is surer than either.
    return abs(a.height_of(b.centroid) - b.height_of(a.centroid)) / 2 < _IN_LINE_OFFSET


def _join_scrap(group: Group) -> None:
    """A scrap belongs to the larger thing that it touches most."""
    touching = {
        other: link.convex + link.smooth + link.concave
        for other, link in group.links.items()
        if not other.background and group.pixels < _SCRAP_SHARE * other.pixels
    }
    if any(touching.values()):
        max(touching, key=touching.__getitem__).absorb(group)
