"""Whether the camera still stands where it stood for an earlier frame, the anchor.

Poses decide where there are any. Otherwise the motion that fits the depth best may be that of a
large thing, so cells are asked: do they lie where they did, or where the motion would put them?
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Transform
from range_seg_ros.kernels.compiled import helper, kernel, signed, single
from range_seg_ros.kernels.vectors import Vector, dot, moved
from range_seg_ros.sensing.cells import sampling_step
from range_seg_ros.sensing.grid import Grid
from range_seg_ros.surfaces.normals import CellMap, Normals
from range_seg_ros.tracking.motion import cell_seen_at

_SAMPLES = 1200  # cells
_NOISE, _SLACK = 3.0, 0.002  # deviations, plus a share of the depth, within which a cell agrees
_SHIFT = 1.5  # pixels by which the image may move; outlines waver that much anyway
# Shares of the cells that both frames show.
_FEWEST_IN_PLACE = 0.15  # with fewer, this is another scene
_FEWEST_VOTES = 0.005  # fewer that stay or follow are chance
_BACKDROP = 0.1  # share of the following cells that must stay behind them, for them to be a thing
_FEWEST_KNOWN = 0.1  # share of the frame's cells that the anchor must show too


class Votes(NamedTuple):
    """Counts of sampled cells that have a normal."""

    shown: int  # in this frame
    anchored: int  # in the anchor
    compared: int  # in both
    in_place: int  # where they were
    staying: int  # where they were, and not where the motion puts them
    following: int  # the reverse
    stay_behind: bool  # whether the staying cells are the farther, on average
    shift: float  # pixels by which the motion moves a cell, as a root mean square


def count_votes(cell_map: CellMap, anchor: CellMap, motion: Transform) -> Votes:
    """`motion` is from this frame to the anchor."""
    return Votes(*_count(cell_map, anchor.normals, motion))


def has_moved(votes: Votes, by_poses: bool) -> bool:
    if by_poses:
        return votes.shift > _SHIFT
    if votes.compared < _FEWEST_KNOWN * votes.shown:
        return votes.anchored < _FEWEST_KNOWN * votes.shown
    if votes.in_place < _FEWEST_IN_PLACE * votes.compared:
        return True
    chance = _FEWEST_VOTES * votes.compared
    is_thing = votes.stay_behind and votes.staying > chance + _BACKDROP * votes.following
    return votes.shift > _SHIFT and votes.following > chance and not is_thing


@kernel
def _count(
    cell_map: CellMap, anchor: Normals, motion: Transform
) -> tuple[int, int, int, int, int, int, bool, float]:
    grid, cells, _, normals = cell_map
    shown = anchored = compared = in_place = staying = following = 0
    staying_inverse = following_inverse = squares = 0.0
    for cell in range(cells.first, cells.end, sampling_step(grid, cells, signed(_SAMPLES))):
        anchored += anchor.level[cell] > 0
        if normals.level[cell] == 0:
            continue
        x, y, w = grid.x[cell] * 1.0, grid.y[cell] * 1.0, normals.inverse[cell] * 1.0
        point = moved(motion, (x / w, y / w, 1 / w))
        old_x, old_y = point[0] / point[2], point[1] / point[2]
        shown += 1
        squares += (old_x - x) ** 2 + (old_y - y) ** 2 + (0.5 * (point[2] * w - 1)) ** 2
        if anchor.level[cell] == 0:
            continue
        tolerance = _NOISE * normals.sigma[cell] / w + _SLACK
        stays = abs(anchor.inverse[cell] / w - 1) < tolerance
        compared, in_place = compared + 1, in_place + stays
        column = single(np.uint32(cell) % np.uint32(grid.stride))
        other = cell_seen_at(grid, cell, column, old_x, old_y)
        if anchor.level[other] and stays != (_off_plane(grid, anchor, other, point) < tolerance):
            staying, staying_inverse = staying + stays, staying_inverse + stays * w
            following, following_inverse = (
                following + 1 - stays,
                following_inverse + (1 - stays) * w,
            )
    stay_behind = staying_inverse * following < following_inverse * staying
    shift = np.sqrt(squares / max(shown, 1)) / grid.pitch
    return shown, anchored, compared, in_place, staying, following, stay_behind, shift


@helper
def _off_plane(grid: Grid, normals: Normals, cell: int, point: Vector) -> float:
    """How far along its ray a point lies from a cell's plane, as a share of the depth."""
    normal = normals.x[cell] * 1.0, normals.y[cell] * 1.0, normals.z[cell] * 1.0
    ray = grid.x[cell] * 1.0, grid.y[cell] * 1.0, 1.0
    return abs(dot(normal, point) * normals.inverse[cell] / dot(normal, ray) - 1)
