"""Noise-free renders of single curved and machined shapes, with their true self-occlusion.

A view is drawn several times finer than its pixels. On the line between two pixels, a steep
surface then descends in many small steps, and an occlusion still in one.
"""

import numpy as np
from numba import njit
from scipy.ndimage import maximum_filter
from scipy.spatial.transform import Rotation

from range_seg_ros import Camera
from range_seg_ros.evaluation.boundary_scores import EITHER, SURE
from range_seg_ros.evaluation.sample import Sample

FINE = 7  # lines of sight from one pixel to the next
SURE_GAP, FAINT_GAP = 0.02, 0.005  # shares of the shape's diameter
U, V = np.meshgrid(np.linspace(0, 2 * np.pi, 241), np.linspace(0, 2 * np.pi, 81), indexing="ij")
BALL = np.dstack([np.cos(U) * np.sin(V / 2), np.sin(U) * np.sin(V / 2), np.cos(V / 2)])


def circle(angle, radius):
    return radius * np.cos(angle), radius * np.sin(angle)


def tube(curve, radius):
    path, along = (np.dstack(curve(u)) for u in (U, U + 1e-6))
    along -= path
    across = np.cross(along, [0, 0, 1])
    third = np.cross(along, across)
    across, third = (a / np.linalg.norm(a, axis=2, keepdims=True) for a in (across, third))
    return path + (radius * np.cos(V))[..., None] * across + (radius * np.sin(V))[..., None] * third


def turned(points, random):
    return points @ Rotation.from_quat(random.normal(size=4)).as_matrix()


def knot(random):
    p, q = [(2, 3), (3, 2), (2, 5)][random.integers(3)]
    radius = random.uniform(0.25, 0.55)
    return [tube(lambda u: (*circle(p * u, 2 + np.cos(q * u)), np.sin(q * u)), radius)]


def shell(random):
    growth = np.exp(random.uniform(0.2, 0.35))
    return [tube(lambda u: (*circle(3 * u, growth**u), 2 * growth**u), 0.6 * growth**U)]


def lumps(random):
    waves = np.sin(BALL @ random.normal(0, 3.5, (3, 8)) + random.uniform(0, 6, 8)).sum(2)
    return [BALL * np.exp(0.13 * waves)[..., None] * random.uniform(0.6, 1, 3)]


def creature(random):
    body = random.uniform(0.5, 1, 3)
    parts = [BALL * body]
    for _ in range(7):
        limb = random.uniform([0.08, 0.08, 0.3], [0.3, 0.3, 0.7])
        parts.append(turned(BALL * limb + [0, 0.2, 0.8], random))
    return parts


def mug(random):
    wall = 1 + 0.08 * np.cos(V) + random.uniform(0, 0.2) * np.sin(2.5 * np.sin(V))
    side = np.dstack([*circle(U, wall), np.sin(V)])
    handle = tube(lambda u: (*circle(u, 0.5), 0 * u), 0.12)[..., [0, 2, 1]]
    return [side, BALL * [0.9, 0.9, 0.1] - [0, 0, 0.9], handle + np.array([1.4, 0, 0])]


def blocks(random):
    rounded = np.sign(BALL) * abs(BALL.round(12)) ** 0.25
    return [
        turned(rounded * random.uniform(0.2, 0.8, 3), random) + random.normal(0, 0.35, 3)
        for _ in range(4)
    ]


SHAPES = (knot, shell, lumps, creature, mug, blocks)


@njit
def draw(grid, inverse):
    """Keep the nearest of a grid's triangles. A corner is a column, a row and an inverse depth."""
    for i, j, half in np.ndindex(grid.shape[0] - 1, grid.shape[1] - 1, 2):
        ax, ay, az = grid[i + half, j + half]
        bx, by, bz = grid[i + 1, j]
        cx, cy, cz = grid[i, j + 1]
        area = (bx - ax) * (cy - ay) - (cx - ax) * (by - ay)
        if abs(area) < 1e-9:
            continue
        for y in range(int(min(ay, by, cy)), int(max(ay, by, cy)) + 1):
            for x in range(int(min(ax, bx, cx)), int(max(ax, bx, cx)) + 1):
                b = ((x - ax) * (cy - ay) - (cx - ax) * (y - ay)) / area
                c = ((bx - ax) * (y - ay) - (x - ax) * (by - ay)) / area
                if min(b, c, 1 - b - c) > -1e-9:
                    inverse[y, x] = max(inverse[y, x], az + b * (bz - az) + c * (cz - az))


def true_gaps(fine):
    """For each pixel, the largest sudden rise of depth on the way to one of its neighbours."""
    size, padded = len(fine) // FINE, np.pad(fine, 2 * FINE, constant_values=np.nan)
    gaps = np.zeros((size, size))
    for down, right in set(np.ndindex(3, 3)) - {(1, 1)}:
        starts = 2 * FINE + np.outer(np.arange(-1, FINE + 2), [down - 1, right - 1])
        line = np.array([padded[y::FINE, x::FINE][:size, :size] for y, x in starts])
        rises = np.nan_to_num(np.diff(line, axis=0))
        sudden = rises[1:-1] - np.maximum(rises[:-2], rises[2:]).clip(0)
        gaps = np.maximum(gaps, sudden.max(0) * (line[-2] > line[1]))
    return gaps


def render_shape(seed):
    """A shape 8 cm to 2 m across, 2 to 6 diameters away, in an image 300 to 560 pixels wide."""
    random = np.random.default_rng(seed)
    shape = SHAPES[seed % len(SHAPES)]
    parts = turned(np.array(shape(random)), random)
    parts -= (parts.max((0, 1, 2)) + parts.min((0, 1, 2))) / 2
    diameter = np.exp(random.uniform(np.log(0.08), np.log(2)))
    distance, size = diameter * random.uniform(2, 6), int(random.integers(300, 561))
    parts = parts * diameter / (2 * np.linalg.norm(parts, axis=3).max()) + [0, 0, distance]
    focal = random.uniform(0.7, 0.95) * size * distance / diameter
    inverse = np.zeros((size * FINE, size * FINE), np.float32)
    for part in parts:
        pixels = (part[..., :2] / part[..., 2:] * focal + size / 2) * FINE
        draw(np.dstack([pixels, 1 / part[..., 2]]), inverse)
    fine = 1 / np.where(inverse > 0, inverse, np.nan)
    depth, gaps = np.nan_to_num(fine[::FINE, ::FINE]), true_gaps(fine) / diameter
    silhouette = maximum_filter(depth == 0, 3)
    truth = np.select([gaps > SURE_GAP, (gaps > FAINT_GAP) | silhouette], [SURE, EITHER])
    unit = diameter / 2500
    camera = Camera(focal, focal, size / 2, size / 2, depth_scale=unit)
    rounded = np.rint(depth / unit).astype(np.uint16)
    return Sample(shape.__name__, rounded, camera, boundary=(truth * (depth > 0)).astype(np.uint8))
