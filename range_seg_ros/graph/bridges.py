"""Edges between facets that lie in line, with only nearer things or no depth between them.

An occluder can cut one face in two, and then no scan line leads from one half to the other.
"""

from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.samples import Samples
from range_seg_ros.kernels.arrays import Ints, Record
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed, single
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.pairs import PairTable, pair_number
from range_seg_ros.kernels.vectors import dot, length, minus, plus, unit, vector
from range_seg_ros.sensing.grid import CELL, Grid

MOST_BRIDGED = 64  # the largest facets, which bounds a frame's time

_FEWEST_SAMPLES = 8
_LARGEST_SHARE = 0.2  # of the image; a larger facet is no piece of a thing
_ALIKE = 0.9  # cosine between their normals
_REACH = 8.0  # times the sum of their sizes
_TURN_UNIT = 0.12  # radians between their normals that halve how well they lie in line
_OFFSET_UNIT = (0.003, 0.03)  # likewise: shares of their depth, and of their distance
_LEAST_IN_LINE = 0.08
_STEPS = 16  # places looked at between them
_CLEAR = 0.012  # share of the depth by which a place is nearer or farther than their line
_MOST_OPEN = 0.25  # share of the places between them through which the camera may see past


class _Between(NamedTuple):
    """How many places between two facets show neither, and how many of those are off their line."""

    places: int
    nearer: int
    farther: int


@routine
def add_bridges(grid: Grid, samples: Samples, pairs: PairTable, graph: Graph) -> None:
    """Add to a graph that is being measured, whose edges are numbered by `pairs`."""
    counts = graph.nodes["sums"]["count"]
    largest = largest_first(counts)[:MOST_BRIDGED]
    _bridge(grid, samples, largest, pairs, graph)


@kernel
def _bridge(grid: Grid, samples: Samples, largest: Ints, pairs: PairTable, graph: Graph) -> None:
    for k in range(largest.size):
        for j in range(k if graph.nodes[largest[k]].sums.count >= _FEWEST_SAMPLES else 0):
            first, second = signed(min(largest[j], largest[k])), signed(max(largest[j], largest[k]))
            a, b = graph.nodes[first], graph.nodes[second]
            if max(a.sums.count, b.sums.count) > _LARGEST_SHARE * grid.rows * grid.columns:
                continue
            in_line = _in_line(a, b)
            if in_line < _LEAST_IN_LINE:
                continue
            between = _look_between(grid, samples, a, b, (first, second))
            if between.nearer and between.farther < _MOST_OPEN * between.places:
                edge, weight = graph.edges[pair_number(pairs, first, second)], _weight(a, b)
                edge.first, edge.second, edge.seam.bridged = first, second, weight
                edge.seam.in_line = weight * in_line
                edge.seam.screened = weight * between.nearer / between.places
                edge.seam.span = weight * between.places / _STEPS


@helper
def _weight(a: Record, b: Record) -> float:
    return np.sqrt(min(a.sums.count, b.sums.count))


@helper
def _in_line(a: Record, b: Record) -> float:
    """From 0 to 1."""
    one, other = vector(a.mean_normal), vector(b.mean_normal)
    if dot(one, other) < 0.5 or dot(unit(one), unit(other)) < _ALIKE:
        return 0.0
    apart = minus(vector(a.centroid), vector(b.centroid))
    if length(apart) > _REACH * (a.size + b.size):
        return 0.0
    allowed = _OFFSET_UNIT[0] * a.centroid[2] + _OFFSET_UNIT[1] * length(apart)
    offset, turn = dot(apart, unit(plus(one, 1.0, other))), length(minus(unit(one), unit(other)))
    return 1 / (1 + (offset / allowed) ** 2 + (turn / _TURN_UNIT) ** 2)


@helper
def _look_between(
    grid: Grid, samples: Samples, a: Record, b: Record, ends: tuple[int, int]
) -> _Between:
    middle = grid.first + grid.rows // 2 * grid.stride + grid.columns // 2
    p, q = a.fit.moments, b.fit.moments
    places = nearer = farther = 0
    for step in range(1, _STEPS + 1):
        t = step / (_STEPS + 1)
        s, t = (1 - t) / p.n, t / q.n
        x, y, w = s * p.x + t * q.x, s * p.y + t * q.y, s * p.w + t * q.w
        across = single((x - grid.x[middle]) / (CELL * grid.x_per_u[middle])) + grid.columns // 2
        down = single((y - grid.y[middle]) / (CELL * grid.y_per_v[middle])) + grid.rows // 2
        if 0 <= across < grid.columns - 1 and 0 <= down < grid.rows - 1:
            cell = grid.first + int(down + 0.5) * grid.stride + int(across + 0.5)
            facet, off = samples.facet[cell], samples.inverse[cell] - w
            if facet != ends[0] and facet != ends[1]:
                places += 1
                nearer += facet > 0 and off > _CLEAR * w
                farther += facet > 0 and off < -_CLEAR * w
    return _Between(places, nearer, farther)
