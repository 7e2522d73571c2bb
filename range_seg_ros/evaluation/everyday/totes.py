"""Totes, trays and bins: sloping walls with ribs and a ledge, round corners, and a lip."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from range_seg_ros.evaluation.everyday import materials, textures
from range_seg_ros.evaluation.everyday.chance import pick, spread
from range_seg_ros.evaluation.everyday.meshes import joined, sheet
from range_seg_ros.evaluation.everyday.scene import OTHER, SUPPORT, WALL, Body, Part

_ALONG, _CORNER = 90, 5  # points on the straight part of a wall, and on half a corner


class Tote(NamedTuple):
    body: Body  # stands on z = 0
    half: tuple[float, float]  # of the free part of its bottom
    floor: float  # the height of its bottom
    height: float
    slope: float  # how far its walls lean out for each metre of height
    reach: tuple[float, float]  # the half sides of its lip


def random_tote(rng: Generator, length: float) -> Tote:
    half = np.array([length, length * rng.uniform(0.55, 0.85)]) / 2
    height, floor = length * spread(rng, 0.14, 0.6), rng.uniform(0.003, 0.012)
    is_carton = rng.random() < 0.15
    slope = 0.0 if is_carton else spread(rng, 0.03, 0.45)
    corner = 0.004 if is_carton else length * spread(rng, 0.02, 0.12)
    fillet = corner * rng.uniform(0.1, 0.7)
    rib = 0 if is_carton or rng.random() < 0.35 else length * rng.uniform(0.006, 0.03)
    ledge, ledge_at = (
        pick(rng, (0, 0.02 * length * (not is_carton))),
        rng.uniform(0.6, 0.85) * height,
    )
    lip, pitch, duty = (
        0.004 if is_carton else length * rng.uniform(0.015, 0.06),
        length * spread(rng, 0.06, 0.3),
        rng.uniform(-0.5, 0.8),
    )
    fillet = min(fillet, 0.4 * height)
    # Rows from the bottom's edge up the wall: how far out, how high, and how much of the ribs.
    rows = np.array(
        [
            (-fillet, 0, 0),
            (-0.3 * fillet, 0.3 * fillet, 0.5),
            (slope * fillet, fillet, 1),
            (slope * ledge_at, ledge_at, 1),
            (slope * ledge_at + ledge, ledge_at + 0.004, 0 if ledge else 1),
            (slope * height + ledge, height, 0),
        ]
    )
    brim = rows[-1, 0] + lip
    profiles = (
        rows,
        np.array([rows[-1], (brim, height, 0)]),
        np.array([(brim, height, 0), (brim, height - lip, 0)]),
    )
    walls, rims, skirts, edge = [], [], [], []
    for side in range(4):
        out, along = half[side % 2] - corner, half[1 - side % 2] - corner
        angles = np.concatenate(
            [
                np.linspace(-np.pi / 4, 0, _CORNER, endpoint=False),
                np.zeros(_ALONG),
                np.linspace(np.pi / 4, 0, _CORNER, endpoint=False)[::-1],
            ]
        )
        places = np.concatenate(
            [[-along] * _CORNER, np.linspace(-along, along, _ALONG), [along] * _CORNER]
        )
        ribs = (
            -rib
            * (3 * (np.cos(2 * np.pi * places / pitch) - duty)).clip(0, 1)
            * (np.abs(places) < along - 0.02 * length)
        )
        strips = []
        for profile in profiles:
            radii = corner + profile[:, :1] + profile[:, 2:] * ribs
            plan = (out + 1j * places + radii * np.exp(1j * angles)) * 1j**side
            strips.append(np.dstack([plan.real, plan.imag, floor + profile[:, 1:2] + 0 * radii]))
        walls.append(sheet(strips[0], flat=not (rib or ledge) and corner < 0.015))
        rims.append(strips[1])
        skirts.append(sheet(strips[2]))
        edge.append(strips[0][0])
    outline = np.concatenate(edge)
    bottom = sheet(np.stack([outline * (0, 0, 1), outline]), flat=True, closed=True)
    bottom = bottom._replace(
        chart=np.hstack([bottom.points[:, :2] / length + 0.5, bottom.points[:, :2]])
    )
    color = textures.brown(rng) if is_carton else textures.any_color(rng, 0.5)
    skin = materials.finished(
        rng, pick(rng, (textures.plain(color), textures.mottled(rng, color))), 0.6
    )
    rim = joined([sheet(np.concatenate(rims, 1), flat=True, closed=True), *skirts])
    parts = [Part(bottom, skin, SUPPORT), Part(joined(walls), skin, WALL), Part(rim, skin, OTHER)]
    free = half - rib - 0.3 * corner
    return Tote(
        Body(parts), (free[0], free[1]), floor, height, slope, (half[0] + brim, half[1] + brim)
    )
