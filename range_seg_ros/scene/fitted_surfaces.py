"""Which fitted surface each run of pixels belongs to, and where their rays meet it."""

from typing import NamedTuple

import numpy as np
from numba.np.unsafe.ndarray import to_fixed_tuple
from numpy.typing import NDArray

from range_seg_ros.compiled import helper
from range_seg_ros.scene.runs import label_runs

# As in surfaces/models.py, but held in registers: loops that read them from an array do not
# vectorise, and take five times as long.
Quadric = tuple[float, ...]


class FittedSurfaces(NamedTuple):
    """The label image as runs, and the surface of each."""

    runs: NDArray[np.uint32]  # image row, start, end, label
    owners: NDArray[np.int32]  # per run, its row of `quadrics`; -1 for no surface
    quadrics: NDArray[np.float64]


def fitted_surfaces(labels: NDArray[np.uint16], table: NDArray) -> FittedSurfaces:
    runs = label_runs(labels)
    rows = np.zeros(int(table["label"].max(initial=0)) + 1, np.int32)
    rows[table["label"]] = np.arange(1, len(table) + 1)
    return FittedSurfaces(runs, rows.take(runs[:, 3]) - 1, table["quadric"].copy())


@helper
def quadric_of(quadrics: NDArray[np.float64], owner: int) -> Quadric:
    return to_fixed_tuple(quadrics[owner], 10)  # type: ignore[call-arg]


@helper
def is_plane(q: Quadric) -> bool:
    return abs(q[0]) + abs(q[1]) + abs(q[2]) + abs(q[3]) + abs(q[4]) + abs(q[5]) == 0


@helper
def inverse_on_curved(q: Quadric, x: float, y: float) -> float:
    """The inverse depth at which a ray meets the visible side, or passes closest to it."""
    square = (q[0] * x + q[3] * y + q[4]) * x + (q[1] * y + q[5]) * y + q[2]
    linear = q[6] * x + q[7] * y + q[8]
    return (np.sqrt(max(linear * linear - 4 * square * q[9], 0.0)) - linear) / (2 * q[9])
