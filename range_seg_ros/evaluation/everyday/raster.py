"""The renderer's loops over triangles and pixels.

They import nothing of the project's, so that numba's own cache knows when they are stale. A lens
is (focal length, cx, cy) in pixels, and every vector is in the frame of the eye that has it.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Lens = tuple[float, float, float]
Vector = tuple[float, float, float]

FARTHEST = 50.0  # metres; the depth of a pixel that sees nothing
_NEAREST = 0.01
_OVERLAP = 1e-4  # pixels by which triangles overlap, so that rounding leaves no cracks

_kernel = njit(cache=True, fastmath=True, error_model="numpy", nogil=True)


@_kernel
def _row(vectors: NDArray, index: int) -> Vector:
    return (
        np.float64(vectors[index, 0]),
        np.float64(vectors[index, 1]),
        np.float64(vectors[index, 2]),
    )


@_kernel
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@_kernel
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@_kernel
def _mix(a: Vector, s: float, b: Vector, t: float) -> Vector:
    return s * a[0] + t * b[0], s * a[1] + t * b[1], s * a[2] + t * b[2]


@_kernel
def _unit(a: Vector) -> Vector:
    return _mix(a, 1 / math.sqrt(_dot(a, a) + 1e-30), a, 0.0)


@_kernel
def point_normals(points: NDArray, triangles: NDArray) -> NDArray:
    """The mean normal of the triangles round each point, weighted by area."""
    normals = np.zeros_like(points)
    for t in range(len(triangles)):
        a, b, c = (
            _row(points, triangles[t, 0]),
            _row(points, triangles[t, 1]),
            _row(points, triangles[t, 2]),
        )
        normal = _cross(_mix(b, 1.0, a, -1.0), _mix(c, 1.0, a, -1.0))
        for corner in range(3):
            for axis in range(3):
                normals[triangles[t, corner], axis] += normal[axis]
    for p in range(len(points)):
        normals[p, 0], normals[p, 1], normals[p, 2] = _unit(_row(normals, p))
    return normals


@_kernel
def rasterise(
    points: NDArray, triangles: NDArray, lens: Lens, width: int, height: int
) -> tuple[NDArray, NDArray]:
    """Each pixel's inverse depth and nearest triangle.

    A ray hits a triangle if it lies inside the three planes through the eye and its edges. That
    test is linear along a row, and needs no clipping of triangles that reach behind the eye.
    """
    focal, cx, cy = lens
    inverse = np.full((height, width), 1 / FARTHEST, np.float32)
    nearest = np.zeros((height, width), np.int32)
    for t in range(len(triangles)):
        a, b, c = (
            _row(points, triangles[t, 0]),
            _row(points, triangles[t, 1]),
            _row(points, triangles[t, 2]),
        )
        if max(a[2], b[2], c[2]) < _NEAREST:
            continue
        top, bottom = 0.0, height - 1.0
        if min(a[2], b[2], c[2]) > _NEAREST:
            rows = a[1] / a[2], b[1] / b[2], c[1] / c[2]
            top = max(top, np.ceil(min(rows) * focal + cy - _OVERLAP))
            bottom = min(bottom, max(rows) * focal + cy + _OVERLAP)
        if top > bottom:
            continue
        edges = _cross(b, c), _cross(c, a), _cross(a, b)
        volume = _dot(a, edges[0])
        if abs(volume) < 1e-14:
            continue
        plane = _mix(_mix(edges[0], 1.0, edges[1], 1.0), 1 / volume, edges[2], 1 / volume)
        for row in range(int(top), int(bottom) + 1):
            y, left, right = (row - cy) / focal, 0.0, width - 1.0
            for edge in edges:
                slope, rest = edge[0] * volume, (edge[1] * y + edge[2]) * volume
                if slope > 0:
                    left = max(left, cx - focal * rest / slope - _OVERLAP)
                elif slope < 0:
                    right = min(right, cx - focal * rest / slope + _OVERLAP)
                elif rest < 0:
                    right = -1.0
            if left > right:
                continue
            for column in range(math.ceil(left), int(right) + 1):
                value = plane[0] * (column - cx) / focal + plane[1] * y + plane[2]
                if value > inverse[row, column]:
                    inverse[row, column], nearest[row, column] = value, t
    return inverse, nearest


@_kernel
def interpolate(
    nearest: NDArray,
    points: NDArray,
    normals: NDArray,
    chart: NDArray,
    triangles: NDArray,
    lens: Lens,
) -> tuple[NDArray, NDArray]:
    """Each pixel's normal, facing the eye, and its place on its picture."""
    focal, cx, cy = lens
    height, width = nearest.shape
    facing, places = (
        np.empty((height, width, 3), np.float32),
        np.empty((height, width, 2), np.float32),
    )
    for row in range(height):
        for column in range(width):
            t = nearest[row, column]
            i, j, k = triangles[t, 0], triangles[t, 1], triangles[t, 2]
            a, b, c = _row(points, i), _row(points, j), _row(points, k)
            ray = (column - cx) / focal, (row - cy) / focal, 1.0
            u, v, w = _dot(ray, _cross(b, c)), _dot(ray, _cross(c, a)), _dot(ray, _cross(a, b))
            total = u + v + w + 1e-30  # its sign says which side of the triangle is seen
            normal = _unit(
                _mix(_mix(_row(normals, i), u, _row(normals, j), v), -1.0, _row(normals, k), -w)
            )
            for axis in range(3):
                facing[row, column, axis] = normal[axis]
            for axis in range(2):
                place = u * chart[i, axis] + v * chart[j, axis] + w * chart[k, axis]
                places[row, column, axis] = place / total
    return facing, places


