"""Where each pixel's ray meets the surface that was fitted to its label."""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from range_seg_ros.compiled import helper
from range_seg_ros.scene.runs import label_runs

Quadric = tuple[float, ...]  # the coefficients of xx, yy, zz, xy, xz, yz, x, y, z and 1


class FittedSurfaces(NamedTuple):
    """The label image as runs, and the surface of each."""

    runs: NDArray[np.uint32]  # image row, start, end, label
    owners: NDArray[np.int32]  # per run, its row of `quadrics`; -1 for no surface
    quadrics: NDArray[np.float64]


def fitted_surfaces(labels: NDArray[np.uint16], table: NDArray) -> FittedSurfaces:
    runs = label_runs(labels)
    rows = np.zeros(int(table["label"].max(initial=0)) + 1, np.int32)
    rows[table["label"]] = np.arange(1, len(table) + 1)
    return FittedSurfaces(runs, rows.take(runs[:, 3]) - 1, table["quadric"].astype(np.float64))


@helper
def coefficients(quadrics: NDArray[np.float64], row: int) -> Quadric:
    return to_fixed_tuple(quadrics[row], 10)


@helper
def is_plane(q: Quadric) -> bool:
    return abs(q[0]) + abs(q[1]) + abs(q[2]) + abs(q[3]) + abs(q[4]) + abs(q[5]) == 0


@helper
def inverse_on_quadric(q: Quadric, x: float, y: float, measured: float) -> float:
    """The inverse depth of the hit nearer to the measured one; past the outline, of the graze."""
    square = (q[0] * x + q[3] * y + q[4]) * x + (q[1] * y + q[5]) * y + q[2]
    linear = q[6] * x + q[7] * y + q[8]
    root = np.sqrt(max(linear * linear - 4 * square * q[9], 0.0))
    # The two hits lie on either side of the point where the equation's slope changes sign.
    slope = 2 * q[9] * measured + linear
    return ((root if slope > 0 else -root) - linear) / (2 * q[9])
