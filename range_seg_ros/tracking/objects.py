"""A stream's objects: each frame's parts are grouped in the light of the last, and followed."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import Ids, Ints, Records, Transform
from range_seg_ros.kernels.vectors import Vector
from range_seg_ros.objects.boxes import Faces, fit_boxes
from range_seg_ros.objects.candidates import find_candidates
from range_seg_ros.objects.clouds import gather_clouds
from range_seg_ros.objects.grounds import UNKNOWN
from range_seg_ros.objects.grouping import Groups, group_nodes, trained_judges
from range_seg_ros.objects.limits import within_limits
from range_seg_ros.objects.parts import Survey, parts_of
from range_seg_ros.objects.supports import stand_things
from range_seg_ros.surfaces.pixels import pixels_of
from range_seg_ros.tracking.moments import Moment
from range_seg_ros.tracking.object_ids import ObjectIds
from range_seg_ros.tracking.overlap import Seen, count_overlap, pooled_overlap, with_priors
from range_seg_ros.tracking.surfaces import FoundSurfaces


class FoundParts(NamedTuple):
    part_of: Ints  # for each piece
    # An entry for each part.
    pixels: Ints  # 0 if its surface has no id
    surface_ids: Ids
    thing_of: Ints  # its row among the things, or 0


class FoundObjects(NamedTuple):
    parts: FoundParts
    groups: Groups
    things: Records  # of THING: all candidates, from row 1 on
    tracks: Records  # of OBJECT_TRACK, one for each
    ids: Ids  # one for each; 0 if it is not reported
    stacked: Annotated[NDArray[np.int32], "pairs, 2"]  # a thing, and one that it lies on


class ObjectStream:
    def __init__(self) -> None:
        self._ids = ObjectIds()
        self._seen: Seen | None = None

    def find(
        self, moment: Moment, survey: Survey, surfaces: FoundSurfaces, config: Config
    ) -> FoundObjects:
        (view, clock, recall), measured = moment, survey.measured
        facets = len(survey.facets.regions.table)
        (graph, part_of), surface_of = parts_of(measured.graph, surfaces.partition, facets)
        surface_ids = surfaces.ids[surface_of]
        pixels = np.bincount(part_of, surfaces.facet_pixels, len(surface_of)).astype(np.int32)
        pixels *= surface_ids > 0
        overlap = count_overlap(measured.samples.facet, len(part_of), recall, self._seen)

        graph = with_priors(graph, pooled_overlap(overlap, part_of))
        judges = trained_judges(survey.has_color)
        groups = group_nodes(graph, survey.setting, _up_by(view.given.pose), judges)
        things, thing_of = find_candidates(groups, graph.nodes, surface_of, pixels)
        nodes, of_piece = groups.partition.graph.nodes, thing_of[part_of]
        self._seen = Seen(measured.samples.facet, of_piece)

        matched = self._ids.match(
            things, nodes, pooled_overlap(overlap, of_piece), recall.motion, clock
        )
        frame, grid = pixels_of(view.working, view.cell_map.noise), view.cell_map.grid
        clouds = gather_clouds(frame, grid, survey.pieces.facets, measured, of_piece, len(things))
        faces = Faces(graph.nodes, surfaces.shapes.measures[surface_of])
        boxes = fit_boxes(matched.things, nodes, faces, clouds, groups.setting, matched.hints)
        things, stacked = stand_things(matched.things, boxes, thing_of, graph, groups, surface_ids)
        tracks = self._ids.settle(matched, things)
        reported = within_limits(tracks["box"], view.given.pose, config) & (things["worth"] > 0)
        tracks = self._ids.remember(matched, tracks, reported.view(np.uint8), clock)
        ids = (tracks["base"]["label"] * reported).astype(np.uint16)
        parts = FoundParts(part_of, pixels, surface_ids, thing_of)
        return FoundObjects(parts, groups, things, tracks, ids, stacked)


def _up_by(pose: Transform | None) -> Vector:
    return UNKNOWN if pose is None else (float(pose[2, 0]), float(pose[2, 1]), float(pose[2, 2]))
