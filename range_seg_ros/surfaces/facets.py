"""The steps from classified cells to facets: pieces of surface that one plane or quadric fits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.clustering.em import Mixture
from range_seg_ros.kernels.arrays import CellInts, Ids, LabelImage, Records
from range_seg_ros.kernels.compiled import kernel, routine
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.painting import repainted
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.surfaces.adjacency import renumbered, touching_cells, touching_pixels
from range_seg_ros.surfaces.borders import place_borders
from range_seg_ros.surfaces.classes import classify
from range_seg_ros.surfaces.connecting import connect_regions
from range_seg_ros.surfaces.coplanar import merge_coplanar
from range_seg_ros.surfaces.curved import merge_curved
from range_seg_ros.surfaces.growth import dissolve_slivers, grow_regions
from range_seg_ros.surfaces.loose import extend_surfaces, label_jumps
from range_seg_ros.surfaces.merging import compacted, unmerged
from range_seg_ros.surfaces.necks import part_necks
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.pixels import Pixels, add_pixel, inverse_image, pixels_of
from range_seg_ros.surfaces.regions import REGION, Regions, no_regions, refit
from range_seg_ros.surfaces.thin_faces import add_thin_faces

MOST_REGIONS = 16_000  # of cells, and as many thin faces: two frames' ids must fit in 16 bits


class Facets(NamedTuple):
    image: LabelImage  # each pixel's row in `regions.table`
    regions: Regions


def find_facets(
    observation: Observation, cell_map: CellMap, mixture: Mixture, carried: Regions | None = None
) -> Facets:
    """Regions that are `carried` over from the key frame keep the cells that still fit them."""
    regions = _of_cells(cell_map, mixture, carried or no_regions(cell_map.grid.x.size, 1))
    return _to_pixels(pixels_of(observation, cell_map.noise), cell_map, regions)


def facets_in(observation: Observation, cell_map: CellMap, regions: NDArray[np.int32]) -> Facets:
    """Planes for regions that another method has labelled from 1."""
    labels = np.where(regions < 2 * MOST_REGIONS, regions, 0).astype(np.uint16)
    table = np.zeros(int(labels.max()) + 1, REGION)
    _fit_pixels(pixels_of(observation, cell_map.noise), labels.reshape(-1), table)
    return Facets(labels, Regions(np.zeros(cell_map.grid.x.size, np.int32), table))


@routine
def known_facets(
    pixels: Pixels, cell_map: CellMap, regions: Regions, guide: CellInts
) -> LabelImage:
    """An image of just these regions, whose pixels lie in or beside their cells in `guide`."""
    image, loose = place_borders(cell_map, regions, inverse_image(pixels), guide)
    labels = image.reshape(-1)
    label_jumps(pixels, extend_surfaces(pixels, regions.table, loose, labels), labels)
    return image


@routine
def _of_cells(cell_map: CellMap, mixture: Mixture, known: Regions) -> Regions:
    regions = connect_regions(cell_map, classify(cell_map, mixture, cell_map.normals.level), known)
    if len(known.table) == 1:  # else the regions are nearly whole already
        regions = merge_coplanar(cell_map, regions, touching_cells(cell_map, regions), False)[0]
        regions = grow_regions(cell_map, regions)
    adjacency = touching_cells(cell_map, regions)
    regions, numbers = merge_coplanar(cell_map, regions, adjacency, False)
    regions = merge_curved(cell_map, regions, renumbered(adjacency, numbers))
    return _largest(part_necks(cell_map, dissolve_slivers(cell_map, _largest(regions))))


@routine
def _to_pixels(pixels: Pixels, cell_map: CellMap, regions: Regions) -> Facets:
    inverse = inverse_image(pixels)
    image, loose = place_borders(cell_map, regions, inverse, regions.owner)
    labels = image.reshape(-1)
    left = extend_surfaces(pixels, regions.table, loose, labels)
    regions = Regions(
        regions.owner, add_thin_faces(pixels, regions.table, left, labels, MOST_REGIONS)
    )
    label_jumps(pixels, left, labels)
    adjacency = touching_pixels(loose, image, len(regions.table))
    regions, numbers = merge_coplanar(cell_map, regions, adjacency, True)
    ids = np.empty(numbers.size, np.uint16)
    for i in range(numbers.size):
        ids[i] = numbers[i]
    return Facets(repainted(image, ids), regions)


@routine
def _largest(regions: Regions) -> Regions:
    if len(regions.table) <= MOST_REGIONS:
        return regions
    kept, parent = unmerged(regions)
    for region in largest_first(regions.table["sums"]["moments"]["n"])[MOST_REGIONS:]:
        kept.table[region].sums.moments.n = 0
    return compacted(kept, parent)[0]


@kernel
def _fit_pixels(pixels: Pixels, labels: Ids, table: Records) -> None:
    for i in range(labels.size):
        if labels[i]:
            region = table[labels[i]]
            add_pixel(region, pixels, i)
            region.sums.noise += patch_noise(pixels.noise, pixels.inverse[i]) ** 2 / CELL_PIXELS
    for i in range(1, len(table)):
        table[i].thin = True
        refit(table[i])