@_kernel
def paint(
    parts: NDArray,
    places: NDArray,
    footprints: NDArray,
    texels: NDArray,
    pictures: NDArray,
    finishes: NDArray,
) -> NDArray:
    """Each pixel's linear RGB albedo. `footprints` are the pixels' widths in metres."""
    height, width = parts.shape
    albedo = np.empty((height, width, 3), np.float32)
    for row in range(height):
        for column in range(width):
            part = parts[row, column]
            first, side = pictures[part, 0], pictures[part, 1]
            u, v = abs(places[row, column, 0]) / 2, abs(places[row, column, 1]) / 2
            x = (1 - abs(2 * (u - np.floor(u)) - 1)) * (
                side - 1.001
            )  # mirrored tiles have no seams
            y = (1 - abs(2 * (v - np.floor(v)) - 1)) * (side - 1.001)
            at, right, down = first + int(y) * side + int(x), x - int(x), y - int(y)
            texel = finishes[part, 3]  # a pattern finer than the pixels fades to its mean
            detail = min(1.0, 1.5 * texel / footprints[row, column]) if texel > 0 else 1.0
            for channel in range(3):
                upper = (1 - right) * texels[at, channel] + right * texels[at + 1, channel]
                lower = (1 - right) * texels[at + side, channel] + right * texels[
                    at + side + 1, channel
                ]
                value = detail * ((1 - down) * upper + down * lower)
                value += (1 - detail) * finishes[part, channel]
                albedo[row, column, channel] = value * value / 255**2
    return albedo


