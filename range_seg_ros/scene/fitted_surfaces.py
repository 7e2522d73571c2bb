"""Which fitted surface each run of pixels belongs to."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.scene.runs import label_runs
from range_seg_ros.surfaces.models import KIND, MODEL_COLUMNS


class FittedSurfaces(NamedTuple):
    """The label image as runs, and the surface of each."""

    runs: NDArray[np.uint32]  # image row, start, end, label
    owners: NDArray[np.int32]  # per run, its row of `models`; -1 for no surface
    models: NDArray[np.float64]  # as in surfaces/models.py


def fitted_surfaces(labels: NDArray[np.uint16], table: NDArray) -> FittedSurfaces:
    runs = label_runs(labels)
    rows = np.zeros(int(table["label"].max(initial=0)) + 1, np.int32)
    rows[table["label"]] = np.arange(1, len(table) + 1)
    models = np.zeros((len(table), MODEL_COLUMNS))
    models[:, :KIND], models[:, KIND] = table["quadric"], table["kind"]
    return FittedSurfaces(runs, rows.take(runs[:, 3]) - 1, models)
