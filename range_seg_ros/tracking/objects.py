"""A stream's objects: each frame's parts are grouped in the light of the last, and followed."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import Doubles, Ids, Ints, Records, Transform
from range_seg_ros.kernels.vectors import Vector
from range_seg_ros.objects.boxes import Faces, fit_boxes
from range_seg_ros.objects.candidates import find_candidates
from range_seg_ros.objects.clouds import gather_clouds
from range_seg_ros.objects.grounds import UNKNOWN
from range_seg_ros.objects.grouping import group_nodes
from range_seg_ros.objects.judges import trained_judges
from range_seg_ros.objects.limits import within_limits
from range_seg_ros.objects.parts import Parts, Survey, parts_of
from range_seg_ros.objects.supports import stand_things
from range_seg_ros.surfaces.pixels import pixels_of
from range_seg_ros.tracking.moments import Moment
from range_seg_ros.tracking.object_ids import ObjectIds
from range_seg_ros.tracking.overlap import pooled_overlap, with_priors
from range_seg_ros.tracking.surfaces import FoundSurfaces


class FoundParts(NamedTuple):
    part_of: Ints  # for each piece
    # An entry for each part.
    pixels: Ints  # 0 if its surface has no id
    surface_ids: Ids
    unmeasured: Records  # of UNMEASURED; they count among the pixels


class Things(NamedTuple):
    thing_of: Ints  # for each part, its row in the lists that follow, or 0
    tracks: Records  # of OBJECT_TRACK: all candidates, from row 1 on
    is_likely: NDArray[np.bool_]
    stacked: Annotated[NDArray[np.int32], "pairs, 2"]  # a thing, and one that it lies on
    up: Doubles
    by_color: bool  # whether the picture was used


class FoundObjects(NamedTuple):
    parts: FoundParts
    things: Things
    ids: Ids  # for each thing; 0 if it is not reported


def found_parts(
    part_of: Ints, surface_ids: Ids, surfaces: FoundSurfaces, unmeasured: Records
) -> FoundParts:
    pixels = surfaces.facet_pixels
    if len(unmeasured):
        pixels = pixels + np.bincount(unmeasured["piece"], minlength=len(pixels))
    labelled = pixels * (surfaces.ids[surfaces.partition.numbers] > 0)
    pixels = np.bincount(part_of, labelled, len(surface_ids)).astype(np.int32)
    return FoundParts(part_of, pixels, surface_ids, unmeasured)


class ObjectStream:
    def __init__(self) -> None:
        self._ids = ObjectIds()
        self._thing_of_piece = np.zeros(1, np.int32)

    def find(
        self, moment: Moment, survey: Survey, surfaces: FoundSurfaces, config: Config
    ) -> FoundObjects:
        parts = parts_of(
            survey.measured.graph, surfaces.partition, len(survey.facets.regions.table)
        )
        (graph, part_of), surface_ids = parts.partition, surfaces.ids[parts.surface_of]
        found = found_parts(part_of, surface_ids, surfaces, survey.unmeasured)
        overlap = pooled_overlap(surfaces.overlap, part_of, self._thing_of_piece)

        partition = parts.partition._replace(graph=with_priors(graph, overlap))
        things = self._group(moment, survey, surfaces, parts._replace(partition=partition), found)
        is_seen = np.bincount(things.thing_of, found.pixels, len(things.tracks)) > 0
        allowed = within_limits(things.tracks["box"], moment.view.given.pose, config)
        ids, tracks = self._ids.name(things.is_likely & is_seen & allowed, moment.clock)
        self._thing_of_piece = things.thing_of[part_of]
        return FoundObjects(found, things._replace(tracks=tracks), ids)

    def _group(
        self,
        moment: Moment,
        survey: Survey,
        surfaces: FoundSurfaces,
        parts: Parts,
        found: FoundParts,
    ) -> Things:
        view, (graph, part_of) = moment.view, parts.partition
        judges = trained_judges(survey.has_color)
        groups = group_nodes(graph, survey.setting, _up_by(view.given.pose), judges)
        things, thing_of = find_candidates(groups, graph.nodes, parts.surface_of, found.pixels)
        nodes, of_piece = groups.partition.graph.nodes, thing_of[part_of]
        overlap = pooled_overlap(surfaces.overlap, of_piece, self._thing_of_piece)
        matched = self._ids.match(things, nodes, overlap, moment.recall.motion, moment.clock)

        frame, grid = pixels_of(survey.seen, view.cell_map.noise), view.cell_map.grid
        pieces = survey.pieces.facets
        clouds = gather_clouds(frame, grid, pieces, survey.measured, of_piece, len(things))
        faces = Faces(graph.nodes, surfaces.shapes.measures[parts.surface_of])
        boxes = fit_boxes(matched.things, nodes, faces, clouds, groups.setting, matched.hints)
        stance = stand_things(matched.things, boxes, thing_of, graph, groups, found.surface_ids)
        tracks = self._ids.settle(matched, stance.things, found.surface_ids, moment.clock)
        is_likely, up = stance.things["worth"] > 0, np.array(groups.setting.up)
        return Things(thing_of, tracks, is_likely, stance.stacked, up, survey.has_color)


def _up_by(pose: Transform | None) -> Vector:
    return UNKNOWN if pose is None else (float(pose[2, 0]), float(pose[2, 1]), float(pose[2, 2]))
