"""The numbers that describe each surface, as one structured array."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel
from range_seg_ros.surfaces.models import write_plane_as_quadric
from range_seg_ros.surfaces.planes import (
    AREA,
    AXIS,
    CENTRE,
    CYLINDER,
    GRAIN,
    KIND,
    NOISE,
    PIXELS,
    PLANE,
    QUADRIC,
    RADIUS,
    SCATTER,
    SPHERE,
    SXZ,
    SZ,
    SZZZ,
    A,
    N,
    steepness_of,
)

KINDS = ("plane", "cylinder", "sphere", "curved")
ROW = np.dtype(
    [
        ("label", np.uint16),
        ("kind", np.uint8),
        ("pixels", np.int64),
        ("area", np.float64),
        ("centroid", np.float64, 3),
        ("normal", np.float64, 3),
        ("offset", np.float64),
        ("rms", np.float64),
        ("radius", np.float64),
        ("center", np.float64, 3),
        ("axis", np.float64, 3),
        ("quadric", np.float64, 10),
    ],
    align=True,
)


def describe(regions: NDArray, least_pixels: int) -> tuple[NDArray, NDArray[np.uint16]]:
    """The table, largest first and labelled from 1, and each region's label (0 if too small)."""
    order = np.argsort(-regions[:, PIXELS], kind="stable")
    table, labels = np.zeros(len(regions), ROW), np.zeros(len(regions), np.uint16)
    return table[: _fill(order, regions, least_pixels, table, labels)], labels


@kernel
def _fill(order: NDArray, r: NDArray, least_pixels: int, table: NDArray, labels: NDArray) -> int:
    count = 0
    for i in order:
        if i == 0 or r[i, PIXELS] < least_pixels or r[i, N] <= 0:
            continue
        row, kind, count = table[count], r[i, KIND], count + 1
        row.label = labels[i] = count
        row.kind, row.pixels = int(kind), int(r[i, PIXELS])
        steepness, is_round = steepness_of(r, i), kind == CYLINDER or kind == SPHERE
        row.radius = r[i, RADIUS] if is_round else np.nan
        for k in range(3):
            row.centroid[k], row.normal[k] = r[i, SXZ + k] / r[i, N], -r[i, A + k] / steepness
            row.offset -= row.centroid[k] * row.normal[k]
            row.center[k] = r[i, CENTRE + k] if is_round else np.nan
            row.axis[k] = r[i, AXIS + k] if is_round else np.nan
        row.area = (r[i, SZZZ] * steepness if kind == PLANE else r[i, AREA]) * row.pixels / r[i, N]
        variance = max(r[i, SCATTER] * r[i, NOISE] + r[i, GRAIN], 0.0) / r[i, N]
        row.rms = np.sqrt(variance) * r[i, SZ] / r[i, N] * abs(row.offset)
        if kind == PLANE:
            write_plane_as_quadric(r, i)
        for k in range(10):
            row.quadric[k] = r[i, QUADRIC + k]
    return count
