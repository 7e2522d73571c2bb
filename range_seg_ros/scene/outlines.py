"""The outlines of planes, as simplified polygons with holes."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.painting import LAST_ID
from range_seg_ros.scene.contours import SMALLEST_HOLE, trace_borders
from range_seg_ros.sensing.rays import Rays

_MOST_ISLANDS = 8  # for each plane, which bounds the time for each hole
_LEAST_SLOPE = 0.02  # of a ray to its plane; a corner at the horizon would lie at infinity


class Outline(NamedTuple):
    """Corners on the plane (N x 3, metres). The exterior runs anticlockwise about the normal."""

    exterior: NDArray[np.float32]
    holes: list[NDArray[np.float32]]


def plane_outlines(labels: NDArray[np.uint16], planes: NDArray, rays: Rays) -> dict[int, Outline]:
    """An outline for each row of a table of planes, by label."""
    rows = np.zeros(LAST_ID + 1, np.uint16)
    rows[planes["label"]] = np.arange(1, len(planes) + 1)
    corners, loops = trace_borders(labels, rows)
    owners = np.repeat(rows[loops[:, 0]] - 1, loops[:, 3] - loops[:, 2])
    points = _on_planes(corners, planes["normal"][owners], planes["offset"][owners], rays)
    outlines: dict[int, Outline] = {}
    islands: dict[int, list[NDArray]] = {}  # pieces beyond a gap, whose holes are not the outline's
    for label, area, start, end in loops[np.argsort(-np.abs(loops[:, 1]), kind="stable")].tolist():
        if label not in outlines:
            outlines[label], islands[label] = Outline(points[start:end], []), []
        elif area < 0:
            if not any(_spans(island, corners[start]) for island in islands[label]):
                outlines[label].holes.append(points[start:end])
        elif area > SMALLEST_HOLE and len(islands[label]) < _MOST_ISLANDS:
            islands[label].append(np.sort(corners[start:end], axis=0)[[0, -1]])
    return outlines


def _spans(window: NDArray, corner: NDArray) -> bool:
    return bool((window[0] <= corner).all() and (corner <= window[1]).all())


def _on_planes(corners: NDArray, normals: NDArray, offsets: NDArray, rays: Rays) -> NDArray:
    """Where the ray through each pixel corner meets its plane."""
    last = np.array(rays.x.shape[::-1]) - 1
    low = np.maximum(np.minimum(corners, last) - 1, 0)
    high, past = np.minimum(low + 1, last), corners - 0.5 - low
    directions = np.ones((len(corners), 3))
    for axis, ray in enumerate(rays):
        first = ray[low[:, 1], low[:, 0]]
        across, down = ray[low[:, 1], high[:, 0]] - first, ray[high[:, 1], low[:, 0]] - first
        directions[:, axis] = first + past[:, 0] * across + past[:, 1] * down
    slopes = np.minimum(np.einsum("ij,ij->i", normals, directions), -_LEAST_SLOPE)
    points = directions * (-offsets / slopes)[:, None]
    points -= normals * (np.einsum("ij,ij->i", normals, points) + offsets)[:, None]
    return points.astype(np.float32)
