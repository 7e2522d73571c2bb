"""Objects as users see them: an image of ids, and a list."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.color.outlines import place_outlines
from range_seg_ros.kernels.arrays import Ints, LabelImage
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.painting import count_pixels, repainted
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.objects import FoundObjects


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
    score: float  # the chance that this is one whole real object
    rests_on: tuple[int, ...]  # the labels of the objects directly under it
    covered_by: tuple[int, ...]  # and of those that lie on it
    cut: bool  # whether it runs out of the image
    age: float  # seconds since its label was first given


class Painted(NamedTuple):
    image: LabelImage
    pixels: Ints | None  # for each thing, if colour has moved the outlines


def paint_objects(view: View, pieces: LabelImage, found: FoundObjects) -> Painted:
    ids = found.ids[found.things.thing_of] * (found.parts.pixels > 0)
    ids, dark = ids[found.parts.part_of], found.parts.unmeasured
    image = repainted(pieces, ids)
    if len(dark):
        image[dark["row"], dark["column"]] = ids[dark["piece"]]
    if view.given.color is None or not moves_outlines(view, found):
        return Painted(image, None)
    count = int(found.ids.max()) + 1
    place_outlines(view, view.given.color, image, count)
    return Painted(image, count_pixels(image, count)[found.ids])


def moves_outlines(view: View, found: FoundObjects) -> bool:
    """Depth that is sharp to the pixel places an outline better than a registered picture does."""
    return found.things.by_color and view.reduction.factor > 1


def list_objects(found: FoundObjects, pixels: Ints | None) -> list[SceneObject]:
    """Largest first. Without `pixels`, each thing has those of its parts."""
    parts, things, tracks, ids = found.parts, found.things, found.things.tracks, found.ids.tolist()
    surfaces: list[dict[int, None]] = [{} for _ in ids]
    order = largest_first(parts.pixels)[: np.count_nonzero(parts.pixels)]
    for row, label in zip(
        things.thing_of[order].tolist(), parts.surface_ids[order].tolist(), strict=True
    ):
        surfaces[row][label] = None
    below: list[list[int]] = [[] for _ in ids]
    above: list[list[int]] = [[] for _ in ids]
    for upper, lower in things.stacked.tolist():
        if ids[upper] and ids[lower]:
            below[upper].append(ids[lower])
            above[lower].append(ids[upper])
    if pixels is None:
        pixels = np.bincount(things.thing_of, parts.pixels, len(ids)).astype(np.int32)
    box, seen = tracks["box"], set(parts.surface_ids.tolist())
    columns = zip(
        ids,
        pixels.tolist(),
        map(tuple, surfaces),
        [label * (label in seen) for label in tracks["support"].tolist()],
        box["center"].copy(),
        np.array((box["long"], box["short"], box["up"])).transpose(1, 2, 0).copy(),
        box["size"].copy(),
        (1 / (1 + np.exp(-tracks["whole"]))).tolist(),
        map(tuple, below),
        map(tuple, above),
        tracks["cut"].tolist(),
        (tracks["shown"] - tracks["base"]["born"]).tolist(),
        strict=True,
    )
    return sorted((SceneObject(*row) for row in columns if row[0]), key=lambda thing: -thing.pixels)
