"""The numbers that describe each surface, as one structured array."""

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Ids, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel
from range_seg_ros.kernels.records import write_numbers
from range_seg_ros.kernels.vectors import dot, scaled, store, vector
from range_seg_ros.surfaces.patches import CYLINDER, PLANE, SPHERE
from range_seg_ros.surfaces.quadric import TERMS
from range_seg_ros.surfaces.regions import shape_of, size_of, steepness_of
from range_seg_ros.surfaces.shapes import Shapes

KINDS = ("plane", "cylinder", "sphere", "curved")
ROLES = ("other", "support", "wall", "object")
ROW = np.dtype(
    [
        ("label", np.uint16),
        ("kind", np.uint8),  # a place in KINDS
        ("role", np.uint8),  # a place in ROLES
        ("pixels", np.int64),
        ("area", np.float64),
        ("centroid", np.float64, 3),
        ("normal", np.float64, 3),
        ("offset", np.float64),
        ("rms", np.float64),
        ("radius", np.float64),
        ("center", np.float64, 3),
        ("axis", np.float64, 3),
        ("quadric", np.float64, TERMS),
    ],
    align=True,
)


def describe(
    nodes: Records, shapes: Shapes, pixels: Ints, ids: Ids, roles: Bytes, cell_pixels: int
) -> Records:
    """The rows of the surfaces that have an id, largest first.

    All arguments have an entry for each node. One of its samples stands for `cell_pixels` pixels.
    """
    order = np.argsort(-pixels * (ids > 0), kind="stable")[: np.count_nonzero(ids)]
    table = np.zeros(len(order), ROW)
    _fill(order.astype(np.int32), nodes, shapes, (pixels, ids, roles), cell_pixels, table)
    return table


@kernel
def _fill(
    order: Ints,
    nodes: Records,
    shapes: Shapes,
    columns: tuple[Ints, Ids, Bytes],
    cell_pixels: int,
    table: Records,
) -> None:
    pixels, ids, roles = columns
    for place in range(order.size):
        i, row = order[place], table[place]
        fit, sums, steepness = shapes.fits[i], nodes[i].sums, steepness_of(shapes.fits[i])
        row.label, row.role, row.pixels = ids[i], roles[i], pixels[i]
        _fill_measures(shapes.measures[i], row)
        store(row.centroid, vector(nodes[i].centroid))
        store(row.normal, scaled(-1 / steepness, (fit.a, fit.b, fit.c)))
        row.offset = max(-dot(vector(row.centroid), vector(row.normal)), 0.0)
        area = sums.cone * steepness if row.kind == PLANE else sums.area
        row.area = area * row.pixels / (sums.count * cell_pixels)
        variance = max(fit.scatter * fit.sums.noise + fit.sums.grain, 0.0) / size_of(fit)
        row.rms = np.sqrt(variance) * row.centroid[2] * row.offset
        write_numbers(row.quadric, 0, shape_of(fit))


@helper
def _fill_measures(measure: Record, row: Record) -> None:
    unknown, kind = (np.nan, np.nan, np.nan), measure.kind
    is_round = kind == CYLINDER or kind == SPHERE
    row.kind, row.radius = kind, measure.radius if is_round else np.nan
    store(row.center, vector(measure.center) if is_round else unknown)
    store(row.axis, vector(measure.axis) if kind == CYLINDER else unknown)
