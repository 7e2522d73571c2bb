"""A frame whose surfaces and objects were decided, for the frames after it to follow."""

from dataclasses import dataclass
from functools import cached_property

from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import CellBytes, CellInts
from range_seg_ros.objects.parts import Survey
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.carrying import has_moving_object
from range_seg_ros.tracking.deferred import Deferred
from range_seg_ros.tracking.objects import FoundObjects
from range_seg_ros.tracking.patches import cells_near_patches
from range_seg_ros.tracking.surfaces import FoundSurfaces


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
    def facet_at(self) -> CellInts:
        """The facet in the middle of each cell, which may be too thin to own any."""
        return self.survey.pieces.host_of.take(self.survey.measured.samples.facet)

    @cached_property
    def is_worth_following(self) -> bool:
        """In a calm scene, an object that seems to move has only been grouped anew."""
        return not (has_moving_object(self.objects.get()) and self.is_unrest)

    @cached_property
    def near_patch(self) -> CellBytes:
        return cells_near_patches(self.view.cell_map.grid, self.survey.pieces)
