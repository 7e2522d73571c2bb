"""Telling tables, bins, floors and walls from things that could be picked up."""

import math

from range_seg_ros.frame import Frame
from range_seg_ros.scene.groups import Group, Link

LARGEST_THING = 0.75  # metres, across the diagonal of its window
_LARGEST_FACE = 0.2  # square metres
_LARGEST_FLUSH = 0.25  # metres; anything larger has to stand out in front of something
_STANDS_OUT = 0.1  # share of a thing's border along which it hides something
_FRAME_MARGIN = 0.08  # share of the image; cameras leave a rim without depth
_SAME_PLANE = 0.004  # share of the depth: half of a thin book
_PARALLEL = math.cos(math.radians(15))
_MOST_GROUNDS = 8  # the largest planes whose scraps are looked for


def mark_ground(groups: list[Group], frame: Frame) -> list[Group]:
    """Mark the single surfaces that are too large to be part of a thing. Gives the flat ones."""
    for group in groups:
        group.background = group.faces[0].area > _LARGEST_FACE or _too_large(group, frame)
    return [g for g in groups if g.background and g.faces[0].flat][:_MOST_GROUNDS]


def mark_scraps(groups: list[Group], grounds: list[Group]) -> None:
    """Mark the surfaces that are pieces of a ground, seen between things."""
    planes = [ground.faces[0] for ground in grounds]
    for group in groups:
        face = group.faces[0]
        tolerance = _SAME_PLANE * face.centroid[2]
        for plane in planes:
            if (
                abs(plane.height_of(face.centroid)) < tolerance
                and face.cosine_to(plane) > _PARALLEL
            ):
                group.background = True


def mark_furniture(groups: list[Group], frame: Frame) -> None:
    """Mark the joined groups that are too large, are a ground's edge, or are in front of nothing."""
    found = [g for g in groups if not g.background and _is_furniture(g, frame)]
    for group in found:
        group.background = True


def _is_furniture(group: Group, frame: Frame) -> bool:
    if _too_large(group, frame):
        return True
    if not group.links:
        return False
    border = Link(*map(sum, zip(*group.links.values(), strict=True)))
    to_ground = [link for other, link in group.links.items() if other.background]
    if sum(link.convex + link.smooth for link in to_ground) > 0.3 * sum(border):
        return True
    if border.hides > _STANDS_OUT * sum(border):
        return False
    return _width(group, frame) > _LARGEST_FLUSH or _sides_cut(group, frame) > 0


def _too_large(group: Group, frame: Frame) -> bool:
    return _width(group, frame) > LARGEST_THING or _sides_cut(group, frame) > 2


def _width(group: Group, frame: Frame) -> float:
    left, top, right, bottom = group.window
    angle = math.hypot(
        max(right - left, 0) / frame.camera.fx, max(bottom - top, 0) / frame.camera.fy
    )
    return angle * group.faces[0].centroid[2]


def _sides_cut(group: Group, frame: Frame) -> int:
    left, top, right, bottom = group.window
    height, width = frame.inverse.shape
    x, y = _FRAME_MARGIN * width, _FRAME_MARGIN * height
    return (left < x) + (top < y) + (right > width - x) + (bottom > height - y)
