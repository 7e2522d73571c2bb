"""A frame whose surfaces and objects were decided, for the frames after it to follow."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import CellBytes, CellInts, Ids, Ints, Records
from range_seg_ros.objects.parts import Survey
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.carrying import Watched, has_moving_object, watched_objects
from range_seg_ros.tracking.deferred import Deferred
from range_seg_ros.tracking.objects import FoundObjects
from range_seg_ros.tracking.patches import Patches, patches_of
from range_seg_ros.tracking.surfaces import FoundSurfaces


class Lead(NamedTuple):
    """All that a frame which follows a key frame reads of it."""

    pieces: Records  # of REGION
    facet_at: CellInts  # in the middle of each cell; it may be too thin to own any
    levels: CellBytes  # of the cells' normals
    patches: Patches
    surface_of: Ints  # for each piece
    ids: Ids  # for each surface
    fewest_pixels: int  # of a surface that keeps its id
    objects: Watched


@dataclass(frozen=True)
class KeyFrame:
    view: View
    config: Config
    survey: Survey
    surfaces: FoundSurfaces
    objects: Deferred[FoundObjects]
    is_unrest: bool  # whether the scene has not been followed since it last changed

    def is_like(self, given: Observation, config: Config) -> bool:
        """Whether a frame has the same camera, the same kinds of input and the same settings."""
        own = self.view.given
        return (
            (config is self.config or config == self.config)
            and (given.camera, given.inverse.shape) == (own.camera, own.inverse.shape)
            and (given.color is None, given.pose is None) == (own.color is None, own.pose is None)
        )

    @cached_property
    def lead(self) -> Lead:
        pieces, cell_map = self.survey.pieces, self.view.cell_map
        return Lead(
            pieces.facets.regions.table,
            pieces.host_of.take(self.survey.measured.samples.facet),
            cell_map.normals.level,
            patches_of(cell_map.grid, pieces),
            self.surfaces.partition.numbers,
            self.surfaces.ids,
            self.config.min_surface_pixels,
            watched_objects(self.objects.get()),
        )

    @cached_property
    def is_worth_following(self) -> bool:
        """In a calm scene, an object that seems to move has only been grouped anew."""
        return not (has_moving_object(self.objects.get()) and self.is_unrest)
