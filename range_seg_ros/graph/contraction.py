"""The graph that is left when nodes merge, or with more edges."""

from range_seg_ros.graph.hulls import add_hull
from range_seg_ros.graph.nodes import derive
from range_seg_ros.graph.records import EDGE, NODE, Graph
from range_seg_ros.kernels.arrays import Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table
from range_seg_ros.kernels.records import add_record, zeroed


@routine
def contracted(graph: Graph, numbers: Ints, count: int) -> Graph:
    """Node i becomes part of node `numbers[i]`, of which there are `count`, with node 0."""
    merged = Graph(zeroed(count, NODE), zeroed(len(graph.edges) + 1, EDGE))
    used = _contract(graph, numbers, pair_table(len(graph.edges)), merged)
    merged = Graph(merged.nodes, merged.edges[1 : used + 1])
    derive(merged)
    return merged


@routine
def pooled_nodes(nodes: Records, numbers: Ints, count: int) -> Records:
    """The same for nodes that have no edges."""
    return contracted(Graph(nodes, zeroed(0, EDGE)), numbers, count).nodes


@kernel
def _contract(graph: Graph, numbers: Ints, pairs: PairTable, merged: Graph) -> int:
    for i in range(1, len(graph.nodes)):
        part, whole = graph.nodes[i], merged.nodes[numbers[i]]
        add_record(whole.fit, part.fit, 1.0)
        add_record(whole.sums, part.sums, 1.0)
        add_record(whole.patches, part.patches, 1.0)
        add_hull(whole.hull, part.hull)
        _pool_priors(whole, part)
    for part in graph.edges:
        a, b = signed(numbers[part.first]), signed(numbers[part.second])
        if a != b:
            edge = merged.edges[pair_number(pairs, min(a, b), max(a, b))]
            edge.first, edge.second, edge.odds = min(a, b), max(a, b), part.odds
            add_record(edge.seam, part.seam, 1.0)
            add_record(edge.directed, part.directed, 1.0 if a < b else -1.0)
            for k in range(3):
                edge.judged[k] = part.judged[k]
    return pairs.used[0]


@helper
def _pool_priors(whole: Record, part: Record) -> None:
    if part.prior == whole.prior:
        whole.prior_count += part.prior_count
    elif part.prior_count > whole.prior_count:
        whole.prior, whole.prior_count = part.prior, part.prior_count
