"""What the pipeline has found in a frame, from which the other outputs are made on demand."""

from typing import NamedTuple

from range_seg_ros.graph.partition import Partition
from range_seg_ros.kernels.arrays import Ids, Ints, LabelImage, Records
from range_seg_ros.surfaces.shapes import Shapes


class FoundSurfaces(NamedTuple):
    facet_image: LabelImage  # on the caller's pixels
    facets: Records  # of REGION
    partition: Partition  # of the facets into surfaces
    # An entry for each surface, and entry 0 for none.
    shapes: Shapes
    pixels: Ints
    ids: Ids  # 0 where it is too small to have one


class FoundParts(NamedTuple):
    """The parts of which objects consist."""

    facet_image: LabelImage  # on the caller's pixels
    part_of: Ints  # for each of those facets
    # An entry for each part.
    pixels: Ints
    surface_ids: Ids
