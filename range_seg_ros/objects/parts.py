"""The parts from which objects are put together."""

from typing import NamedTuple

from range_seg_ros.graph.measure import Measured
from range_seg_ros.graph.partition import Partition
from range_seg_ros.kernels.arrays import Ints
from range_seg_ros.surfaces.facets import Facets


class Parts(NamedTuple):
    """With depth alone they are the surfaces. Colour may add more, which come after those."""

    facets: Facets
    measured: Measured
    partition: Partition  # of the facets into parts
    surface_of: Ints  # each part's surface
