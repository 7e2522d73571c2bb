"""The outlines of planes, as simplified polygons with holes."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import FloatImage, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.vectors import dot, plus, scaled, store, vector
from range_seg_ros.scene.contours import LOOP, SMALLEST_HOLE, Corners, trace_borders
from range_seg_ros.scene.runs import Runs
from range_seg_ros.sensing.rays import Rays
from range_seg_ros.surfaces.patches import PLANE

_MOST_ISLANDS = 8  # for each plane, which bounds the time for each hole
_LEAST_SLOPE = 0.02  # of a ray to its plane; a corner at the horizon would lie at infinity

Polygon = Annotated[NDArray[np.float32], "corners, 3"]

# What is known of a plane's pieces. Islands lie beyond a gap, and their holes are not its own.
_PIECES = np.dtype(
    [
        ("count", np.int32),
        ("left", np.float32, _MOST_ISLANDS),
        ("top", np.float32, _MOST_ISLANDS),
        ("right", np.float32, _MOST_ISLANDS),
        ("bottom", np.float32, _MOST_ISLANDS),
    ]
)


class Outline(NamedTuple):
    """Corners on the plane (N x 3, metres). The exterior runs anticlockwise about the normal."""

    exterior: Polygon
    holes: list[Polygon]


def plane_outlines(runs: Runs, table: Records, rays: Rays) -> dict[int, Outline]:
    """An outline for each plane in the table of the runs' surfaces, by label."""
    chosen, points = _polygons(runs, table, rays)
    labels, outlines = table["label"].tolist(), {}
    for surface, area, start, end in chosen.tolist():
        if area > 0:
            outlines[labels[surface - 1]] = Outline(points[start:end], [])
        else:
            outlines[labels[surface - 1]].holes.append(points[start:end])
    return outlines


@routine
def _polygons(runs: Runs, table: Records, rays: Rays) -> tuple[Records, Polygon]:
    """The loops that are kept, and the corners of which each has a stretch."""
    is_plane = np.zeros(len(table) + 1, np.uint8)
    for i in range(len(table)):
        is_plane[i + 1] = table[i].kind == PLANE
    corners, loops = trace_borders(runs, is_plane)
    areas = np.empty(len(loops), np.int32)
    for i in range(len(loops)):
        areas[i] = abs(loops[i].area)
    order = largest_first(areas)
    chosen = np.empty(_choose(corners, loops, np.zeros(len(is_plane), _PIECES), order), LOOP)
    for i in range(len(chosen)):
        chosen[i] = loops[order[i]]
    points = np.empty((signed(loops[len(loops) - 1].end) if len(loops) else 0, 3), np.float32)
    _project(corners, chosen, table, rays, points)
    return chosen, points


@kernel
def _choose(corners: Corners, loops: Records, pieces: Records, order: Ints) -> int:
    """Of loops from the largest down, keep each plane's first and its holes. Gives their number."""
    kept = 0
    for i in order:
        loop, known = loops[i], pieces[loops[i].surface]
        is_kept = known.count == 0 or loop.area < 0
        if loop.area < 0:
            x, y = corners.x[loop.start], corners.y[loop.start]
            for k in range(known.count - 1):
                inside = (
                    known.left[k] <= x <= known.right[k] and known.top[k] <= y <= known.bottom[k]
                )
                is_kept &= not inside
        elif known.count == 0:
            known.count = 1
        elif loop.area > SMALLEST_HOLE and known.count <= _MOST_ISLANDS:
            _add_island(corners, loop, known)
        order[kept] = i
        kept += is_kept
    return kept


@helper
def _add_island(corners: Corners, loop: Record, known: Record) -> None:
    k, known.count = known.count - 1, known.count + 1
    known.left[k] = known.top[k] = np.inf
    for i in range(loop.start, loop.end):
        x, y = corners.x[i], corners.y[i]
        known.left[k], known.right[k] = min(known.left[k], x), max(known.right[k], x)
        known.top[k], known.bottom[k] = min(known.top[k], y), max(known.bottom[k], y)


@kernel
def _project(corners: Corners, loops: Records, table: Records, rays: Rays, points: Polygon) -> None:
    """Where the ray through each corner meets its plane."""
    for loop in loops:
        normal, offset = vector(table[loop.surface - 1].normal), table[loop.surface - 1].offset
        for i in range(loop.start, loop.end):
            u, v = int(corners.x[i]), int(corners.y[i])
            ray = _at_corner(rays.x, v, u), _at_corner(rays.y, v, u), 1.0
            point = scaled(-offset / min(dot(normal, ray), -_LEAST_SLOPE), ray)
            store(points[i], plus(point, -dot(normal, point) - offset, normal))


@helper
def _at_corner(image: FloatImage, v: int, u: int) -> float:
    """Interpolated or extrapolated to a pixel's top left corner."""
    last_row, last_column = image.shape[0] - 1, image.shape[1] - 1
    row, column = max(min(v, last_row) - 1, 0), max(min(u, last_column) - 1, 0)
    own = image[row, column]
    across = image[row, min(column + 1, last_column)] - own
    down = image[min(row + 1, last_row), column] - own
    return own + (u - 0.5 - column) * across + (v - 0.5 - row) * down
