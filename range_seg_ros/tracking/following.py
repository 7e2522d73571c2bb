"""While nothing in a scene changes, a frame keeps the surfaces of the last key frame.

Every surface is fitted to the new depth and its borders are placed anew, but the graph is not
measured and nothing is merged. Whatever is new, gone or moving makes the frame a key frame.
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.clustering.em import Mixture
from range_seg_ros.graph.contraction import pooled_nodes
from range_seg_ros.graph.nodes import sum_nodes
from range_seg_ros.graph.partition import Partition
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.samples import sample_facets
from range_seg_ros.kernels.arrays import (
    Bytes,
    CellBytes,
    CellInts,
    FloatImage,
    Ids,
    Ints,
    LabelImage,
    Records,
    Transform,
)
from range_seg_ros.kernels.compiled import kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.records import copied
from range_seg_ros.sensing.cells import Cells
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import Noise, waviness
from range_seg_ros.sensing.resolution import Reduction, enlarged_labels
from range_seg_ros.surfaces.classes import classify
from range_seg_ros.surfaces.connecting import FEWEST_CELLS, largest_region
from range_seg_ros.surfaces.facets import Facets, known_facets
from range_seg_ros.surfaces.growth import extend_owners
from range_seg_ros.surfaces.moving import add_moved_sums, moved_quadric
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.pixels import Pixels, inverse_image, pixels_of
from range_seg_ros.surfaces.regions import (
    Regions,
    make_curved,
    refit,
    shape_of,
    size_of,
)
from range_seg_ros.surfaces.shapes import Shapes, fit_shapes
from range_seg_ros.tracking.carrying import objects_stay
from range_seg_ros.tracking.key_frame import KeyFrame, Lead
from range_seg_ros.tracking.moments import Moment
from range_seg_ros.tracking.patches import carry_patches
from range_seg_ros.tracking.recall import Recall
from range_seg_ros.tracking.surfaces import FoundSurfaces, counted

_NEWS = 12  # cells from which a region that no facet explains is a new surface
_MOST_UNSEEN = 0.01  # share of the image that may show such cells where nothing was known
# A plane has bent if its scatter exceeds so many times the key frame's, plus so much of its waves.
_ROUGHER = (1.5, 0.5)
_WIDE = 200  # cells of a plane whose scatter is steady enough for that
_LEEWAY = 1.6  # times the usual reach of a pixel, since no new facet will take what is left
_LEAST_KEPT = 0.3  # share of its cells; a facet that has fewer left leans on its earlier shape


class _Frame(NamedTuple):
    pixels: Pixels  # the working ones
    cell_map: CellMap
    given: FloatImage  # inverse depth on the caller's pixels
    reduction: Reduction


def followed_surfaces(
    key: KeyFrame, moment: Moment, carried: Regions, mixture: Mixture
) -> FoundSurfaces | None:
    """The key frame's surfaces in this frame, or None if the scene has changed."""
    view, (graph, numbers) = moment.view, key.surfaces.partition
    frame = _Frame(
        pixels_of(view.working, view.cell_map.noise),
        view.cell_map,
        view.given.inverse,
        view.reduction,
    )
    if not (followed := _follow(key.lead, frame, moment.recall, carried, mixture)):
        return None
    image, table, piece_pixels, nodes, shapes, pixels, ids = followed
    partition, overlap = Partition(Graph(nodes, graph.edges), numbers), key.surfaces.overlap
    return FoundSurfaces(image, table, piece_pixels, partition, overlap, shapes, pixels, ids)


