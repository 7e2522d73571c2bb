"""The surface that each object stands on."""

import math
from collections import Counter

from range_seg_ros.scene.groups import MAIN_FACES, Face, Group

_LEVEL = math.cos(math.radians(20))  # to the main ground; on anything steeper things slide
_SEEN_PAST = 0.2  # weight of hiding a surface against touching it: things hide walls, too
_SUNK = 0.003  # metres by which a face's middle must clear the surface below it


def find_supports(things: list[Group]) -> list[Face | None]:
    """The highest level surface that each thing touches or hides, and that lies under it."""
    ground = _main_ground(things)
    return [ground and _support(thing, ground) for thing in things]


def _main_ground(things: list[Group]) -> Face | None:
    votes: Counter[Group] = Counter()
    for thing in things:
        for other, link in thing.links.items():
            if other.background and other.faces[0].flat:
                votes[other] += round(link.concave + _SEEN_PAST * link.hides)
    return votes.most_common(1)[0][0].faces[0] if votes else None


def _support(thing: Group, ground: Face) -> Face | None:
    middle = thing.faces[0].centroid
    lowest = min((face.centroid for face in thing.faces), key=ground.height_of)
    below = [ground] if ground.height_of(lowest) > 0 else []
    for other, link in thing.links.items():
        for face in other.faces[:MAIN_FACES] if link.concave + link.hides > link.hidden else ():
            if face.flat and face.cosine_to(ground) > _LEVEL and face.height_of(lowest) > _SUNK:
                aside = math.dist(middle, face.centroid) ** 2 - face.height_of(middle) ** 2
                if aside < face.area + (other.background and math.inf):
                    below.append(face)
    return min(
        below, key=lambda face: face.height_of(lowest) - _SUNK * (face is ground), default=None
    )
