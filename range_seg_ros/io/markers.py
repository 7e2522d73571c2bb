"""Plane outlines, normals and object boxes as visualization_msgs/Marker values, without headers."""

from colorsys import hsv_to_rgb
from itertools import islice
from math import hypot
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.outputs import Payload
from range_seg_ros.scene.preview import HUE_STEP

if TYPE_CHECKING:
    from range_seg_ros.result import Result, Surface

_CUBE, _LINE_LIST = 1, 5  # Marker's types
_ADD, _DELETE_ALL = 0, 3  # Marker's actions

_MOST_DRAWN = 100  # surfaces, and objects; more cannot be told apart on a screen
_LINE_WIDTH = 0.003  # of the distance to the camera: about two pixels of a VGA image
_NORMAL_LENGTH = 0.05  # of the distance to the camera
_THINNEST_BOX = 0.001  # metres; RViz rejects a scale of 0
_BOX_OPACITY = 0.35  # lets the points inside show
_WHITE = (1.0, 1.0, 1.0)


def marker_payloads(result: "Result") -> list[Payload]:
    """The markers of one frame. Nested messages are mappings, and `points` is a list of them."""
    surfaces = list(islice(result.surfaces, _MOST_DRAWN))
    # Clearing all needs no memory of earlier frames, so it holds when a message is lost.
    markers: list[Payload] = [{"action": _DELETE_ALL}]
    markers += [_outline(surface) for surface in surfaces if surface.outline is not None]
    if surfaces:
        markers.append(_normals(result.surfaces.table[:_MOST_DRAWN]))
    return markers + [_box(thing) for thing in islice(result.object_list, _MOST_DRAWN)]


def _outline(surface: "Surface") -> Payload:
    outline: Any = surface.outline
    rings = [outline.exterior, *outline.holes]
    ends = np.concatenate([np.roll(ring.repeat(2, axis=0), -1, axis=0) for ring in rings])
    return _lines("outlines", surface.label, ends, _colour(surface.label), surface.centroid[2])


def _normals(table: NDArray) -> Payload:
    feet = table["centroid"]
    tips = feet + table["normal"] * feet[:, 2:] * _NORMAL_LENGTH
    return _lines("normals", 0, np.hstack([feet, tips]).reshape(-1, 3), _WHITE, feet[:, 2].min())


def _lines(group: str, label: int, ends: NDArray, colour: tuple, distance: float) -> Payload:
    return {
        **_marker(group, label, _LINE_LIST, (*colour, 1.0)),
        "scale": _named("xyz", (distance * _LINE_WIDTH, 0, 0)),
        "points": [{"x": x, "y": y, "z": z} for x, y, z in ends.tolist()],
    }


def _box(thing: Any) -> Payload:
    return {
        **_marker("objects", thing.label, _CUBE, (*_colour(thing.label), _BOX_OPACITY)),
        "pose": {
            "position": _named("xyz", thing.center),
            "orientation": _named("xyzw", _quaternion(thing.rotation)),
        },
        "scale": _named("xyz", np.maximum(thing.size, _THINNEST_BOX)),
    }


def _quaternion(rotation: NDArray) -> NDArray:
    """SciPy has this, but importing it would stall the stream at the first marker."""
    (xx, xy, xz), (yx, yy, yz), (zx, zy, zz) = rotation.tolist()
    # Each row is the quaternion times 4x, 4y, 4z or 4w. The longest is the most exact.
    multiples = [
        (1 + xx - yy - zz, xy + yx, xz + zx, zy - yz),
        (xy + yx, 1 - xx + yy - zz, yz + zy, xz - zx),
        (xz + zx, yz + zy, 1 - xx - yy + zz, yx - xy),
        (zy - yz, xz - zx, yx - xy, 1 + xx + yy + zz),
    ]
    longest = max(multiples, key=lambda row: hypot(*row))
    return np.array(longest) / hypot(*longest)


def _marker(group: str, label: int, shape: int, rgba: tuple) -> Payload:
    return {
        "ns": group,
        "id": int(label),
        "type": shape,
        "action": _ADD,
        "color": _named("rgba", rgba),
    }


def _colour(label: int) -> tuple:
    """The label's hue in the preview, at full strength."""
    return hsv_to_rgb(label * HUE_STEP % 1, 1.0, 1.0)


def _named(names: str, values: Any) -> Payload:
    return dict(zip(names, map(float, values), strict=True))
