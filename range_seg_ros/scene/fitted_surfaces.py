"""Which fitted shape each run of pixels lies on."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Ids, Ints, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.painting import repainted
from range_seg_ros.kernels.records import write_numbers
from range_seg_ros.scene.runs import label_runs
from range_seg_ros.surfaces.quadric import TERMS
from range_seg_ros.surfaces.regions import shape_of
from range_seg_ros.tracking.surfaces import FoundSurfaces

# A curved surface's own quadric serves if its scatter is under a ratio times that of its facets
# about theirs, plus some variances. Otherwise each facet keeps its shape.
_RATIO, _SLACK = 1.5, 0.5

Quadrics = Annotated[NDArray[np.float64], "shapes, TERMS"]


class FittedSurfaces(NamedTuple):
    runs: Records  # of RUN. A run's label is its shape, and 0 where there is no surface
    quadrics: Quadrics
    ids: Ids  # of each shape's surface


def fitted_surfaces(found: FoundSurfaces) -> FittedSurfaces:
    count, surface_of = len(found.facets), found.partition.numbers
    shape_numbers, quadrics = np.zeros(count, np.uint16), np.zeros((count, TERMS))
    ids, nodes = found.ids[surface_of], found.partition.graph.nodes
    _choose_shapes(found.facets, surface_of, (nodes, *found.shapes), shape_numbers, quadrics)
    runs = label_runs(repainted(found.facet_image, shape_numbers * (ids > 0)))
    return FittedSurfaces(runs, quadrics, ids)


@kernel
def _choose_shapes(
    facets: Records,
    surface_of: Ints,
    surfaces: tuple[Records, Records, Records],
    numbers: Ids,
    quadrics: Quadrics,
) -> None:
    nodes, fits, measures = surfaces
    for i in range(1, len(facets)):
        fit, sums = fits[surface_of[i]], nodes[surface_of[i]].sums
        is_whole = not fit.curved or fit.scatter < _RATIO * sums.scatter / sums.count + _SLACK
        numbers[i] = measures[surface_of[i]].first_facet if is_whole else i
        write_numbers(quadrics[i], 0, shape_of(fit if is_whole else facets[i]))
