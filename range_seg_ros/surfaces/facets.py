"""The steps from classified cells to facets: pieces of surface that one plane or quadric fits."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import CellInts, Ids, LabelImage, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.forest import forest
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.painting import repainted
from range_seg_ros.kernels.records import copied
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.noise import patch_noise
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.surfaces.adjacency import touching_pixels
from range_seg_ros.surfaces.borders import place_borders
from range_seg_ros.surfaces.connecting import connect_regions
from range_seg_ros.surfaces.coplanar import coplanar_merges, pixel_merges
from range_seg_ros.surfaces.curved import curved_merges
from range_seg_ros.surfaces.growth import dissolve_slivers, grow_regions
from range_seg_ros.surfaces.loose import extend_surfaces, label_jumps
from range_seg_ros.surfaces.merging import compacted, merge_by, merge_regions
from range_seg_ros.surfaces.necks import part_necks
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.pixels import Pixels, add_pixel, pixels_of
from range_seg_ros.surfaces.regions import REGION, Regions, no_regions, refit
from range_seg_ros.surfaces.thin_faces import add_thin_faces

MOST_REGIONS = 16_000  # of cells, and as many thin faces: two frames' ids must fit in 16 bits


class Facets(NamedTuple):
    image: LabelImage  # each pixel's row in `regions.table`
    regions: Regions


def find_facets(
    observation: Observation, cell_map: CellMap, classes: CellInts, carried: Regions | None = None
) -> Facets:
    """Regions that are `carried` over from the key frame keep the cells that still fit them."""
    regions = connect_regions(cell_map, classes, carried or no_regions(cell_map))
    if carried is None:  # else the regions are nearly whole already
        regions = grow_regions(cell_map, merge_regions(cell_map, regions, coplanar_merges))
    regions = merge_regions(cell_map, regions, coplanar_merges, curved_merges)
    regions = dissolve_slivers(cell_map, _largest(regions))
    regions = _largest(part_necks(cell_map, regions))
    return _to_pixels(observation, cell_map, regions)


def facets_in(observation: Observation, cell_map: CellMap, regions: NDArray[np.int32]) -> Facets:
    """Planes for regions that another method has labelled from 1."""
    labels = np.where(regions < 2 * MOST_REGIONS, regions, 0).astype(np.uint16)
    table = np.zeros(int(labels.max()) + 1, REGION)
    _fit_pixels(pixels_of(observation, cell_map.noise), labels.reshape(-1), table)
    return Facets(labels, Regions(np.zeros(cell_map.grid.x.size, np.int32), table))


def known_facets(
    observation: Observation, cell_map: CellMap, regions: Regions, guide: CellInts
) -> LabelImage:
    """An image of just these regions, whose pixels lie in or beside their cells in `guide`."""
    image, loose = place_borders(cell_map, regions, observation.inverse, guide)
    pixels, labels = pixels_of(observation, cell_map.noise), image.reshape(-1)
    label_jumps(pixels, extend_surfaces(pixels, regions.table, loose, labels), labels)
    return image


def _to_pixels(observation: Observation, cell_map: CellMap, regions: Regions) -> Facets:
    image, loose = place_borders(cell_map, regions, observation.inverse, regions.owner)
    pixels, labels = pixels_of(observation, cell_map.noise), image.reshape(-1)
    left = extend_surfaces(pixels, regions.table, loose, labels)
    table = add_thin_faces(pixels, regions.table, left, labels, MOST_REGIONS)
    label_jumps(pixels, left, labels)
    adjacency = touching_pixels(loose, image, len(table))
    regions, numbers = merge_by(pixel_merges, cell_map, Regions(regions.owner, table), adjacency)
    return Facets(repainted(image, numbers.astype(np.uint16)), regions)


def _largest(regions: Regions) -> Regions:
    if len(regions.table) <= MOST_REGIONS:
        return regions
    table = copied(regions.table)
    sizes = table["sums"]["moments"]["n"]
    sizes[largest_first(sizes)[MOST_REGIONS:]] = 0
    return compacted(Regions(regions.owner, table), forest(len(table)))[0]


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
