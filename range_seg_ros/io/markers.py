"""Plane outlines, normals and object boxes as visualization_msgs/Marker values, without headers."""

from collections.abc import Iterator
from colorsys import hsv_to_rgb
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.frame_axes import OPTICAL
from range_seg_ros.io.payloads import Payload, Points
from range_seg_ros.io.rotations import pose_payload, vector_payload
from range_seg_ros.scene.preview import HUE_STEP

if TYPE_CHECKING:
    from range_seg_ros.result import Result

_CUBE, _LINE_LIST = 1, 5  # Marker's types
_ADD, _DELETE_ALL = 0, 3  # Marker's actions

_MOST_DRAWN = 100  # surfaces, and objects; more cannot be told apart on a screen
_LINE_WIDTH = 0.003  # of the distance to the camera: about two pixels of a VGA image
_NORMAL_LENGTH = 0.05  # of the distance to the camera
_THINNEST_BOX = 0.001  # metres; RViz rejects a scale of 0
_BOX_OPACITY = 0.35  # lets the points inside show
_WHITE = (1.0, 1.0, 1.0)


def marker_payloads(result: "Result", turn: NDArray = OPTICAL) -> list[Payload]:
    """The markers of one frame."""
    surfaces = list(islice(result.surfaces, _MOST_DRAWN))
    # Clearing all needs no memory of earlier frames, so it holds when a message is lost.
    markers: list[Payload] = [{"action": _DELETE_ALL}]
    markers += _outlines([surface for surface in surfaces if surface.outline is not None], turn)
    if surfaces:
        markers.append(_normals(result.surfaces.table[:_MOST_DRAWN], turn))
    return markers + [_box(thing, turn) for thing in islice(result.object_list, _MOST_DRAWN)]


def _outlines(planes: list[Any], turn: NDArray) -> Iterator[Payload]:
    """All rings are cut into lines at once, since each array call costs more than its work."""
    if not planes:
        return
    rings_of = [[plane.outline.exterior, *plane.outline.holes] for plane in planes]
    rings = list(chain.from_iterable(rings_of))
    corners, lengths = np.concatenate(rings) @ turn.T, np.array([len(ring) for ring in rings])
    following, ends = np.arange(1, len(corners) + 1), lengths.cumsum()
    following[ends - 1] = ends - lengths
    lines, start = np.hstack([corners, corners[following]]), 0
    for plane, own in zip(planes, rings_of, strict=True):
        end, label = start + sum(map(len, own)), plane.label
        yield _lines("outlines", label, lines[start:end], _colour(label), plane.centroid[2])
        start = end


def _normals(table: NDArray, turn: NDArray) -> Payload:
    feet = table["centroid"]
    tips = feet + table["normal"] * feet[:, 2:] * _NORMAL_LENGTH
    return _lines("normals", 0, np.hstack([feet @ turn.T, tips @ turn.T]), _WHITE, feet[:, 2].min())


def _lines(group: str, label: int, lines: NDArray, colour: tuple, distance: float) -> Payload:
    return _marker(group, label, _LINE_LIST, colour, 1.0) | {
        "scale": {"x": float(distance) * _LINE_WIDTH},
        "points": Points(lines.reshape(-1, 3)),
    }


def _box(thing: Any, turn: NDArray) -> Payload:
    return _marker("objects", thing.label, _CUBE, _colour(thing.label), _BOX_OPACITY) | {
        "pose": pose_payload(turn @ thing.center, turn @ thing.rotation),
        "scale": vector_payload(np.maximum(thing.size, _THINNEST_BOX)),
    }


def _marker(group: str, label: int, shape: int, colour: tuple, opacity: float) -> Payload:
    red, green, blue = colour
    return {
        "ns": group,
        "id": int(label),
        "type": shape,
        "action": _ADD,
        "color": {"r": red, "g": green, "b": blue, "a": opacity},
    }


def _colour(label: int) -> tuple:
    """The label's hue in the preview, at full strength."""
    return hsv_to_rgb(label * HUE_STEP % 1, 1.0, 1.0)
