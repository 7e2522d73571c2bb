"""The one graph of a frame, and the parts of it from which objects are put together."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.color.agreement import agrees
from range_seg_ros.color.dark import NONE_UNMEASURED, unmeasured_pixels, with_dark_holes_filled
from range_seg_ros.color.patches import Pieces, cut_patches, whole_facets
from range_seg_ros.color.tones import cell_tones
from range_seg_ros.graph.contraction import contracted
from range_seg_ros.graph.measure import NO_COLOR, Measured, measure_graph
from range_seg_ros.graph.partition import Partition
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting, plain_setting
from range_seg_ros.kernels.arrays import ByteImage, Ints, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.records import add_record
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.sensing.resolution import sampled
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.view import View


class Survey(NamedTuple):
    facets: Facets
    pieces: Pieces  # the facets, less and plus the patches that colour cuts from them
    measured: Measured  # with a node for each piece
    setting: Setting
    has_color: bool
    seen: Observation  # the working one, with any dark holes filled, on which the pieces lie
    unmeasured: Records  # of UNMEASURED


class Parts(NamedTuple):
    """The surfaces, and after them the patches."""

    partition: Partition  # of the pieces into parts
    surface_of: Ints  # each part's surface


def survey_frame(view: View, facets: Facets, boundaries: ByteImage) -> Survey:
    cell_map, picture = view.cell_map, view.given.color
    filled, pieces, color, unmeasured = view, whole_facets(facets), NO_COLOR, NONE_UNMEASURED
    if picture is not None:
        small = sampled(picture, view.reduction, view.working.inverse.shape)
        if agrees(small, boundaries, cell_map.grid.pitch):
            color, tones = small, cell_tones(small, cell_map.grid)
            filled, hosts = with_dark_holes_filled(view, facets, tones)
            pieces = cut_patches(filled, (picture, color), tones, hosts)
    if filled is not view:
        unmeasured = unmeasured_pixels(view, filled, pieces.facets.image, len(facets.regions.table))
    measured = measure_graph(filled.working, cell_map, pieces.facets, boundaries, color)
    if len(pieces.looks):
        _add_looks(pieces.looks, measured.graph.nodes[-len(pieces.looks) :])
    setting = plain_setting(cell_map, measured.graph)
    return Survey(facets, pieces, measured, setting, color.size > 0, filled.working, unmeasured)


@kernel
def _add_looks(looks: Records, nodes: Records) -> None:
    for i in range(len(looks)):
        add_record(nodes[i].patches, looks[i], nodes[i].sums.count / max(looks[i].count, 1.0))


def uncut(graph: Graph, host_of: Ints, facets: int) -> Partition:
    """The graph of the pieces, with each patch back in its facet."""
    return Partition(
        graph if facets == len(host_of) else contracted(graph, host_of, facets), host_of
    )


def parts_of(graph: Graph, surfaces: Partition, facets: int) -> Parts:
    """`graph` is that of the pieces, of which the first are facets."""
    count, patches = len(surfaces.graph.nodes), len(graph.nodes) - facets
    surface_of = np.arange(count + patches, dtype=np.int32)
    if not patches:
        return Parts(surfaces, surface_of)
    numbers = np.concatenate((surfaces.numbers[:facets], surface_of[count:]))
    surface_of[count:] = surfaces.numbers[facets:]
    return Parts(Partition(contracted(graph, numbers, count + patches), numbers), surface_of)
