"""A stream's surfaces: each frame's facets are joined in the light of the last, and given ids."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.config import Config
from range_seg_ros.graph.partition import Partition
from range_seg_ros.graph.smooth import join_facets
from range_seg_ros.kernels.arrays import CellInts, Ids, Ints, LabelImage, Records
from range_seg_ros.kernels.compiled import routine
from range_seg_ros.kernels.forest import forest
from range_seg_ros.kernels.painting import count_pixels
from range_seg_ros.objects.parts import Survey, uncut
from range_seg_ros.surfaces.shapes import Shapes, fit_shapes
from range_seg_ros.tracking.moments import Moment
from range_seg_ros.tracking.overlap import Overlap, count_overlap, pooled_overlap, with_priors
from range_seg_ros.tracking.surface_ids import SurfaceIds


class FoundSurfaces(NamedTuple):
    facet_image: LabelImage  # of the pieces, on the caller's pixels
    facets: Records  # a REGION for each piece
    facet_pixels: Ints
    partition: Partition  # of the pieces into surfaces
    overlap: Overlap  # of the pieces with those of the key frame
    # An entry for each surface, and entry 0 for none.
    shapes: Shapes
    pixels: Ints
    ids: Ids  # 0 where it is too small to have one


@routine
def counted(pieces: LabelImage, numbers: Ints, surfaces: int) -> tuple[Ints, Ints]:
    """How many pixels each piece has, and each of the surfaces that they are parts of."""
    of_pieces, of_surfaces = count_pixels(pieces, len(numbers)), np.zeros(surfaces, np.int32)
    of_pieces[0] = 0
    for piece in range(len(numbers)):
        of_surfaces[numbers[piece]] += of_pieces[piece]
    return of_pieces, of_surfaces


class SurfaceStream:
    def __init__(self) -> None:
        self._ids = SurfaceIds()
        self._sampled: CellInts | None = None
        self._surface_of_piece = np.zeros(1, np.int32)

    def find(self, moment: Moment, survey: Survey, config: Config) -> FoundSurfaces:
        (view, clock, recall, _, _), (image, pieces) = moment, survey.pieces.facets
        graph, sampled = survey.measured.graph, survey.measured.samples.facet
        overlap = count_overlap(sampled, len(graph.nodes), self._sampled, recall)
        before, facets = self._surface_of_piece, len(survey.facets.regions.table)
        graph = with_priors(graph, pooled_overlap(overlap, forest(len(graph.nodes)), before))
        partition = uncut(graph, survey.pieces.host_of, facets)
        if config.surface_method == "refined":  # the published method stands alone
            partition = join_facets(partition, survey.setting, trusting=not moment.is_review)
        nodes, numbers = partition.graph.nodes, partition.numbers
        self._sampled, self._surface_of_piece = sampled, numbers

        if survey.seen is not view.working:
            image = image * (view.working.inverse > 0)
        image = view.enlarged(image)
        facet_pixels, pixels = counted(image, numbers, len(nodes))
        wanted = (pixels >= config.min_surface_pixels).view(np.uint8)
        ids = self._ids.follow(
            nodes, wanted, pooled_overlap(overlap, numbers, before), recall.motion, clock
        )
        shapes = fit_shapes(view.cell_map, survey.facets.regions, numbers[:facets], len(nodes))
        return FoundSurfaces(
            image, pieces.table, facet_pixels, partition, overlap, shapes, pixels, ids
        )
