"""The numbers that describe each surface, as one structured array."""

import numpy as np

from range_seg_ros.kernels.arrays import Ids, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine
from range_seg_ros.kernels.ordering import largest_first
from range_seg_ros.kernels.records import write_numbers, zeroed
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


@routine
def describe(nodes: Records, shapes: Shapes, pixels: Ints, ids: Ids, cell_pixels: int) -> Records:
    """The rows of the surfaces that have an id, largest first, and so far without their roles.

    All arguments have an entry for each node. One of its samples stands for `cell_pixels` pixels.
    """
    table = zeroed(len(ids), ROW)
    return table[: _fill(largest_first(pixels), nodes, shapes, (pixels, ids), cell_pixels, table)]


@kernel
def _fill(
    order: Ints,
    nodes: Records,
    shapes: Shapes,
    columns: tuple[Ints, Ids],
    cell_pixels: int,
    table: Records,
) -> int:
    (pixels, ids), count = columns, 0
    for i in order:
        if not ids[i]:
            continue
        row, count = table[count], count + 1
        fit, sums, steepness = shapes.fits[i], nodes[i].sums, steepness_of(shapes.fits[i])
        row.label, row.pixels = ids[i], pixels[i]
        _fill_measures(shapes.measures[i], row)
        store(row.centroid, vector(nodes[i].centroid))
        store(row.normal, scaled(-1 / steepness, (fit.a, fit.b, fit.c)))
        row.offset = max(-dot(vector(row.centroid), vector(row.normal)), 0.0)
        area = sums.cone * steepness if row.kind == PLANE else sums.area
        row.area = area * row.pixels / (sums.count * cell_pixels)
        variance = max(fit.scatter * fit.sums.noise + fit.sums.grain, 0.0) / size_of(fit)
        row.rms = np.sqrt(variance) * row.centroid[2] * row.offset
        write_numbers(row.quadric, 0, shape_of(fit))
    return count


@helper
def _fill_measures(measure: Record, row: Record) -> None:
    unknown, kind = (np.nan, np.nan, np.nan), measure.kind
    is_round = kind == CYLINDER or kind == SPHERE
    row.kind, row.radius = kind, measure.radius if is_round else np.nan
    store(row.center, vector(measure.center) if is_round else unknown)
    store(row.axis, vector(measure.axis) if kind == CYLINDER else unknown)
