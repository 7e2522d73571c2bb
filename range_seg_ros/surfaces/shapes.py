"""The shape of each whole surface: a plane, a cylinder, a sphere, or merely curved."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Doubles, Ints, Record, Records
from range_seg_ros.kernels.compiled import helper, kernel, routine, signed
from range_seg_ros.kernels.records import add_record, zeroed
from range_seg_ros.kernels.vectors import store
from range_seg_ros.surfaces.curved import (
    choose_shape,
    may_be_curved,
    outlier_cap,
    sample_region,
)
from range_seg_ros.surfaces.members import Members, members_of
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.patches import (
    CURVED,
    CYLINDER,
    MOST_POINTS,
    PARAMETERS,
    SPHERE,
    PatchPoints,
    fit_patch,
    misfit,
    patch_points,
)
from range_seg_ros.surfaces.regions import (
    REGION,
    Regions,
    cosine_between,
    make_curved,
    refit,
    size_of,
    steepness_of,
)

SHAPE = np.dtype(
    [
        ("kind", np.int64),
        ("radius", np.float64),
        ("center", np.float64, 3),
        ("axis", np.float64, 3),
        ("first_facet", np.int64),
        ("facets", np.int64),  # how many; a single one has been tried with a patch already
    ]
)

_TURNED = 0.95  # cosine; a facet that is turned farther from its surface's plane bends it
_BENT_SHARE = 0.25  # of a surface, from which such facets, or curved ones, make it curved
_WAVY = 4.0  # times its facets' variance about their own shapes, from which it may be no plane
_MOST_RELIEF = 0.04  # of a plane; a sensor bends a table by less
_SHAPE_RATIO = 1.5  # a cylinder or sphere against the free patch, which has more parameters
_SHAPE_SLACK = 1.0  # variances
_ROUGHEST_ROUND = 6.0  # variances; what scatters more about a cylinder or sphere is neither


class Shapes(NamedTuple):
    """A row for each surface, and row 0 for none."""

    fits: Records  # of REGION
    measures: Records  # of SHAPE


@routine
def fit_shapes(cell_map: CellMap, facets: Regions, surface_of: Ints, count: int) -> Shapes:
    shapes = Shapes(zeroed(count, REGION), zeroed(count, SHAPE))
    _pool_facets(facets.table, surface_of, np.zeros((2, count)), shapes)
    _name_shapes(cell_map, members_of(facets.owner, surface_of, count), patch_points(), shapes)
    return shapes


@kernel
def _pool_facets(facets: Records, surface_of: Ints, sums: Doubles, shapes: Shapes) -> None:
    (fits, measures), bent, scatter = shapes, sums[0], sums[1]
    for i in range(1, len(facets)):
        add_record(fits[surface_of[i]].sums, facets[i].sums, 1.0)
        measures[surface_of[i]].first_facet = i
        measures[surface_of[i]].facets += 1
        scatter[surface_of[i]] += facets[i].scatter * size_of(facets[i])
    for surface in range(1, len(fits)):
        refit(fits[surface])
    for i in range(1, len(facets)):
        if facets[i].curved or cosine_between(facets[i], fits[surface_of[i]]) < _TURNED:
            bent[surface_of[i]] += size_of(facets[i])
    for surface in range(1, len(fits)):
        fit = fits[surface]
        fit.curved = bent[surface] > _BENT_SHARE * size_of(fit)
        if fit.scatter * size_of(fit) > _WAVY * scatter[surface] and _relief(fit) > _MOST_RELIEF:
            measures[surface].kind = CURVED  # even if no quadric fits it better than a plane


@helper
def _relief(fit: Record) -> float:
    """A surface's distance from its plane, over its extent. Both are root mean squares."""
    m = fit.sums.moments
    extent = m.xx - m.x * m.x / m.n + m.yy - m.y * m.y / m.n
    return np.sqrt(fit.residual / (extent + 1e-12)) / steepness_of(fit)


@kernel
def _name_shapes(cell_map: CellMap, members: Members, points: PatchPoints, shapes: Shapes) -> None:
    for surface in range(1, len(shapes.fits)):
        fit, measure = shapes.fits[surface], shapes.measures[surface]
        if not may_be_curved(cell_map.noise, fit) or (measure.facets == 1 and not fit.curved):
            continue
        count = sample_region(cell_map, members, surface, points, signed(0), signed(MOST_POINTS))
        if count <= PARAMETERS:
            fit.curved = False
            continue
        cap = outlier_cap(cell_map.noise, fit)
        choose_shape(fit, points, count, cap)
        if fit.curved:
            _name_round(fit, measure, points, count, cap)


@helper
def _name_round(fit: Record, measure: Record, points: PatchPoints, count: int, cap: float) -> None:
    """Take the simplest shape that fits about as well as any."""
    measure.kind = CURVED
    if fit.scatter > _SHAPE_RATIO * _ROUGHEST_ROUND:
        return
    allowed = min(_SHAPE_RATIO * fit.scatter + _SHAPE_SLACK, _ROUGHEST_ROUND)
    for kind in (signed(SPHERE), signed(CYLINDER)):
        patch = fit_patch(points, count, kind)
        scatter = misfit(points, signed(0), count, patch.quadric, cap)
        if patch.bend > 0 and scatter < allowed:
            make_curved(fit, patch.quadric, scatter)
            measure.kind, measure.radius, allowed = kind, patch.radius, scatter
            store(measure.center, patch.center)
            store(measure.axis, patch.axis)
