"""How many samples each node of this frame shares with each node of the last."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.graph.records import Graph
from range_seg_ros.kernels.arrays import Bytes, CellInts, Ints, Records
from range_seg_ros.kernels.compiled import kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table
from range_seg_ros.kernels.records import copied
from range_seg_ros.tracking.recall import Recall

_PAIRS_PER_NODE = 8


class Overlap(NamedTuple):
    pairs: PairTable  # a node of this frame, and one of the last or 0
    shared: Ints  # for each pair
    unmoved: Ints  # those of them that have not moved


def count_overlap(piece: CellInts, count: int, before: CellInts | None, recall: Recall) -> Overlap:
    """Between the `count` pieces that this frame's samples lie on, and those of the last."""
    if before is None:
        return _no_overlap(0)
    overlap, (seen, starts) = _no_overlap(_PAIRS_PER_NODE * count), np.zeros((2, piece.size), "i4")
    _count(piece, before, recall, (seen, cleared_flags(piece.size), starts), overlap)
    return overlap


@routine
def pooled_overlap(overlap: Overlap, numbers: Ints, numbers_before: Ints) -> Overlap:
    """The same for what those nodes have become part of. This frame's number 0 is left out."""
    pooled = _no_overlap(signed(overlap.pairs.used[0]))
    _pool(overlap, numbers, numbers_before, pooled)
    return pooled


@routine
def by_size(overlap: Overlap) -> Ints:
    """The pairs, those that share most first."""
    order = largest_first(overlap.shared[1 : overlap.pairs.used[0] + 1])
    for i in range(len(order)):
        order[i] += 1
    return order


def with_priors(graph: Graph, overlap: Overlap) -> Graph:
    """Each node remembers the one of the key frame that most of it lay on, unmoved."""
    nodes = copied(graph.nodes)
    _note_priors(overlap, nodes)
    return Graph(nodes, graph.edges)


@routine
def _no_overlap(most: int) -> Overlap:
    return Overlap(pair_table(most), np.zeros(most + 1, np.int32), np.zeros(most + 1, np.int32))


@kernel
def _count(
    piece: CellInts,
    before: CellInts,
    recall: Recall,
    memory: tuple[CellInts, Bytes, Ints],
    overlap: Overlap,
) -> None:
    seen, flags, starts = memory
    for cell in range(piece.size):
        seen[cell] = before[recall.source[cell]] if recall.source[cell] else -1
    for cell in range(1, piece.size):
        flags[cell] = (piece[cell] != piece[cell - 1]) | (seen[cell] != seen[cell - 1])
    for run in range(list_flagged(flags, signed(0), starts, signed(0)) - 1):
        start, end, unmoved = starts[run], starts[run + 1], 0
        if piece[start] and seen[start] >= 0:
            for cell in range(start, end):
                unmoved += recall.unmoved[cell]
            pair = pair_number(overlap.pairs, signed(piece[start]), signed(seen[start]))
            overlap.shared[pair] += end - start
            overlap.unmoved[pair] += unmoved


@kernel
def _pool(overlap: Overlap, numbers: Ints, numbers_before: Ints, pooled: Overlap) -> None:
    pairs = overlap.pairs
    for old in range(1, pairs.used[0] + 1):
        now, before = signed(numbers[pairs.first[old]]), signed(numbers_before[pairs.second[old]])
        if now:
            pair = pair_number(pooled.pairs, now, before)
            pooled.shared[pair] += overlap.shared[old]
            pooled.unmoved[pair] += overlap.unmoved[old]


@kernel
def _note_priors(overlap: Overlap, nodes: Records) -> None:
    for node in nodes:
        node.prior, node.prior_count = 0, 0.0
    for pair in range(1, overlap.pairs.used[0] + 1):
        node, before = nodes[overlap.pairs.first[pair]], overlap.pairs.second[pair]
        if before and overlap.unmoved[pair] > node.prior_count:
            node.prior, node.prior_count = before, overlap.unmoved[pair]
