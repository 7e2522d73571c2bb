"""A normal for every pixel, from a grown set of pixels and its nine sub-windows.

A set of pixels in a window is one integer for each row, whose bit k stands for column k. Running
sums along the image's rows then give the moments of a whole run of pixels at once.
"""

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import allocating_helper, allocating_kernel
from range_seg_ros.published.pixels import EIGHT_DIRECTIONS
from range_seg_ros.published.planes import MOMENTS, Plane, add_point, fit_plane
from range_seg_ros.sensing.rays import Rays

WINDOW = 19  # pixels a side; the paper's M
_CENTRAL_WINDOW = 13  # pixels a side, for about as many pixels as the other sub-windows have
_LEAST_FILL = 0.5  # share of the window, or of a sub-window, that the grown set must fill
_REACH = WINDOW // 2


def _sub_windows() -> NDArray[np.bool_]:
    """(9, WINDOW, WINDOW): the window's half in each of eight directions, and its middle."""
    rows, columns = np.indices((WINDOW, WINDOW)) - _REACH
    halves = [down * rows + right * columns >= 0 for down, right in EIGHT_DIRECTIONS]
    return np.array([*halves, np.maximum(abs(rows), abs(columns)) <= _CENTRAL_WINDOW // 2])


SUB_WINDOWS = _sub_windows()
_SUB_WINDOW_SETS = SUB_WINDOWS @ (1 << np.arange(WINDOW, dtype=np.int64))
_SUB_WINDOW_PIXELS = SUB_WINDOWS.sum(axis=(1, 2))


def find_normals(depth: NDArray[np.float32], rays: Rays, t_point: float) -> NDArray[np.float32]:
    """(H, W, 3) unit normals that face the camera, or zeros. Pixels of depth 0 take no part."""
    normals = np.zeros((*depth.shape, 3), np.float32)
    padded = np.pad(np.where(depth > 0, depth, np.float32(np.nan)), _REACH, constant_values=np.nan)
    _fit_windows(padded, np.pad(rays.x, _REACH), np.pad(rays.y, _REACH), t_point, normals)
    return normals


@allocating_kernel
def _fit_windows(
    depth: NDArray[np.float32],
    ray_x: NDArray[np.float32],
    ray_y: NDArray[np.float32],
    t_point: float,
    normals: NDArray[np.float32],
) -> None:
    """Fill the normals. The other images have a margin of half a window, and NaN for no depth."""
    running = np.zeros((WINDOW, depth.shape[1] + 1, MOMENTS))  # image row r is at r % WINDOW
    near, grown = np.zeros(WINDOW, np.int64), np.zeros(WINDOW, np.int64)
    moments = np.zeros(MOMENTS)
    for bottom in range(depth.shape[0]):
        _sum_along_row(depth[bottom], ray_x[bottom], ray_y[bottom], running[bottom % WINDOW])
        top = bottom - WINDOW + 1
        for left in range(normals.shape[1] if top >= 0 else 0):
            if depth[top + _REACH, left + _REACH] > 0:
                _mark_near(depth, top, left, t_point, near)
                _grow(near, grown)
                plane = _best_plane(grown, running, top, left, moments)
                normal = normals[top, left]
                normal[0], normal[1], normal[2] = plane.x, plane.y, plane.z


@allocating_helper
def _sum_along_row(
    depth: NDArray[np.float32],
    ray_x: NDArray[np.float32],
    ray_y: NDArray[np.float32],
    running: NDArray[np.float64],
) -> None:
    """Make running[c] the moments of the row's points before column c."""
    for column in range(depth.size):
        for k in range(MOMENTS):
            running[column + 1, k] = running[column, k]
        z = np.float64(depth[column])
        if z > 0:
            add_point(running[column + 1], ray_x[column] * z, ray_y[column] * z, z)


@allocating_helper
def _mark_near(
    depth: NDArray[np.float32], top: int, left: int, t_point: float, near: NDArray[np.int64]
) -> None:
    """The set of a window's pixels whose depth is within `t_point` of its centre's."""
    centre = depth[top + _REACH, left + _REACH]
    for row in range(WINDOW):
        line, bits = depth[top + row, left:], 0
        for column in range(WINDOW):
            bits |= int(abs(line[column] - centre) <= t_point) << column
        near[row] = bits


@allocating_helper
def _grow(near: NDArray[np.int64], grown: NDArray[np.int64]) -> None:
    """The part of a set that is 4-connected to the window's centre."""
    for row in range(WINDOW):
        grown[row] = 0
    growing = True
    while growing:
        growing = False
        for turn in range(2 * WINDOW):  # down the window, then up
            row = min(turn, 2 * WINDOW - 1 - turn)
            reached = grown[max(row - 1, 0)] | grown[min(row + 1, WINDOW - 1)]
            reached |= int(row == _REACH) << _REACH
            reached &= near[row] & ~grown[row]
            growing |= reached != 0
            while reached:
                grown[row] |= reached
                reached = (reached << 1 | reached >> 1) & near[row] & ~grown[row]


@allocating_helper
def _best_plane(
    grown: NDArray[np.int64],
    running: NDArray[np.float64],
    top: int,
    left: int,
    moments: NDArray[np.float64],
) -> Plane:
    """One plane for a small set. For a large one, the best of those in its sub-windows."""
    pixels = _sum_set(grown, grown, running, top, left, moments)
    best = fit_plane(moments)
    if pixels >= _LEAST_FILL * WINDOW * WINDOW:
        least = np.inf
        for k in range(len(_SUB_WINDOW_SETS)):
            pixels = _sum_set(grown, _SUB_WINDOW_SETS[k], running, top, left, moments)
            if pixels >= _LEAST_FILL * _SUB_WINDOW_PIXELS[k]:
                plane = fit_plane(moments)
                if plane.residual < least:
                    best, least = plane, plane.residual
    return best


@allocating_helper
def _sum_set(
    grown: NDArray[np.int64],
    within: NDArray[np.int64],
    running: NDArray[np.float64],
    top: int,
    left: int,
    moments: NDArray[np.float64],
) -> float:
    """Fill in the moments of the pixels that are in both sets, and return their number."""
    for k in range(MOMENTS):
        moments[k] = 0
    for row in range(WINDOW):
        line, bits = (top + row) % WINDOW, grown[row] & within[row]
        changes = bits ^ (bits << 1)  # a bit where each run starts, and one just past its end
        while changes:
            start = left + trailing_zeros(changes)
            changes &= changes - 1
            end = left + trailing_zeros(changes)
            changes &= changes - 1
            for k in range(MOMENTS):
                moments[k] += running[line, end, k] - running[line, start, k]
    return moments[0]
