"""Triangle meshes of the shapes from which things and furniture are put together."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike, NDArray

from range_seg_ros.evaluation.everyday.poses import carry

_AROUND = 48  # points on a turned shape's ring
_AROUND_TUBE = 16
_CREASE = 0.012  # metres; an edge that is rounded more widely joins its faces into one


class Mesh(NamedTuple):
    """A face is one smooth surface. Faces share no points, so their creases stay sharp."""

    points: NDArray  # N x 3, metres
    chart: NDArray  # N x 4: where each point lies on its face, from 0 to 1 and in metres
    triangles: NDArray  # M x 3, indices of points
    faces: NDArray  # M, indices in `flat`
    flat: NDArray  # for each face, whether it is a plane

    def placed(self, pose: NDArray) -> "Mesh":
        return self._replace(points=carry(pose, self.points))

    def shifted(self, x: float = 0, y: float = 0, z: float = 0) -> "Mesh":
        return self._replace(points=np.add(self.points, (x, y, z)))

    def scaled(self, factors: ArrayLike) -> "Mesh":
        return self._replace(points=self.points * np.asarray(factors))


def joined(meshes: Sequence[Mesh]) -> Mesh:
    first_points = np.cumsum([0] + [len(mesh.points) for mesh in meshes[:-1]])
    first_faces = np.cumsum([0] + [len(mesh.flat) for mesh in meshes[:-1]])
    return Mesh(
        np.concatenate([mesh.points for mesh in meshes]),
        np.concatenate([mesh.chart for mesh in meshes]),
        np.concatenate(
            [m.triangles + first for m, first in zip(meshes, first_points, strict=True)]
        ),
        np.concatenate([m.faces + first for m, first in zip(meshes, first_faces, strict=True)]),
        np.concatenate([mesh.flat for mesh in meshes]),
    )


def sheet(points: NDArray, flat: bool = False, closed: bool = False) -> Mesh:
    """One face through a grid of points. If `closed`, its last column joins its first."""
    rows, columns = points.shape[:2]
    chart = np.empty((rows, columns, 4))
    along = np.arange(columns) / (columns - (not closed))
    chart[..., 0] = 1 - np.abs(2 * along - 1) if closed else along  # mirrored, to have no seam
    steps = np.linalg.norm(np.diff(points[:, columns // 2], axis=0), axis=1)
    chart[0, :, 3], chart[1:, :, 3] = 0, np.cumsum(steps)[:, None]
    chart[..., 1] = chart[..., 3] / max(steps.sum(), 1e-9)
    width = np.linalg.norm(np.diff(points[rows // 2], axis=0), axis=1).sum()
    chart[..., 2] = chart[..., 0] * width / (1 + closed)
    triangles = _grid_triangles(rows, columns, closed)
    faces = np.zeros(len(triangles), int)
    return Mesh(points.reshape(-1, 3), chart.reshape(-1, 4), triangles, faces, np.array([flat]))


def rounded(corners: ArrayLike, times: int = 2) -> NDArray:
    """A smooth line between the same ends, made by cutting corners (Chaikin)."""
    line = np.asarray(corners, float)
    for _ in range(times if len(line) > 2 else 0):
        cuts = np.stack([3 * line[:-1] + line[1:], line[:-1] + 3 * line[1:]], 1) / 4
        line = np.vstack([line[:1], cuts.reshape(-1, line.shape[1])[1:-1], line[-1:]])
    return line


def ring(squareness: float = 2, aspect: float = 1, count: int = _AROUND) -> NDArray:
    """A superellipse that reaches 1 along x. Squareness 2 is an ellipse, and 8 nearly a box."""
    angles = np.arange(count) * 2 * np.pi / count
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    radii = (np.abs(circle) ** squareness).sum(1, keepdims=True) ** (-1 / squareness)
    return circle * radii * (1, aspect)


def lathe(*profiles: ArrayLike, section: NDArray | None = None) -> Mesh:
    """Turn lines of (radius, height) about z, through a circle or a `section`. Each is a face."""
    section = ring() if section is None else section
    faces = []
    for profile in map(rounded, profiles):
        points = np.empty((len(profile), len(section), 3))
        points[..., :2], points[..., 2] = profile[:, :1, None] * section, profile[:, 1:]
        face = sheet(points, flat=np.ptp(profile[:, 1]) == 0, closed=True)
        if face.flat[0]:  # print lies across a lid, and does not circle it
            plan = face.points[:, :2]
            face = face._replace(chart=np.hstack([plan / (2 * np.abs(plan).max()) + 0.5, plan]))
        faces.append(face)
    return joined(faces)


def cylinder(radius: float, height: float, section: NDArray | None = None) -> Mesh:
    """Standing on z = 0."""
    foot, top = (radius, 0), (radius, height)
    return lathe([(0, 0), foot], [foot, top], [top, (0, height)], section=section)


def ball(radii: ArrayLike, squareness: float = 2, plumpness: float = 2, rows: int = 21) -> Mesh:
    """A superellipsoid about the origin. `plumpness` is its squareness seen from the side."""
    profile = ring(plumpness, count=2 * rows - 2)[:rows]
    section = ring(squareness, count=2 * rows - 2)
    points = np.empty((rows, len(section), 3))
    points[..., :2], points[..., 2] = profile[:, 1:, None] * section, profile[:, :1]
    return sheet(points * np.asarray(radii), closed=True)


def tube(path: ArrayLike, radius: ArrayLike, flatness: float = 1, squareness: float = 2) -> Mesh:
    """A closed tube along a smoothed path in the xy plane, or near it. Radii go from end to end."""
    line, radii = rounded(path), np.atleast_1d(np.asarray(radius, float))
    if len(line) < len(radii):
        line = np.linspace(line[0], line[-1], 2 * len(radii))
    radii = np.interp(np.linspace(0, 1, len(line)), np.linspace(0, 1, len(radii)), radii)
    ahead = np.gradient(line, axis=0)
    ahead /= np.linalg.norm(ahead, axis=1, keepdims=True)
    side = np.column_stack([-ahead[:, 1], ahead[:, 0] + 1e-9, np.zeros(len(line))])
    side /= np.linalg.norm(side, axis=1, keepdims=True)
    section = ring(squareness, flatness, _AROUND_TUBE)
    spokes = section @ np.stack([side, np.cross(ahead, side)], 1) * radii[:, None, None]
    points = line[:, None] + spokes
    tips = line[[0, -1]] + 0.3 * ahead[[0, -1]] * radii[[0, -1], None] * [[-1], [1]]
    ends = np.repeat(tips[:, None], _AROUND_TUBE, 1)
    return sheet(np.concatenate([ends[:1], points, ends[1:]]), closed=True)


def block(size: ArrayLike, bevel: float = 0, cells: int = 1) -> Mesh:
    """A box that stands on the middle of z = 0. More `cells` a side let it be dented."""
    half = np.asarray(size, float) / 2
    bevel = min(bevel, 0.98 * half.min())
    inner = half - bevel
    ticks = np.linspace(-inner, inner, cells + 1)
    if bevel:
        edge = inner + bevel * np.array([[0.02], [0.41], [1]])
        ticks = np.vstack([-edge[::-1], ticks, edge])
    indices, axes, triangles, faces = _cube(len(ticks))
    points = ticks[indices, [0, 1, 2]]
    plan = np.take_along_axis(points + half, axes, 1)
    chart = np.hstack([plan / (2 * half[axes]), plan])
    if bevel:
        core = points.clip(-inner, inner)
        outward = points - core
        points = core + bevel * outward / np.linalg.norm(outward, axis=1, keepdims=True)
    points[:, 2] += half[2]
    if bevel > _CREASE:
        return Mesh(points, chart, triangles, 0 * faces, np.array([False]))
    return Mesh(points, chart, triangles, faces, np.ones(6, bool))


def dented(mesh: Mesh, rng: Generator, depth: float, wavelength: float) -> Mesh:
    """Moved by random waves. A face that they bend by more than a millimetre is no longer flat."""
    waves = rng.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, 8))
    offsets = np.sin(mesh.points @ waves + rng.uniform(0, 7, 8)) @ rng.normal(0, depth / 2, (8, 3))
    return mesh._replace(points=mesh.points + offsets, flat=mesh.flat & (depth <= 0.001))


@cache
def _grid_triangles(rows: int, columns: int, closed: bool) -> NDArray:
    index = np.arange(rows * columns).reshape(rows, columns)
    if closed:
        index = np.hstack([index, index[:, :1]])
    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    return np.stack([a, b, c, a, c, d], 2).reshape(-1, 3)


@cache
def _cube(ticks: int) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    """Six grids: each point's tick on each axis, its face's axes, the triangles, their faces."""
    indices, axes = np.empty((6, ticks**2, 3), int), np.empty((6, ticks**2, 2), int)
    for face in range(6):
        across = [axis for axis in range(3) if axis != face // 2]
        indices[face, :, face // 2] = face % 2 * (ticks - 1)
        indices[face][:, across], axes[face] = np.indices((ticks, ticks)).reshape(2, -1).T, across
    grid = _grid_triangles(ticks, ticks, False)
    triangles = np.concatenate([grid + face * ticks**2 for face in range(6)])
    return indices.reshape(-1, 3), axes.reshape(-1, 2), triangles, np.repeat(range(6), len(grid))
