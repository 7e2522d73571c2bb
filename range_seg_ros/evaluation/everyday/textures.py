"""Square RGB pictures of what covers things, tables, floors and walls."""

import colorsys
import string

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday.chance import clouds, pick, spread, weighted

Color = tuple[float, ...]  # RGB, up to 255

_PRINT = 160  # pixels a side
_LETTERS = list(string.ascii_letters + string.ascii_uppercase + string.digits + "     ")


def any_color(rng: Generator, muted: float = 0.35) -> Color:
    """Black, white, grey or beige with the chance `muted`, and else a strong colour."""
    if rng.random() < muted:
        value = pick(rng, (rng.uniform(0.08, 0.25), rng.uniform(0.25, 0.8), rng.uniform(0.8, 0.97)))
        return _rgb(pick(rng, (0.1, rng.random())), rng.uniform(0, 0.2), value)
    hue = pick(rng, (rng.random(), rng.uniform(-0.03, 0.16)))
    return _rgb(hue, rng.uniform(0.35, 0.95), rng.uniform(0.3, 0.95))


def brown(rng: Generator) -> Color:
    return _rgb(rng.uniform(0.05, 0.11), rng.uniform(0.2, 0.55), rng.uniform(0.5, 0.85))


def plain(color: Color, side: int = 2) -> NDArray:
    return np.tile(np.array(color, np.uint8), (side, side, 1))


def mottled(rng: Generator, color: Color, side: int = 96) -> NDArray:
    """Stains and grain, as on fruit, stone, cloth or concrete."""
    shape = side, side
    stains = clouds(rng, shape, side / spread(rng, 2, 12)) * spread(rng, 0.01, 0.12)
    grain = clouds(rng, shape, spread(rng, 1, 4)) * spread(rng, 0.01, 0.18)
    return _tinted(rng, color, stains + grain)


def wood(rng: Generator, side: int) -> NDArray:
    color = _rgb(rng.uniform(0.02, 0.11), rng.uniform(0.15, 0.65), rng.uniform(0.22, 0.9))
    shape = side, side
    rings = np.sin(clouds(rng, shape, side / 2, side / 12) * rng.uniform(2, 9))
    shade = (clouds(rng, shape, side / 6, 1.5) + 0.7 * rings) * spread(rng, 0.015, 0.09)
    if rng.random() < 0.45:
        plank = side // rng.integers(2, 12)
        shade += rng.normal(0, spread(rng, 0.02, 0.12), (side, 1))[np.arange(side) // plank]
        shade[::plank] -= rng.uniform(0.1, 0.6)
    picture = _tinted(rng, color, shade)
    return picture if rng.random() < 0.5 else picture.transpose(1, 0, 2).copy()


def tiles(rng: Generator, side: int) -> NDArray:
    """Tiles with joints, checks or stripes."""
    step = side // rng.integers(2, 20)
    picture, other = mottled(rng, any_color(rng, 0.7), side), any_color(rng, 0.6)
    place = np.arange(side)
    bands, joints = place // step % 2 == 0, place % step < rng.integers(1, 4)
    masks = joints[:, None] | joints, bands[:, None] ^ bands, bands[:, None] | joints
    picture[masks[weighted(rng, {0: 3, 1: 1, 2: 1})]] = other
    return picture


def printed(rng: Generator, ground: NDArray | None = None, marks: int = 0) -> NDArray:
    """Bands, logos, photographs and lettering in a few colours, as on packaging."""
    palette = [any_color(rng, 0.25) for _ in range(3)] + [(235, 235, 230), (25, 25, 28)]
    picture = plain(palette[0], _PRINT) if ground is None else ground
    side = len(picture)
    largest = side if ground is None else side // 3
    for _ in range(marks or rng.integers(4, 14)):
        x, y = rng.integers(0, side, 2).tolist()
        width, height = (int(spread(rng, 0.08, 0.45) * largest) + 2 for _ in range(2))
        color, mark = pick(rng, palette), rng.random()
        if mark < 0.15 and ground is None:
            picture[y : y + height] = color
        elif mark < 0.3:
            picture[y : y + height, x : x + width] = color
        elif mark < 0.42:
            cv2.ellipse(picture, (x, y), (width, height), x, 0, 360, color, -1, cv2.LINE_AA)
        elif mark < 0.52:
            corners = rng.integers(-width, width, (4, 2)) + np.array([x, y])
            cv2.fillPoly(picture, [corners.astype(np.int32)], color, cv2.LINE_AA)
        elif mark < 0.64:
            patch = picture[y : y + 2 * height, x : x + 2 * width]
            patch[:] = _tinted(rng, color, 0.3 * clouds(rng, patch.shape, spread(rng, 3, 14)))
        else:
            _write(rng, picture, (x - side // 4, y), spread(rng, 0.2, 1.3), color)
    return picture


def cardboard(rng: Generator, color: Color) -> NDArray:
    """With a seam, tape, a shipping label and a little print, each by chance."""
    picture = _tinted(rng, color, clouds(rng, (_PRINT, _PRINT), 40, 3) * 0.012)
    middle = _PRINT // 2
    if rng.random() < 0.5:
        picture[middle] = np.multiply(color, rng.uniform(0.4, 0.9))
    if rng.random() < 0.55:
        half = rng.integers(5, 16)
        tape = np.multiply(color, rng.uniform(0.7, 1.12)) if rng.random() < 0.8 else any_color(rng)
        picture[middle - half : middle + half] = np.minimum(tape, 255)
    for _ in range(rng.integers(3)):
        x, y, width, height = rng.integers([10, 10, 15, 12], [110, 110, 50, 40]).tolist()
        label = picture[y : y + height, x : x + width]
        if rng.random() < 0.6:
            label[:] = 235
        label[height // 2 : -2, rng.random(width) < 0.45] = 40
        _write(rng, label, (1, 5), 0.2, (30, 30, 30))
    if rng.random() < 0.5:
        _write(rng, picture, (20, int(rng.integers(30, 140))), spread(rng, 0.3, 1), any_color(rng))
    return picture if rng.random() < 0.5 else picture.transpose(1, 0, 2).copy()


def keys(rng: Generator, color: Color) -> NDArray:
    picture = plain(tuple(0.45 * value for value in color), _PRINT)
    rows, columns = np.indices((_PRINT, _PRINT))
    picture[(rows % 26 > 3) & (columns % 9 > 0)] = color
    picture[(rows % 26 // 4 == 3) & (columns % 9 == 4)] = rng.uniform(90, 220)
    return picture


def _write(rng: Generator, picture: NDArray, at: tuple[int, int], scale: float, ink: Color) -> None:
    for line in range(rng.integers(1, 2 + int(1.5 / scale))):
        text = "".join(_LETTERS[i] for i in rng.integers(len(_LETTERS), size=rng.integers(4, 16)))
        start, weight = (at[0], at[1] + int(line * 32 * scale)), 1 + int(2 * scale)
        cv2.putText(picture, text, start, cv2.FONT_HERSHEY_SIMPLEX, scale, ink, weight, cv2.LINE_AA)


def _tinted(rng: Generator, color: Color, shade: NDArray) -> NDArray:
    gains = rng.uniform(0.75, 1.25, 3)
    channels = [(1 + shade * float(g)) * float(c) for g, c in zip(gains, color, strict=True)]
    return np.dstack([channel.clip(0, 255).astype(np.uint8) for channel in channels])


def _rgb(hue: float, saturation: float, value: float) -> Color:
    return tuple(255 * part for part in colorsys.hsv_to_rgb(hue % 1, saturation, value))
