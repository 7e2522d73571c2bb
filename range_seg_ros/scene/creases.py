"""The pixels where two surfaces meet without a step. The graph says if in a ridge or a valley."""

import numpy as np

from range_seg_ros.boundaries.neighbours import at
from range_seg_ros.kernels.arrays import ByteImage, Bytes, Ids, Ints, LabelImage, Records
from range_seg_ros.kernels.compiled import kernel, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table
from range_seg_ros.tracking.surfaces import FoundSurfaces

_CLEARANCE = 3  # pixels from an occlusion; on a blurred step, labels part that far from it
_LEAST_BEND = np.radians(6)  # along rows and columns, which is what a bend of 8 degrees may leave


def mark_creases(
    labels: LabelImage,
    found: FoundSurfaces,
    occlusions: ByteImage,
    classes: tuple[int, int],
    edges: ByteImage,
) -> None:
    """Write the first of `classes` along ridges in `edges`, and the second along valleys."""
    seams, width = found.partition.graph.edges, labels.shape[1]
    pairs, class_of = pair_table(2 * len(seams)), np.zeros(2 * len(seams) + 1, np.uint8)
    _classify_pairs(seams, found.ids, classes, pairs, class_of)
    memory = cleared_flags(width), np.empty(width, np.int32)
    _mark(labels, occlusions, pairs, class_of, memory, edges)


@kernel
def _classify_pairs(
    seams: Records, ids: Ids, classes: tuple[int, int], pairs: PairTable, class_of: Bytes
) -> None:
    """One class for each pair: in the sum, the zigzags of a ragged border cancel."""
    for edge in seams:
        a, b, seam = signed(ids[edge.first]), signed(ids[edge.second]), edge.seam
        if a and b and abs(seam.crease_bend) > _LEAST_BEND * seam.creased:
            class_of[pair_number(pairs, min(a, b), max(a, b))] = classes[int(seam.crease_bend < 0)]


@kernel
def _mark(
    labels: LabelImage,
    occlusions: ByteImage,
    pairs: PairTable,
    class_of: Bytes,
    memory: tuple[Bytes, Ints],
    edges: ByteImage,
) -> None:
    (height, width), (flags, columns) = labels.shape, memory
    for y in range(height - 1):
        for x in range(width - 1):
            own, right, below = labels[y, x], labels[y, x + 1], labels[y + 1, x]
            flags[x] = (own > 0) & (((right != own) & (right > 0)) | ((below != own) & (below > 0)))
        for i in range(list_flagged(flags, signed(0), columns, signed(0))):
            x = columns[i]
            for dy in range(2):
                dx = 1 - dy
                a, b = signed(labels[y, x]), signed(labels[y + dy, x + dx])
                kind = class_of[pair_number(pairs, min(a, b), max(a, b))] if a != b != 0 else 0
                for k in range(1 - _CLEARANCE, _CLEARANCE + 1 if kind else 0):
                    kind = 0 if at(occlusions, y + k * dy, x + k * dx) > 0 else kind
                if kind:
                    edges[y, x] = kind
