"""How many samples each node of this frame shares with each track of the last."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.records import Graph
from range_seg_ros.kernels.arrays import CellInts, Ints, Records
from range_seg_ros.kernels.compiled import kernel, signed
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table
from range_seg_ros.kernels.records import copied
from range_seg_ros.tracking.recall import Recall

_PAIRS_PER_NODE = 8


class Seen(NamedTuple):
    """What the last frame's cells showed."""

    facet: CellInts
    track_of: Ints  # for each of its facets, or 0


class Overlap(NamedTuple):
    pairs: PairTable  # a node, and a track or 0
    shared: Ints  # for each pair
    unmoved: Ints  # those of them that have not moved


def count_overlap(facet: CellInts, count: int, recall: Recall, seen: Seen | None) -> Overlap:
    """Between the `count` facets of this frame and the tracks."""
    overlap = _no_overlap(_PAIRS_PER_NODE * count * (seen is not None))
    if seen is not None:
        _count(facet, recall, seen, overlap)
    return overlap


def pooled_overlap(overlap: Overlap, numbers: Ints) -> Overlap:
    """The same for the nodes that those have become part of. Number 0 is left out."""
    pooled = _no_overlap(int(overlap.pairs.used[0]))
    _pool(overlap, numbers, pooled)
    return pooled


def by_size(overlap: Overlap) -> Ints:
    """The pairs, those that share most first."""
    shared = overlap.shared[1 : overlap.pairs.used[0] + 1]
    return (np.argsort(-shared, kind="stable") + 1).astype(np.int32)


def with_priors(graph: Graph, overlap: Overlap) -> Graph:
    """Each node remembers the track that most of it lay on, unmoved."""
    nodes = copied(graph.nodes)
    _note_priors(overlap, nodes)
    return Graph(nodes, graph.edges)


def _no_overlap(most: int) -> Overlap:
    return Overlap(pair_table(most), np.zeros(most + 1, np.int32), np.zeros(most + 1, np.int32))


@kernel
def _count(facet: CellInts, recall: Recall, seen: Seen, overlap: Overlap) -> None:
    last, last_before, pair, shared, unmoved = 0, 0, 0, 0, 0
    for cell in range(facet.size):
        source = recall.source[cell]
        if (facet[cell] == 0) | (source == 0):
            continue
        if (facet[cell] != last) | (seen.facet[source] != last_before):
            overlap.shared[pair] += shared
            overlap.unmoved[pair] += unmoved
            last, last_before, shared, unmoved = facet[cell], seen.facet[source], 0, 0
            pair = pair_number(overlap.pairs, signed(last), signed(seen.track_of[last_before]))
        shared, unmoved = shared + 1, unmoved + recall.unmoved[cell]
    overlap.shared[pair] += shared
    overlap.unmoved[pair] += unmoved


@kernel
def _pool(overlap: Overlap, numbers: Ints, pooled: Overlap) -> None:
    pairs = overlap.pairs
    for old in range(1, pairs.used[0] + 1):
        if numbers[pairs.first[old]]:
            pair = pair_number(
                pooled.pairs, signed(numbers[pairs.first[old]]), signed(pairs.second[old])
            )
            pooled.shared[pair] += overlap.shared[old]
            pooled.unmoved[pair] += overlap.unmoved[old]


@kernel
def _note_priors(overlap: Overlap, nodes: Records) -> None:
    for node in nodes:
        node.prior, node.prior_count = 0, 0.0
    for pair in range(1, overlap.pairs.used[0] + 1):
        node, track = nodes[overlap.pairs.first[pair]], overlap.pairs.second[pair]
        if track and overlap.unmoved[pair] > node.prior_count:
            node.prior, node.prior_count = track, overlap.unmoved[pair]
