"""The numbers that describe each surface, as one structured array."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import kernel
from range_seg_ros.surfaces.models import KIND, PLANE, RADIUS, SCATTER
from range_seg_ros.surfaces.planes import AREA, GRAIN, NOISE, PIXELS, SXZ, SZ, SZZZ, A, N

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
# Where the fields lie when a row is read as eight-byte words.
_AREA, _CENTROID, _NORMAL, _OFFSET, _RMS, _RADIUS, _QUADRIC = 2, 3, 6, 9, 10, 11, 18


def describe(regions: NDArray, models: NDArray, least_pixels: int) -> tuple[NDArray, NDArray]:
    """The table, largest first and labelled from 1, and each region's label (0 if too small)."""
    pixels = regions[:, PIXELS]
    pixels[0] = 0
    order = np.argsort(-pixels, kind="stable")[: np.count_nonzero(pixels >= least_pixels)]
    words = np.zeros((order.size, ROW.itemsize // 8))
    _measure(order, regions, models, words)
    table = words.view(ROW).reshape(-1)
    ids = np.zeros(len(regions), np.uint16)
    ids[order] = table["label"] = np.arange(1, order.size + 1)
    table["kind"], table["pixels"] = models[order, KIND], pixels[order]
    return table, ids


@kernel
def _measure(order: NDArray, regions: NDArray, models: NDArray, words: NDArray) -> None:
    for row in range(order.size):
        sums, model, word = regions[order[row]], models[order[row]], words[row]
        steepness = np.sqrt(sums[A] ** 2 + sums[A + 1] ** 2 + sums[A + 2] ** 2) + 1e-300
        flat = model[KIND] == PLANE
        for i in range(3):
            word[_CENTROID + i], word[_NORMAL + i] = (
                sums[SXZ + i] / sums[N],
                -sums[A + i] / steepness,
            )
            word[_OFFSET] -= word[_CENTROID + i] * word[_NORMAL + i]
        word[_AREA] = (sums[SZZZ] * steepness if flat else sums[AREA]) * sums[PIXELS] / sums[N]
        variance = (model[SCATTER] * sums[NOISE] + sums[GRAIN]) / sums[N]
        word[_RMS] = np.sqrt(variance) * sums[SZ] / sums[N] * abs(word[_OFFSET])
        for i in range(7):
            word[_RADIUS + i] = model[RADIUS + i] if model[RADIUS] > 0 else np.nan
        for i in range(10):
            word[_QUADRIC + i] = model[i]
