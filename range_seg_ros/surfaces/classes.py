"""Give every cell a component of the mixture, with its neighbours as a prior."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.clustering.em import MEAN_X, MEAN_Y
from range_seg_ros.compiled import kernel
from range_seg_ros.surfaces.mixture import direction
from range_seg_ros.surfaces.sheet import (
    HEIGHT,
    LEVEL,
    NO_CLASS,
    NX,
    NY,
    NZ,
    SIGMA,
    X_PER_U,
    Sheet,
    Span,
)

_LIFT, _COMPONENT = 2.0, 127  # a key is a cosine plus 2, with the component in its lowest bits
_BLOCK = 512  # cells compared with all means while they are in the fastest cache
_PRIOR = 1.0  # how many deviations of its normal a cell gives up to side with a neighbour


def classify(sheet: Sheet, components: NDArray, use_prior: bool) -> None:
    """Each cell takes the nearest mean, unless noise could explain its neighbours' as well."""
    _classify(sheet.cells, components, sheet.span, use_prior, sheet.classes)


@kernel
def _classify(
    cells: NDArray, components: NDArray, span: Span, use_prior: bool, classes: NDArray
) -> None:
    first, end, stride, size = span
    means = np.empty((components.shape[0], 3), np.float32)
    for k in range(means.shape[0]):
        means[k, 0], means[k, 1], means[k, 2] = direction(
            components[k, MEAN_X], components[k, MEAN_Y]
        )
    # Positive floats sort like their bits, so one maximum finds both the cosine and the component.
    keys = np.empty(_BLOCK, np.int32)
    nearest = keys.view(np.float32)
    for block in range(first, end, _BLOCK):
        start, length = np.uint64(block), min(_BLOCK, end - block)
        for i in range(length):
            keys[i] = 0
        for k in range(means.shape[0]):
            x, y, z = means[k, 0], means[k, 1], means[k, 2]
            for i in range(length):
                cell = start + np.uint64(i)
                lifted = (
                    np.float32(_LIFT)
                    + x * cells[NX, cell]
                    + y * cells[NY, cell]
                    + z * cells[NZ, cell]
                )
                keys[i] = max(
                    keys[i], np.int32(np.float32(lifted).view(np.int32) & ~_COMPONENT | k)
                )
        for i in range(length):
            cell = start + np.uint64(i)
            classes[cell] = keys[i] & _COMPONENT if cells[LEVEL, cell] > 0 else NO_CLASS
        for i in range(length if use_prior else 0):
            at = block + i
            own, other = classes[np.uint64(at)], classes[np.uint64(at - 1)]
            if own == other or own == NO_CLASS or other != classes[at - stride] or other < 0:
                continue
            width = (size << int(cells[LEVEL, at])) * cells[X_PER_U, at]
            doubt = _PRIOR * cells[SIGMA, at] / (cells[HEIGHT, at] * width)  # radians
            cosine = means[other, 0] * cells[NX, at] + means[other, 1] * cells[NY, at]
            cosine += means[other, 2] * cells[NZ, at]
            if 2 * (nearest[i] - _LIFT - cosine) < doubt * doubt:
                classes[at] = other
