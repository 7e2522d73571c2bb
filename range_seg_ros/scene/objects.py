"""Objects: things that could be picked up, with steady ids, their supports and their boxes."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise
from range_seg_ros.painting import repaint
from range_seg_ros.scene.boxes import oriented_boxes
from range_seg_ros.scene.grouping import group_surfaces
from range_seg_ros.scene.groups import Group
from range_seg_ros.scene.supports import find_supports
from range_seg_ros.scene.tracking import LAST_ID

_SLIVER = 0.1  # share of its thing; smaller surfaces wander from thing to thing


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One object, in the camera's frame and in metres."""

    label: int  # its value in the image of objects
    pixels: int
    surfaces: tuple[int, ...]  # labels, largest first
    support: int  # the label of the surface that it stands on, or 0 if none is seen
    center: NDArray[np.float64]  # of its box
    rotation: NDArray[np.float64]  # columns are the box's axes: long, short, and up
    size: NDArray[np.float64]  # along those axes


class Objects:
    """The objects of one frame. `tracks` has a TRACK for each row of `table`."""

    def __init__(
        self, labels: NDArray, table: NDArray, tracks: NDArray, frame: Frame, noise: Noise
    ) -> None:
        self._labels, self._table, self._frame = labels, table, frame
        self._rows = np.zeros(LAST_ID + 1, np.uint16)
        self._rows[table["label"]] = np.arange(len(table))
        things = group_surfaces(labels, self._rows, table, frame, noise)
        self._things = sorted(things, key=lambda thing: -thing.pixels)
        self._ids = _steady_ids(self._things, tracks)

    def paint(self) -> NDArray[np.uint16]:
        labels, ids = self._table["label"].tolist(), np.zeros(LAST_ID + 1, np.uint16)
        for thing, label in zip(self._things, self._ids, strict=True):
            for face in thing.faces:
                ids[labels[face.row]] = label
        image = np.empty_like(self._labels)
        repaint(self._labels, ids, image)
        return image

    def describe(self) -> list[SceneObject]:
        """Largest first."""
        things, labels = self._things, self._table["label"].tolist()
        supports = find_supports(things)
        boxes = oriented_boxes(things, supports, self._labels, self._rows, self._table, self._frame)
        return [
            SceneObject(
                label,
                thing.pixels,
                tuple(labels[face.row] for face in sorted(thing.faces)),
                labels[support.row] if support else 0,
                center=box[0],
                rotation=box[2:].T,
                size=box[1],
            )
            for label, thing, support, box in zip(self._ids, things, supports, boxes, strict=True)
        ]


def _steady_ids(things: list[Group], tracks: NDArray) -> list[int]:
    """Name each thing after the oldest family among its surfaces, or else its oldest surface.

    No object is remembered, so the ids are the same whether or not earlier ones were read.
    """
    history = tracks[["family_born", "born", "family", "label"]].tolist()
    claims = []
    for index, thing in enumerate(things):
        for face in thing.faces:
            family_born, born, family, label = history[face.row]
            is_minor = face.pixels < _SLIVER * thing.pixels
            claims.append((is_minor, family_born, born, family, index))
            claims.append((is_minor, born, born, label, index))
    ids, used = [0] * len(things), set()
    for *_, label, index in sorted(claims):
        if not ids[index] and label not in used:
            ids[index] = label
            used.add(label)
    spare = (label for label in range(LAST_ID, 0, -1) if label not in used)
    return [label or next(spare) for label in ids]