@routine
def _follow(
    lead: Lead, frame: _Frame, recall: Recall, carried: Regions, mixture: Mixture
) -> tuple[LabelImage, Records, Ints, Records, Shapes, Ints, Ids] | None:
    cell_map, facets, count = frame.cell_map, len(carried.table), len(lead.ids)
    if _has_bent(lead.pieces, carried.table, cell_map.noise):
        return None
    table = copied(carried.table, len(lead.pieces) - facets)
    _fill_in(lead.pieces, recall.motion, recall.back, table)
    regions, guide = Regions(carried.owner, table), np.zeros(carried.owner.size, np.int32)
    _guide(cell_map.cells, regions.owner, lead.facet_at, recall.place, guide)
    extend_owners(cell_map, table, guide)

    image = known_facets(frame.pixels, cell_map, regions, guide)
    if len(table) > facets:
        carry_patches(lead.patches, cell_map, recall.back, recall.place, image)
    inverse = inverse_image(frame.pixels)
    samples = sample_facets(inverse, cell_map, Facets(image, regions))
    pieces = sum_nodes(cell_map.grid, samples, table, np.zeros((0, 0, 3), np.uint8))
    has_news = _has_news(cell_map, samples.facet, lead.levels, recall.place, mixture)
    if has_news or not objects_stay(lead.objects, pieces, recall.motion):
        return None

    image = enlarged_labels(image, inverse, frame.given, frame.reduction)
    (piece_pixels, pixels), ids = counted(image, lead.surface_of, count), lead.ids.copy()
    for surface in range(count):
        ids[surface] *= pixels[surface] >= lead.fewest_pixels
    whole = Regions(regions.owner, table[:facets])
    shapes = fit_shapes(cell_map, whole, lead.surface_of[:facets], count)
    nodes = pooled_nodes(pieces, lead.surface_of, count)
    return image, table, piece_pixels, nodes, shapes, pixels, ids


@kernel
def _has_bent(before: Records, table: Records, noise: Noise) -> bool:
    """A low thing that is laid on a plane may move no cell by more than its noise."""
    for i in range(1, len(table)):
        waves = waviness(noise, size_of(table[i]) * CELL_PIXELS)
        most = _ROUGHER[0] * before[i].scatter + _ROUGHER[1] * waves
        if size_of(table[i]) > _WIDE and table[i].scatter > most:
            return True
    return False


@kernel
def _fill_in(before: Records, motion: Transform, back: Transform, table: Records) -> None:
    """Thin faces and patches own no cells, and others may have lost most of theirs."""
    for i in range(1, len(table)):
        region, old = table[i], before[i]
        is_weak = size_of(region) < max(FEWEST_CELLS, _LEAST_KEPT * size_of(old))
        if is_weak or region.curved != old.curved:
            add_moved_sums(region, old, motion)
            refit(region)
            if old.curved:
                make_curved(region, moved_quadric(shape_of(old), back), old.scatter)
        region.reach *= _LEEWAY


@kernel
def _guide(
    cells: Cells, owner: CellInts, before: CellInts, place: CellInts, guide: CellInts
) -> None:
    """A cell without a region offers its pixels the facet that lay there in the key frame."""
    for cell in range(cells.first, cells.end):
        was = before[place[cell]] * (cells.mean[cell] > 0)
        guide[cell] = owner[cell] if owner[cell] else was


@routine
def _has_news(
    cell_map: CellMap, facet: CellInts, levels_before: CellBytes, place: CellInts, mixture: Mixture
) -> bool:
    levels = levels_before, cell_map.normals.level
    free, unexplained = np.empty(facet.size, np.int32), cleared_flags(facet.size)
    flagged, unseen = _flag_unexplained(facet, levels, place, free, unexplained)
    if unseen > _MOST_UNSEEN * cell_map.grid.rows * cell_map.grid.columns:
        return True
    if flagged < _NEWS:
        return False
    return largest_region(cell_map, classify(cell_map, mixture, unexplained[: facet.size])) >= _NEWS


@kernel
def _flag_unexplained(
    facet: CellInts, levels: tuple[CellBytes, CellBytes], place: CellInts, free: Ints, flags: Bytes
) -> tuple[int, int]:
    """Flag and count the cells that contradict the key frame, and count those it did not show."""
    (level_before, level), unseen = levels, 0
    for cell in range(facet.size):
        flags[cell] = (facet[cell] == 0) & (level[cell] > 0)
    count = list_flagged(flags, signed(0), free, signed(0))
    for i in range(count):
        flags[free[i]] = level_before[place[free[i]]] > 0
        unseen += flags[free[i]] == 0
    return count - unseen, unseen