@_kernel
def illuminate(
    points: NDArray,
    normals: NDArray,
    finish: NDArray,
    lamp: NDArray,
    lens: Lens,
    shadow: NDArray,
    softness: float,
) -> NDArray:
    """Four images: a lamp's diffuse light and highlight, and the column and row that it sees.

    `lamp` is its pose in the eye's frame, and `shadow` the inverse depth through its `lens`.
    """
    focal, cx, cy = lens
    height, width = points.shape[:2]
    light = np.zeros((4, height, width), np.float32)
    across, down, ahead, position = (
        _row(lamp.T, 0),
        _row(lamp.T, 1),
        _row(lamp.T, 2),
        _row(lamp.T, 3),
    )
    taps = 4 if softness > 0 else 1
    for row in range(height):
        line, line_normals = points[row], normals[row]
        for column in range(width):
            point, normal = _row(line, column), _row(line_normals, column)
            toward = _mix(position, 1.0, point, -1.0)
            squared, direction = _dot(toward, toward), _unit(toward)
            cosine, depth = _dot(normal, direction), max(-_dot(toward, ahead), _NEAREST)
            light[2, row, column] = cx - focal * _dot(toward, across) / depth
            light[3, row, column] = cy - focal * _dot(toward, down) / depth
            if cosine <= 0:
                continue
            # Lifted off its surface by what the taps span, a point does not shade itself.
            lifted = _mix(toward, -1.0, normal, (1.2 + softness) * depth / focal)
            depth = max(_dot(lifted, ahead), _NEAREST)
            x, y = (
                cx + focal * _dot(lifted, across) / depth,
                cy + focal * _dot(lifted, down) / depth,
            )
            turn = (row % 2 * 2 + column % 2 + 0.5) / 4  # neighbours tap different places
            dx, dy, lit = softness * turn, softness * (1 - turn) * (1 - 0.6 * (column % 2)), 0
            for _ in range(taps):
                i, j = y + dy + 0.5, x + dx + 0.5
                inside = 0 <= i < shadow.shape[0] and 0 <= j < shadow.shape[1]
                lit += not inside or shadow[int(i), int(j)] * depth < 1.001
                dx, dy = -dy, dx
            arriving = lit / taps / squared
            halfway = _dot(normal, _unit(_mix(direction, 1.0, _unit(point), -1.0)))
            lobe = 1 / (
                1 + finish[row, column, 1] * (1 - halfway) / 2
            )  # Blinn's, with longer tails
            light[0, row, column] = arriving * cosine
            light[1, row, column] = (
                arriving * finish[row, column, 0] * lobe**3 * min(4 * cosine, 1.0)
            )
    return light


@_kernel
def openness(points: NDArray, normals: NDArray, focal: float, reach: float) -> NDArray:
    """The share of ambient light that gets past what lies within `reach` metres of each pixel."""
    height, width = points.shape[:2]
    angles = 2.39996 * np.arange(32)  # a sunflower's seeds cover a disc evenly
    radii = ((np.arange(32) + 1) / 32) ** 1.5
    dx, dy = radii * np.cos(angles), radii * np.sin(angles)
    result, flat_points = np.empty((height, width), np.float32), points.reshape(-1, 3)
    for row in range(height):
        line_normals = normals[row]
        for column in range(width):
            point, normal = _row(flat_points, row * width + column), _row(line_normals, column)
            span, blocked = focal * reach / point[2], 0.0
            for tap in range(row % 2 * 2 + column % 2, 32, 4):
                i = min(max(int(row + span * dy[tap] + 0.5), 0), height - 1)
                j = min(max(int(column + span * dx[tap] + 0.5), 0), width - 1)
                offset = _mix(_row(flat_points, i * width + j), 1.0, point, -1.0)
                squared = _dot(offset, offset) + 1e-9
                rise = max(_dot(offset, normal) / math.sqrt(squared) - 0.1, 0.0)
                blocked += rise / (1 + squared / reach**2)
            result[row, column] = max(1 - blocked / 3.5, 0.05)
    return result


@_kernel
def register(
    depth: NDArray, lens: Lens, motion: NDArray, target: Lens, width: int, height: int
) -> NDArray:
    """Depth as another camera sees it. As in drivers, a pixel covers a box; the nearest wins."""
    focal, cx, cy = lens
    result, half = np.zeros((height, width), np.float32), 0.55 * target[0] / focal
    for row in range(depth.shape[0]):
        for column in range(depth.shape[1]):
            z = depth[row, column]
            point = (column - cx) / focal * z, (row - cy) / focal * z, 1.0 * np.float64(z)
            ahead = _dot(_row(motion, 2), point) + motion[2, 3]
            if z <= 0 or ahead < _NEAREST:
                continue
            x = target[1] + target[0] * (_dot(_row(motion, 0), point) + motion[0, 3]) / ahead
            y = target[2] + target[0] * (_dot(_row(motion, 1), point) + motion[1, 3]) / ahead
            for i in range(max(math.ceil(y - half), 0), min(math.floor(y + half) + 1, height)):
                for j in range(max(math.ceil(x - half), 0), min(math.floor(x + half) + 1, width)):
                    if result[i, j] == 0 or ahead < result[i, j]:
                        result[i, j] = ahead
    return result
