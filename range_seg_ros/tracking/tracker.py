"""One stream's memory, and the steps of each frame that read or renew it."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.config import Config
from range_seg_ros.graph.setting import Setting
from range_seg_ros.kernels.arrays import Ids, Ints, Records, Transform
from range_seg_ros.objects.boxes import Faces, fit_boxes
from range_seg_ros.objects.candidates import find_candidates
from range_seg_ros.objects.clouds import gather_clouds
from range_seg_ros.objects.grounds import UNKNOWN
from range_seg_ros.objects.grouping import Groups, group_nodes, trained_judges
from range_seg_ros.objects.limits import within_limits
from range_seg_ros.objects.parts import Parts
from range_seg_ros.objects.supports import stand_things
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.surfaces.normals import CellMap
from range_seg_ros.surfaces.pixels import pixels_of
from range_seg_ros.surfaces.shapes import Shapes
from range_seg_ros.tracking.object_ids import ObjectIds
from range_seg_ros.tracking.overlap import Overlap, Seen, count_overlap, pooled_overlap, with_priors
from range_seg_ros.tracking.recall import Recall, inverted, recall
from range_seg_ros.tracking.surface_ids import SurfaceIds
from range_seg_ros.tracking.tracks import Clock

_USUAL_PERIOD = 1 / 30  # seconds between frames that have no stamp


class Moment(NamedTuple):
    """A frame's place in its stream."""

    observation: Observation
    cell_map: CellMap
    clock: Clock
    recall: Recall


class FoundObjects(NamedTuple):
    groups: Groups
    things: Records  # of THING: all candidates, from row 1 on
    tracks: Records  # of OBJECT_TRACK, one for each
    ids: Ids  # one for each; 0 if it is not reported
    thing_of: Ints  # for each part, its row or 0
    stacked: Annotated[NDArray[np.int32], "pairs, 2"]  # a thing, and one that it lies on


class Tracker:
    """For each frame call `begin`, `follow_surfaces` and `follow_objects`, in that order."""

    def __init__(self) -> None:
        self._surface_ids, self._object_ids = SurfaceIds(), ObjectIds()
        self._last: Moment | None = None
        self._surfaces: Seen | None = None
        self._objects: Seen | None = None

    def begin(self, observation: Observation, cell_map: CellMap, config: Config) -> Moment:
        last, now, guess = self._last, observation.stamp, np.eye(4)
        if now is None:
            now = last.clock.now + _USUAL_PERIOD if last else 0.0
        if last and observation.pose is not None and last.observation.pose is not None:
            guess = inverted(last.observation.pose) @ observation.pose
        comparable = last and last.observation.inverse.shape == observation.inverse.shape
        recalled = recall(cell_map, last.cell_map if last and comparable else None, guess)
        self._last = Moment(observation, cell_map, Clock(now, config.id_memory), recalled)
        return self._last

    def has_passed(self, stamp: float | None) -> bool:
        """Whether a stamp lies before the last frame, as when a recording starts again."""
        last = self._last and self._last.observation.stamp
        return stamp is not None and last is not None and stamp < last

    def surface_overlap(self, moment: Moment, facet: Ints, count: int) -> Overlap:
        return count_overlap(facet, count, moment.recall, self._surfaces)

    def follow_surfaces(
        self, moment: Moment, parts: Parts, overlap: Overlap, wanted: NDArray
    ) -> Ids:
        """An id for each of the surfaces that is wanted. `overlap` is that of the facets."""
        nodes, numbers = parts.partition.graph.nodes, parts.partition.numbers
        self._surfaces = Seen(parts.measured.samples.facet, numbers)
        overlap, motion = pooled_overlap(overlap, numbers), moment.recall.motion
        return self._surface_ids.follow(nodes, wanted.view(np.uint8), overlap, motion, moment.clock)

    def follow_objects(
        self,
        moment: Moment,
        parts: Parts,
        setting: Setting,
        surfaces: tuple[Shapes, Ids, Ints],
        config: Config,
    ) -> FoundObjects:
        """`surfaces` are the surfaces' shapes and ids, and the labelled pixels of each part."""
        (observation, cell_map, clock, recalled), (shapes, surface_ids, pixels) = moment, surfaces
        facet, numbers = parts.measured.samples.facet, parts.partition.numbers
        overlap = count_overlap(facet, len(numbers), recalled, self._objects)
        graph = with_priors(parts.partition.graph, pooled_overlap(overlap, numbers))
        judges = trained_judges(observation.color is not None)
        groups = group_nodes(graph, setting, _up_by(observation.pose), judges)
        things, thing_of = find_candidates(groups, graph.nodes, pixels)
        nodes, of_facet = groups.partition.graph.nodes, thing_of[numbers]
        self._objects = Seen(facet, of_facet)

        overlap = pooled_overlap(overlap, of_facet)
        matched = self._object_ids.match(things, nodes, overlap, recalled.motion, clock)
        frame = pixels_of(observation, cell_map.noise)
        clouds = gather_clouds(
            frame, cell_map.grid, parts.facets, parts.measured, of_facet, len(things)
        )
        faces = Faces(graph.nodes, shapes.measures[parts.surface_of])
        boxes = fit_boxes(matched.things, nodes, faces, clouds, groups.setting, matched.hints)
        ids = surface_ids[parts.surface_of]
        things, stacked = stand_things(matched.things, boxes, thing_of, graph, groups, ids)
        tracks = self._object_ids.settle(matched, things)
        reported = within_limits(tracks["box"], observation.pose, config) & (things["worth"] > 0)
        tracks = self._object_ids.remember(matched, tracks, reported.view(np.uint8), clock)
        ids = (tracks["base"]["label"] * reported).astype(np.uint16)
        return FoundObjects(groups, things, tracks, ids, thing_of, stacked)


def _up_by(pose: Transform | None) -> tuple[float, float, float]:
    return UNKNOWN if pose is None else (float(pose[2, 0]), float(pose[2, 1]), float(pose[2, 2]))
