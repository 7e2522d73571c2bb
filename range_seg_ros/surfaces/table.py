"""The numbers that describe each surface, as one structured array."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import MEAN, RAY_X, RAY_Y, X_PER_U, X_PER_V, Y_PER_U, Y_PER_V
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.surfaces.borders import LANES
from range_seg_ros.surfaces.models import KIND, PLANE, SCATTER, gradient_at, inverse_depth_on
from range_seg_ros.surfaces.planes import NOISE, N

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
_WORDS = ROW.itemsize // 8
_AREA, _CENTROID, _NORMAL, _OFFSET, _RMS, _RADIUS, _QUADRIC = 2, 3, 6, 9, 10, 11, 18
MOST_SURFACES = 30_000  # two frames' worth of ids must fit in 16 bits
_LEAST_FACING = 0.1  # cosine; caps the area of a pixel on a silhouette


def describe(
    totals: NDArray, regions: NDArray, models: NDArray, shapes: NDArray, least_pixels: int
) -> tuple[NDArray, NDArray]:
    """The table, largest first and labelled from 1, and each region's label (0 if too small)."""
    order = np.argsort(-totals[:, 0], kind="stable")
    order = order[: min(np.count_nonzero(totals[:, 0] >= least_pixels), MOST_SURFACES)]
    words = np.zeros((order.size, _WORDS))
    _fill(order, totals, regions, models, shapes, words)
    table = words.view(ROW).reshape(-1)
    ids = np.zeros(len(totals), np.uint16)
    ids[order] = table["label"] = np.arange(1, order.size + 1)
    table["kind"], table["pixels"] = models[order, KIND], totals[order, 0]
    return table, ids


@helper
def _add(
    totals: NDArray,
    models: NDArray,
    region: int,
    pixels: float,
    x: float,
    y: float,
    w: float,
    patch: float,
) -> None:
    z = 1 / max(w, 1e-7)
    gx, gy, gz = gradient_at(models, region, x * z, y * z, z)
    scale = 1 / np.sqrt(gx * gx + gy * gy + gz * gz + 1e-300)
    facing = max(
        abs(gx * x + gy * y + gz) * scale, _LEAST_FACING if models[region, KIND] != PLANE else 1e-3
    )
    totals[region, 0] += pixels
    totals[region, 1] += pixels * patch * z * z / facing
    totals[region, 2] += pixels * x * z
    totals[region, 3] += pixels * y * z
    totals[region, 4] += pixels * z
    totals[region, 5] += pixels * gx * scale
    totals[region, 6] += pixels * gy * scale
    totals[region, 7] += pixels * gz * scale


@kernel
def total_up(
    owner: NDArray,
    border: NDArray,
    patches: NDArray,
    counts: NDArray,
    fit: NDArray,
    rays: NDArray,
    models: NDArray,
    first: int,
    end: int,
    size: int,
) -> NDArray:
    """For each region: pixels, area, and the sums of points and of normals."""
    totals = np.zeros((models.shape[0], 8))
    b = 0
    cell = first
    while cell < end:
        patch = abs(
            rays[X_PER_U, cell] * rays[Y_PER_V, cell] - rays[X_PER_V, cell] * rays[Y_PER_U, cell]
        )
        x, y = np.float64(rays[RAY_X, cell]), np.float64(rays[RAY_Y, cell])
        if b < border.size and border[b] == cell:
            done = 0
            for lane in range(LANES):
                region = np.int64(patches[b, lane])
                if region == 0 or done >> lane & 1:
                    continue
                pixels = 0.0
                for other in range(lane, LANES):
                    if patches[b, other] == region:
                        pixels, done = pixels + 1, done | 1 << other
                w = inverse_depth_on(models, region, x, y)
                _add(
                    totals,
                    models,
                    region,
                    pixels,
                    x,
                    y,
                    max(w, 0.5 * fit[MEAN, cell]),
                    np.float64(patch),
                )
            b += 1
        elif owner[cell] > 0:
            _add(
                totals,
                models,
                np.int64(owner[cell]),
                np.float64(counts[cell]),
                x,
                y,
                np.float64(fit[MEAN, cell]),
                np.float64(patch),
            )
        cell += 1
    return totals


@kernel
def _fill(
    order: NDArray,
    totals: NDArray,
    regions: NDArray,
    models: NDArray,
    shapes: NDArray,
    words: NDArray,
) -> None:
    for row in range(order.size):
        region = order[row]
        total, word = totals[region], words[row]
        length = np.sqrt(total[5] ** 2 + total[6] ** 2 + total[7] ** 2) + 1e-300
        facing = total[2] * total[5] + total[3] * total[6] + total[4] * total[7]
        length = -length if facing > 0 else length
        word[_AREA] = total[1]
        for i in range(3):
            word[_CENTROID + i], word[_NORMAL + i] = total[2 + i] / total[0], total[5 + i] / length
            word[_OFFSET] -= word[_CENTROID + i] * word[_NORMAL + i]
        deviation = np.sqrt(
            max(models[region, SCATTER], 1.0) * regions[region, NOISE] / regions[region, N]
        )
        word[_RMS] = deviation * word[_CENTROID + 2] * word[_OFFSET]
        for i in range(7):
            word[_RADIUS + i] = shapes[region, i]
        for i in range(10):
            word[_QUADRIC + i] = models[region, i]
