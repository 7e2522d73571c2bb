"""From a depth image to its surfaces, occlusion boundaries and objects."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cached_property, partial

import numpy as np
from numpy.typing import ArrayLike

from range_seg_ros import rehearsal
from range_seg_ros.boundaries.detect import find_boundaries
from range_seg_ros.camera import Camera
from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import ByteImage
from range_seg_ros.kernels.cache import COMPILING_ONCE, NOTICE, seldom_collecting
from range_seg_ros.kernels.children import running
from range_seg_ros.objects.parts import survey_frame
from range_seg_ros.result import Result
from range_seg_ros.scene.finishing import finished
from range_seg_ros.sensing.context import with_context
from range_seg_ros.sensing.observation import Observation, read_depth
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.carrying import carried_regions
from range_seg_ros.surfaces.facets import Facets, facets_in, find_facets
from range_seg_ros.surfaces.mixture import NO_MIXTURE, fit_mixture, stepped_mixture
from range_seg_ros.surfaces.regions import Regions
from range_seg_ros.surfaces.view import View, Viewer, view_like, view_of
from range_seg_ros.tracking.carrying import carried_objects
from range_seg_ros.tracking.deferred import Deferred
from range_seg_ros.tracking.following import followed_surfaces
from range_seg_ros.tracking.key_frame import KeyFrame
from range_seg_ros.tracking.moments import Moment, Timeline
from range_seg_ros.tracking.objects import FoundObjects, ObjectStream
from range_seg_ros.tracking.surfaces import FoundSurfaces, SurfaceStream
from range_seg_ros.tracking.watch import Watch

_LEAST_UNMOVED = 0.9  # share of the cells; with fewer, a frame's facets start afresh
_KEPT_BY_MALLOC = 31 * 2**20  # bytes


class Pipeline:
    """Processes the frames of one stream, in order. `config` may be replaced between frames."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config()
        self.reset()
        # glibc returns each frame's arrays to the kernel and faults them in again, which takes
        # longer than the whole pipeline. Having once freed a block, it keeps smaller ones.
        np.empty(_KEPT_BY_MALLOC, np.uint8)

    def reset(self) -> None:
        """Forget the past: the next frame is treated as the first."""
        self._viewer, self._mixture = Viewer(), NO_MIXTURE
        self._surfaces, self._objects, self._watch = SurfaceStream(), ObjectStream(), Watch()
        self._timeline = Timeline()
        self._key: KeyFrame | None = None

    def process(
        self,
        depth: ArrayLike,
        camera: Camera,
        *,
        color: ArrayLike | None = None,
        pose: ArrayLike | None = None,
        stamp: float | None = None,
        mask: ArrayLike | None = None,
    ) -> Result:
        """Segment one depth image. Input that cannot be used raises ValueError."""
        config = self.config
        given = with_context(read_depth(depth, camera, config), color, pose, stamp, mask)
        if self._timeline.starts_again(given.stamp):
            self.reset()
        key = self._key
        if key:
            key.objects.get()  # the next objects start from these, whether they were read or not
        key = key if key and key.is_like(given, config) else None

        moment = self._moment_of(given, config, key is not None)
        view = moment.view
        steps = Deferred(partial(_boundaries, view, config))
        if config.threads > 1:
            self._worker.submit(steps.get)
        surfaces, objects = self._segment(moment, key, steps, config)

        is_own = config.boundary_features == "scaled"  # the published method stands alone
        inverses = view.working.inverse, given.inverse
        labels, boundaries, rows = finished(surfaces, steps.get(), inverses, view.reduction, is_own)
        found = surfaces, objects, self._watch.follow(moment)
        return Result(view, labels, boundaries, rows, found, config)

    def _moment_of(self, given: Observation, config: Config, is_alike: bool) -> Moment:
        timeline = self._timeline
        if config.surface_method == "published" or config.boundary_features == "raw":
            return timeline.place(view_of(given, Reduction()), config.id_memory)
        if is_alike and (earlier := timeline.steady_view()):
            moment = timeline.place(view_like(given, earlier), config.id_memory)
            if not moment.is_review:
                return moment
        return timeline.place(self._viewer.look_at(given), config.id_memory)

    def _segment(
        self, moment: Moment, key: KeyFrame | None, steps: Deferred[ByteImage], config: Config
    ) -> tuple[FoundSurfaces, Deferred[FoundObjects]]:
        """Follow the key frame if nothing has changed, and else make this frame the next one."""
        view, recall, carried = moment.view, moment.recall, None
        is_steady = not moment.is_review and recall.unmoved_share >= _LEAST_UNMOVED
        if key and is_steady and config.surface_method == "refined":
            before = key.survey.facets.regions
            carried = carried_regions(view.cell_map, before, recall.place, recall.unmoved)
        if key and carried and key.is_worth_following:
            self._mixture = stepped_mixture(view.cell_map, self._mixture, config.surface_samples)
            if surfaces := followed_surfaces(key, moment, carried, self._mixture):
                self._timeline.add(moment, is_key=False)
                carry = partial(carried_objects, key.objects.get(), surfaces, moment)
                return surfaces, Deferred(carry)
        survey = survey_frame(view, self._facets(view, carried, config), steps.get())
        surfaces = self._surfaces.find(moment, survey, config)
        objects = Deferred(partial(self._objects.find, moment, survey, surfaces, config))
        if moment.number:  # the next frame would ask for them anyway
            objects.get()
        is_unrest = bool(key and (not moment.is_review or not key.is_worth_following))
        self._key = KeyFrame(view, config, survey, surfaces, objects, is_unrest)
        self._timeline.add(moment, is_key=True)
        return surfaces, objects

    def _facets(self, view: View, carried: Regions | None, config: Config) -> Facets:
        working, cell_map = view.working, view.cell_map
        if config.surface_method == "published":
            from range_seg_ros.published.surfaces import published_regions

            return facets_in(
                working, cell_map, published_regions(working.inverse, working.rays, config)
            )
        self._mixture = fit_mixture(cell_map, self._mixture, config)
        return find_facets(working, cell_map, self._mixture, carried)

    @cached_property
    def _worker(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "boundaries")


def _boundaries(view: View, config: Config) -> ByteImage:
    if config.boundary_features == "raw":
        from range_seg_ros.published.boundaries import published_boundaries

        return published_boundaries(view.working.inverse, config)
    return find_boundaries(view.working, view.cell_map.noise, config)


def warm_up(say: Callable[[str], object] = print) -> None:
    """Load every kernel, so that no frame has to wait. `say` is told if they need compiling."""
    pipeline = Pipeline()

    def get_help(notice: str) -> None:
        say(notice)
        if notice == COMPILING_ONCE and (os.cpu_count() or 1) > 1:
            helpers.enter_context(running("range_seg_ros.second_compiler"))

    with ExitStack() as helpers, NOTICE.sent_to(get_help), seldom_collecting():
        for depth, color in rehearsal.frames():
            rehearsal.read_outputs(pipeline.process(depth, rehearsal.CAMERA, color=color))
