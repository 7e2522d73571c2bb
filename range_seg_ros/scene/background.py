"""Telling tables, bins, floors and walls from things that could be picked up."""

import math

import numpy as np

from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise
from range_seg_ros.scene.groups import Face, Group, Link

_LARGEST_THING = 0.75  # metres, across the diagonal of its window
_LARGEST_FACE = 0.2  # square metres
_LARGEST_SHEET = 0.45  # metres; a lone upright face any longer is the wall of a bin
_SMALLEST_FURNITURE = 0.25  # metres
_SLENDER = 0.4  # the root of the area that the camera sees, over the length
_LONG_IN_VIEW = 0.5  # radians; a rim close to the camera may be short in metres
_SHEET = 0.7  # share of a group's pixels that makes it one face
_STANDS_OUT = 0.1  # share of a thing's border along which it hides something
_EDGE = 0.2  # share of its border along which the edge of a table runs on from the top
_FRAME_MARGIN = 0.08  # share of the image; cameras leave a rim without depth
_SAME_PLANE = 0.004  # share of the depth: half of a thin book
_SAME_PLANE_NOISE = 2.0  # deviations of noise, where that is more
_PARALLEL = math.cos(math.radians(25))
_CORNER = math.cos(math.radians(60))
_SURE_CORNER = 300  # pixels of the smaller face; noise makes no such corner
_MOST_GROUNDS = 6  # the largest planes whose scraps are looked for


def mark_grounds(groups: list[Group], frame: Frame, noise: Noise) -> None:
    """Mark single surfaces too large to be part of a thing, and their scraps between things."""
    for group in groups:
        group.background = group.faces[0].area > _LARGEST_FACE or _too_large(group, frame)
    grounds = [g.faces[0] for g in groups if g.background and g.faces[0].flat][:_MOST_GROUNDS]
    depths = np.array([group.faces[0].centroid[2] for group in groups], np.float32)
    tolerances = depths * np.maximum(
        _SAME_PLANE, _SAME_PLANE_NOISE * noise.at(np.reciprocal(depths)) * depths
    )
    for group, tolerance in zip(groups, tolerances.tolist(), strict=True):
        face = group.faces[0]
        for ground in grounds:
            if abs(ground.height_of(face.centroid)) < tolerance and _parallel(face, ground):
                group.background = True


def mark_furniture(groups: list[Group], frame: Frame) -> None:
    """Mark the joined groups that are no things. Walls come last: they are told by their floor."""
    for is_furniture in (_is_bulky_or_flush, _is_wall):
        for group in [g for g in groups if g.is_thing and is_furniture(g, frame)]:
            group.background = True


def _is_bulky_or_flush(group: Group, frame: Frame) -> bool:
    if _too_large(group, frame):
        return True
    middle = group.faces[0].centroid
    border = hides = on_ground = edge = 0.0
    for other, link in group.links.items():
        border, hides = border + sum(link), hides + link.hides
        if other.background:
            on_ground += sum(link)
            if other.faces[0].height_of(middle) < _SAME_PLANE * middle[2]:
                edge += link.convex + link.smooth
    if hides >= _STANDS_OUT * border or _is_solid(group):
        return edge > _EDGE * border
    # Only a small face that lies low among other things is a thing without hiding anything.
    large = _width(group, frame) > _SMALLEST_FURNITURE
    return large or on_ground > border / 2 or _sides_cut(group, frame) > 0


def _is_solid(group: Group) -> bool:
    """A corner shows a thing even where there is no depth behind it to hide."""
    first, second = group.faces[0], group.faces[:2][-1]
    return second.pixels > _SURE_CORNER and first.cosine_to(second) < _CORNER


def _is_wall(group: Group, frame: Frame) -> bool:
    face, width = group.faces[0], _width(group, frame)
    seen = math.sqrt(group.pixels / frame.camera.fx / frame.camera.fy) * face.centroid[2]
    is_slender = seen < _SLENDER * width  # as the rim of a bin is
    if is_slender and width > _LONG_IN_VIEW * face.centroid[2] and _sides_cut(group, frame):
        return True
    if width < _SMALLEST_FURNITURE or not face.flat:
        return False
    if not is_slender and face.pixels < _SHEET * group.pixels:
        return False
    grounds = [(other.faces[0], link) for other, link in group.links.items() if other.background]
    if any(_ends_floor(group, floor, foot, frame) for floor, foot in grounds):
        return True
    hides_level = any(_parallel(face, ground) and link.hides for ground, link in grounds)
    is_board = hides_level and not is_slender
    return not is_board and (width > _LARGEST_SHEET or _sides_cut(group, frame) > 1)


def _ends_floor(group: Group, floor: Face, foot: Link, frame: Frame) -> bool:
    """A table goes on behind a box. A floor stops at a wall, which meets another in a corner."""
    if foot.concave**2 < group.pixels / 4 or foot.hides > _STANDS_OUT * foot.concave:
        return False
    if sum(k.hides for g, k in group.links.items() if g.is_thing) > _STANDS_OUT * foot.concave:
        return False  # the table is hidden by other things
    return any(
        link.concave + link.hidden > link.hides
        and not _parallel(other.faces[0], floor)
        and _width(other, frame) > _SMALLEST_FURNITURE
        for other, link in group.links.items()
    )


def _parallel(one: Face, other: Face) -> bool:
    return one.cosine_to(other) > _PARALLEL


def _too_large(group: Group, frame: Frame) -> bool:
    width = _width(group, frame)
    if width < _SMALLEST_FURNITURE:
        return _sides_cut(group, frame) > 2
    left, top, right, bottom = _cuts(group, frame)
    return width > _LARGEST_THING or (left and right) or (top and bottom)


def _width(group: Group, frame: Frame) -> float:
    left, top, right, bottom = group.window
    if right < left or bottom < top:  # it fell between the scan lines
        return 0.0
    angle = math.hypot((right - left) / frame.camera.fx, (bottom - top) / frame.camera.fy)
    return angle * group.faces[0].centroid[2]


def _sides_cut(group: Group, frame: Frame) -> int:
    return sum(_cuts(group, frame))


def _cuts(group: Group, frame: Frame) -> tuple[bool, bool, bool, bool]:
    left, top, right, bottom = group.window
    height, width = frame.inverse.shape
    x, y = _FRAME_MARGIN * width, _FRAME_MARGIN * height
    return left < x, top < y, right > width - x, bottom > height - y
