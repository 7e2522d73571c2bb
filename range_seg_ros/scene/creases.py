"""The pixels where two surfaces meet without a step. The graph says if in a ridge or a valley."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import ByteImage, Bytes, Ids, Ints, LabelImage, Records
from range_seg_ros.kernels.compiled import Scalar, helper, kernel, routine, signed
from range_seg_ros.kernels.flags import cleared_flags, list_flagged
from range_seg_ros.kernels.pairs import PairTable, pair_number, pair_table

_CLEARANCE = 3  # pixels from an occlusion; on a blurred step, labels part that far from it
_LEAST_BEND = np.radians(6)  # along rows and columns, which is what a bend of 8 degrees may leave


class Classes(NamedTuple):
    """Values in an image of edges."""

    last_occlusion: int  # those from 1 up to this lie at a step
    ridge: int
    valley: int


class _Creases(NamedTuple):
    pairs: PairTable  # of labels, the lower first
    classes: Bytes  # of each pair, or 0


@routine
def mark_creases(
    labels: LabelImage, seams: Records, ids: Ids, classes: Classes, edges: ByteImage
) -> None:
    """Add ridges and valleys to an image that has the occlusions. `ids` are of the seams' nodes."""
    width = labels.shape[1]
    creases = _Creases(pair_table(2 * len(seams)), np.zeros(2 * len(seams) + 1, np.uint8))
    _classify_pairs(seams, ids, classes, creases)
    memory = cleared_flags(width), np.empty(width, np.int32)
    _mark(labels, creases, classes.last_occlusion, memory, edges)


@kernel
def _classify_pairs(seams: Records, ids: Ids, classes: Classes, creases: _Creases) -> None:
    """One class for each pair: in the sum, the zigzags of a ragged border cancel."""
    for edge in seams:
        a, b, seam = signed(ids[edge.first]), signed(ids[edge.second]), edge.seam
        if a and b and abs(seam.crease_bend) > _LEAST_BEND * seam.creased:
            pair = pair_number(creases.pairs, min(a, b), max(a, b))
            creases.classes[pair] = classes.valley if seam.crease_bend < 0 else classes.ridge


@kernel
def _mark(
    labels: LabelImage,
    creases: _Creases,
    last_occlusion: int,
    memory: tuple[Bytes, Ints],
    edges: ByteImage,
) -> None:
    (height, width), (flags, columns) = labels.shape, memory
    last = np.uint8(last_occlusion)
    for y in range(height - 1):
        for x in range(width - 1):
            own = labels[y, x]
            right = _meet(own, labels[y, x + 1]) & _is_clear(edges[y, x + 1], last)
            below = _meet(own, labels[y + 1, x]) & _is_clear(edges[y + 1, x], last)
            flags[x] = (right | below) & _is_clear(edges[y, x], last)
        for i in range(list_flagged(flags, signed(0), columns, signed(0))):
            x = signed(columns[i])
            for dy in range(2):
                dx = 1 - dy
                a, b = signed(labels[y, x]), signed(labels[y + dy, x + dx])
                if _meet(a, b):
                    kind = creases.classes[pair_number(creases.pairs, min(a, b), max(a, b))]
                    is_crease, room = kind > 0, height - y if dy else width - x
                    for k in range(1 - _CLEARANCE, _CLEARANCE + 1):
                        inside = min(max(k, -y if dy else -x), room - 1)
                        is_crease &= _is_clear(edges[y + inside * dy, x + inside * dx], last)
                    edges[y, x] = kind if is_crease else edges[y, x]


@helper
def _meet(label: int, other: int) -> bool:
    return (label != other) & (label > 0) & (other > 0)


@helper
def _is_clear(edge: Scalar, last_occlusion: Scalar) -> bool:
    return (edge == 0) | (edge > last_occlusion)
