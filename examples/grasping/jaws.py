"""Where two parallel fingers can go down on either side of an object, and close on it alone.

A tool that moves along a straight line is free if it stays above a height map taken along that
line. Each candidate is a profile through that map, as wide as a finger.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import distance_transform_edt

from grasping.view import Grasp, View, rotation_along, spread_pixels

CELL = 0.002  # metres, of the height map
PLACES, TURNS, MOST_CHECKED = 24, 12, 12
BITES = np.array([0.005, 0.008, 0.012, 0.018, 0.026, 0.036, 0.05])  # metres below the object's top
ABOVE_FLOOR = 0.0015  # metres between a fingertip and what lies under it
CLEARANCE = 0.002  # metres beside the fingers and the palm
SPARE = 4  # cells by which each finger stands further off, where there is room
STEEPEST_SKEW = 0.6  # the slope of an object's side against a finger's face
STRAY_POINTS = 2  # so many in the palm's way are taken for noise
APART = 0.012  # metres between alternatives


class Jaws(NamedTuple):
    """Two fingers that close along x, below a palm that spans their travel."""

    max_opening: float = 0.085
    finger_width: float = 0.014
    finger_thickness: float = 0.006
    finger_length: float = 0.08
    palm_width: float = 0.04


class _Map(NamedTuple):
    """Images of heights."""

    own: np.ndarray  # minus infinity off the object
    others: np.ndarray  # and here on it, and along its outline
    everything: np.ndarray  # what is not seen is as high as the nearest that is


def jaw_grasps(
    view: View, region: np.ndarray, approaches: Sequence[np.ndarray], jaws: Jaws
) -> Iterator[Grasp]:
    """Grasps of a mask of pixels from any of these directions, the most promising first."""
    own = region & view.seen
    if not own.any():
        return
    grasps = [grasp for axis in approaches for grasp in _candidates(view, own, axis, jaws)]
    for _ in range(MOST_CHECKED):
        if not grasps:
            return
        best = max(grasps, key=lambda grasp: grasp.quality)
        is_free = _palm_is_free(view, best, jaws)
        if is_free:
            yield best
        grasps = [
            grasp
            for grasp in grasps
            if np.linalg.norm(grasp.position - best.position) > APART
            or (not is_free and abs(grasp.rotation[:, 0] @ best.rotation[:, 0]) < 0.9)
            or (not is_free and grasp.rotation[:, 2] @ best.rotation[:, 2] < 0.999)
        ]


def _candidates(view: View, own: np.ndarray, axis: np.ndarray, jaws: Jaws) -> list[Grasp]:
    """The best few whose fingers are free. The position is midway between the fingertips."""
    frame = rotation_along(axis).astype(np.float32)
    points = view.points[own] @ frame
    low, high = points.min(0)[:2] - jaws.max_opening, points.max(0)[:2] + jaws.max_opening
    heights = _height_map(view, own, frame, low, high)

    places = (view.points[spread_pixels(own, PLACES)] @ frame)[:, :2].repeat(TURNS, axis=0)
    angles = np.resize(np.arange(TURNS) * np.pi / TURNS, len(places))
    closing = np.column_stack([np.cos(angles), np.sin(angles)])
    sideways = closing[:, ::-1] * (-1, 1)
    reach = round(0.75 * jaws.max_opening / CELL)
    half_width = int(np.ceil((jaws.finger_width / 2 + CLEARANCE) / CELL))
    across, along = np.mgrid[-half_width : half_width + 1, -reach : reach + 1]
    cells = (
        ((places - low) / CELL)[:, :, None, None]
        + closing[:, :, None, None] * along
        + sideways[:, :, None, None] * across
    ).astype(int)
    strips = _Map(*(image[cells[:, 0], cells[:, 1]] for image in heights))

    quality, tips, left, right = _best_bites(strips, jaws)
    centers = places + closing * ((right - left) * CELL / 2)[:, None]
    quality /= 1 + (np.linalg.norm(centers - points[:, :2].mean(0), axis=1) / 0.05) ** 2
    return [
        Grasp(
            frame @ (*centers[i], tips[i]),
            frame @ np.column_stack([(*closing[i], 0), (*sideways[i], 0), (0, 0, 1)]),
            float(quality[i]),
            float((left[i] + right[i]) * CELL),
        )
        for i in np.argsort(-quality)[: 3 * MOST_CHECKED]
        if quality[i] > 0
    ]


def _height_map(
    view: View, own: np.ndarray, frame: np.ndarray, low: np.ndarray, high: np.ndarray
) -> _Map:
    shape = ((high - low) / CELL).astype(int) + 1
    # The pixels along an outline blend both of its sides, and belong to neither.
    fringe = cv2.dilate(own.view(np.uint8), np.ones((3, 3)), iterations=2) > 0
    images = []
    others = view.obstacles[:, ~view.sparse(fringe)]
    for points in (view.points[own].T, others, view.points[fringe & ~own & view.seen].T):
        x, y, z = frame.T @ points
        inside = (x > low[0]) & (x < high[0]) & (y > low[1]) & (y < high[1])
        cells = ((x[inside] - low[0]) / CELL).astype(int), ((y[inside] - low[1]) / CELL).astype(int)
        image = np.full(shape + 1, -np.inf, np.float32)
        np.maximum.at(image, cells, z[inside])
        images.append(cv2.morphologyEx(image, cv2.MORPH_CLOSE, np.ones((3, 3))))
    highest = np.max(images, axis=0)
    nearest = distance_transform_edt(np.isinf(highest), return_distances=False, return_indices=True)
    return _Map(images[0], images[1], highest[tuple(nearest)])


def _best_bites(strips: _Map, jaws: Jaws) -> tuple[np.ndarray, ...]:
    """For each strip: a quality, the fingertips' height, and their cells left and right of it."""
    middle, pad = strips.own.shape[2] // 2, round(CLEARANCE / CELL)
    own, others, profile = (strip.max(axis=1) for strip in strips)
    tips = own[:, middle, None].clip(-1e3) - BITES  # strips x bites
    level = (tips - ABOVE_FLOOR)[..., None]
    thickness = int(np.ceil((jaws.finger_thickness + 2 * CLEARANCE) / CELL))
    fine, sides = np.ones(tips.shape, bool), []
    for outward in (np.s_[..., middle::-1], np.s_[..., middle:]):
        windows = np.lib.stride_tricks.sliding_window_view(profile[outward], thickness + SPARE, 1)
        under = np.maximum.accumulate(windows, axis=2)[..., thickness - 1 :]
        fits = under[:, None, :, 0] < level
        first = fits.argmax(axis=2)
        spare = (under[np.arange(len(first))[:, None], first, 1:] < level).sum(axis=2) / 2
        between = np.arange(middle + 1) < first[..., None]
        foreign = ((others[outward][:, None] > tips[..., None]) & between).sum(axis=2)
        fine &= fits.any(axis=2) & (foreign <= 1)
        faces = strips.own[:, pad:-pad][outward][:, None]
        outline, upper = (_outline(faces, tips + rise, between) for rise in (0, 0.004))
        half = outline.shape[2] // 2
        skew = (outline[..., :half].max(axis=2) - outline[..., -half:].max(axis=2)) / (half + 1)
        taper = (outline.max(axis=2) - upper.max(axis=2)) * CELL / 0.004
        sides.append((first + pad, spare, np.abs(skew), taper))
    gaps, spares, skews, tapers = map(np.array, zip(*sides, strict=True))
    width = gaps.sum(axis=0) * CELL
    fine &= width <= jaws.max_opening
    spares = np.minimum(spares, (jaws.max_opening - width) / CELL / 2)
    quality = (
        fine
        * (1 - skews.mean(axis=0) / STEEPEST_SKEW).clip(0)
        / (1 + tapers.mean(axis=0) ** 2)
        * np.sqrt(BITES / 0.025).clip(max=1)
        * (0.5 + spares.min(axis=0).clip(0) / SPARE)
        * (1 - 0.3 * width / jaws.max_opening)
    )
    best = np.arange(len(quality)), quality.argmax(axis=1)
    return quality[best], tips[best], *(side[best] for side in gaps + spares)


def _outline(faces: np.ndarray, levels: np.ndarray, between: np.ndarray) -> np.ndarray:
    """How many cells the object reaches out above each level, for each line of a strip."""
    above = (faces > levels[..., None, None]) & between[:, :, None]
    return (above * np.arange(1, above.shape[3] + 1, dtype=np.int16)).max(axis=3)


def _palm_is_free(view: View, grasp: Grasp, jaws: Jaws) -> bool:
    x, y, z = view.obstacles_from(grasp.position, grasp.rotation)
    at_palm = (
        (np.abs(x) < jaws.max_opening / 2 + jaws.finger_thickness + CLEARANCE)
        & (np.abs(y) < jaws.palm_width / 2 + CLEARANCE)
        & (z > jaws.finger_length - CLEARANCE)
    )
    return np.count_nonzero(at_palm) <= STRAY_POINTS
