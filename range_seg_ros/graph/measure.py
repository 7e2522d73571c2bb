"""The graph of a frame's facets, from a scan of every fourth row and column."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.bridges import MOST_BRIDGED, add_bridges
from range_seg_ros.graph.crossing import End, Images, add_crossing
from range_seg_ros.graph.nodes import derive, sum_nodes
from range_seg_ros.graph.records import EDGE, Graph
from range_seg_ros.graph.samples import MIDDLE, Samples, sample_facets
from range_seg_ros.kernels.arrays import ByteImage, Bytes, CellInts, ColorImage, Ints
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table
from range_seg_ros.kernels.records import zeroed
from range_seg_ros.sensing.grid import CELL, Grid, corner_of
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.surfaces.facets import Facets
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.pixels import Pixels, inverse_image, pixels_of

NO_COLOR: ColorImage = np.zeros((0, 0, 3), np.uint8)

_SHADOW_GAP = 0.12  # radians without labels across which one surface still hides another
_FRAME_RIM = 0.08  # share of the image that cameras leave without depth along its edge
_STRIDE = 6  # pixels
_WELL_KNOWN, _THINNING = 12, 3  # after so many lines across a seam, only one in so many is measured
_EDGES_PER_NODE = 5  # a map has under three for each region; holes add a few crossings


class Measured(NamedTuple):
    graph: Graph  # node i is facet i
    samples: Samples
    ends: Ints  # flat places just inside the facets, wherever a scan line leaves one


class _Line(NamedTuple):
    origin: int  # its first pixel in the flat image
    step: int
    length: int


class _Scan(NamedTuple):
    graph: Graph  # edge 0 takes the pairs for which there is no room
    pairs: PairTable
    lines: Ints  # that have crossed each pair's seam
    ends: Ints  # the first entry counts the others
    flags: Bytes
    cells: Ints


def measure_graph(
    observation: Observation,
    cell_map: CellMap,
    facets: Facets,
    boundaries: ByteImage,
    color: ColorImage,
) -> Measured:
    return _measure(pixels_of(observation, cell_map.noise), cell_map, facets, boundaries, color)


@routine
def _measure(
    pixels: Pixels, cell_map: CellMap, facets: Facets, boundaries: ByteImage, color: ColorImage
) -> Measured:
    grid, table = cell_map.grid, facets.regions.table
    samples = sample_facets(inverse_image(pixels), cell_map, facets)
    most, size = _EDGES_PER_NODE * len(table) + 2 * MOST_BRIDGED, grid.x.size
    graph = Graph(sum_nodes(grid, samples, table, color), zeroed(most + 1, EDGE))
    ends = np.empty(2 * size, np.int32)
    scan = _Scan(
        graph,
        pair_table(most),
        np.zeros(most + 1, np.int32),
        ends,
        cleared_flags(size),
        np.empty(size, np.int32),
    )
    labels = facets.image.reshape(-1)
    images = Images(pixels, labels, table, boundaries.reshape(-1), color.reshape(-1), grid.pitch)
    _scan(images, grid, samples.facet, scan)
    derive(Graph(graph.nodes, graph.edges[1 : scan.pairs.used[0] + 1]))
    add_bridges(grid, samples, scan.pairs, graph)
    graph = Graph(graph.nodes, graph.edges[1 : scan.pairs.used[0] + 1])
    return Measured(graph, samples, ends[1 : ends[0] + 1])


@kernel
def _scan(images: Images, grid: Grid, facet: CellInts, scan: _Scan) -> None:
    """Only between two cells whose samples differ are the pixels looked at."""
    width = images.pixels.width
    height, scan.ends[0] = images.labels.size // width, 0
    for axis in range(2):
        before = grid.stride if axis else 1
        for cell in range(grid.first, grid.end + grid.stride):
            scan.flags[cell] = facet[cell] != facet[cell - before]
        for i in range(list_flagged(scan.flags, signed(0), scan.cells, signed(0))):
            top, left = corner_of(grid, signed(scan.cells[i]))
            if axis:
                line, stop = _Line(left + MIDDLE, width, height), top + MIDDLE
            else:
                line, stop = _Line((top + MIDDLE) * width, signed(1), width), left + MIDDLE
            for at in range(max(stop - CELL, -1), min(stop, line.length)):
                here, there = _label_at(images, line, at), _label_at(images, line, at + 1)
                if here != there:
                    _leave(images, line, at if here else at + 1, 1 if here else -1, scan)


@helper
def _label_at(images: Images, line: _Line, at: int) -> int:
    return signed(images.labels[line.origin + at * line.step]) if 0 <= at < line.length else 0


@helper
def _end_at(line: _Line, at: int, outwards: int) -> End:
    room = at if outwards > 0 else line.length - 1 - at
    return End(line.origin + at * line.step, -outwards * line.step, room)


@helper
def _note_end(images: Images, end: End, ends: Ints) -> None:
    inner = end.pixel + min(end.room, 1) * end.inwards
    if images.labels[inner] == images.labels[end.pixel] and ends[0] + 1 < ends.size:
        ends[0] += 1
        ends[ends[0]] = inner


@helper
def _gap_after(images: Images, end: End, reach: int) -> int:
    """How many pixels without a label follow, up to `reach`. Wide gaps are crossed in strides."""
    gap, labels, outwards = 0, images.labels, -end.inwards
    while gap < min(reach, CELL) and labels[end.pixel + (gap + 1) * outwards] == 0:
        gap += 1
    if gap == CELL:
        while gap + _STRIDE <= reach and labels[end.pixel + (gap + _STRIDE) * outwards] == 0:
            gap += _STRIDE
        while gap < reach and labels[end.pixel + (gap + 1) * outwards] == 0:
            gap += 1
    return gap


@helper
def _leave(images: Images, line: _Line, at: int, outwards: int, scan: _Scan) -> None:
    """Follow a line out of a facet to the next. Backwards, only to see whether there is one."""
    own, end = _label_at(images, line, at), _end_at(line, at, outwards)
    beyond = line.length - 1 - end.room
    reach = min(beyond, int(min(_SHADOW_GAP / images.pitch, line.length)))
    gap = _gap_after(images, end, reach)
    other_at = at + outwards * (gap + 1)
    other = _label_at(images, line, other_at) if gap < reach else 0
    if other == 0:
        sums = scan.graph.nodes[own].sums
        is_cut = gap == beyond and beyond < _FRAME_RIM * line.length
        sums.cut, sums.void = sums.cut + is_cut, sums.void + (not is_cut)
        _note_end(images, end, scan.ends)
    elif other != own and outwards > 0:
        other_end = _end_at(line, other_at, signed(-1))
        _note_end(images, end, scan.ends)
        _note_end(images, other_end, scan.ends)
        first, second = (end, other_end) if own < other else (other_end, end)
        pair = pair_number(scan.pairs, min(own, other), max(own, other))
        edge = scan.graph.edges[pair]
        edge.first, edge.second = min(own, other), max(own, other)
        lines = scan.lines[pair] = scan.lines[pair] + 1
        if lines <= _WELL_KNOWN or lines % _THINNING == _THINNING // 2:
            weight = 1.0 if lines <= _WELL_KNOWN else float(_THINNING)
            add_crossing(images, (first, second), gap, weight, edge)
