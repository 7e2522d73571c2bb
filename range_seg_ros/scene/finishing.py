"""The outputs that every frame has: labels, boundaries and the table of surfaces."""

import numpy as np

from range_seg_ros.boundaries.enlarging import enlarged_boundaries
from range_seg_ros.kernels.arrays import ByteImage, FloatImage, LabelImage, Records
from range_seg_ros.kernels.compiled import routine
from range_seg_ros.kernels.painting import repainted
from range_seg_ros.scene.false_steps import without_false_steps
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.table import describe
from range_seg_ros.tracking.surfaces import FoundSurfaces


@routine
def finished(
    found: FoundSurfaces,
    steps: ByteImage,
    inverses: tuple[FloatImage, FloatImage],
    reduction: Reduction,
    erases_false_steps: bool,
) -> tuple[LabelImage, ByteImage, Records]:
    """`inverses` are on the working pixels, like the boundaries in `steps`, and on the caller's."""
    (graph, surface_of), block = found.partition, CELL_PIXELS * reduction.factor * reduction.factor
    rows = describe(graph.nodes, found.shapes, found.pixels, found.ids, block)
    ids = np.empty(len(surface_of), np.uint16)
    for piece in range(len(ids)):
        ids[piece] = found.ids[surface_of[piece]]
    labels = repainted(found.facet_image, ids)
    boundaries = enlarged_boundaries(steps, inverses[0], inverses[1], reduction)
    if erases_false_steps:
        boundaries = without_false_steps(boundaries, labels, rows)
    return labels, boundaries, rows
