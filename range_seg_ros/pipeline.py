"""From a depth image to its surfaces, occlusion boundaries and objects."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from range_seg_ros.boundaries.detect import find_boundaries
from range_seg_ros.boundaries.enlarging import enlarged_boundaries
from range_seg_ros.camera import Camera
from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import ByteImage
from range_seg_ros.kernels.cache import NOTICE
from range_seg_ros.kernels.painting import repainted
from range_seg_ros.objects.parts import survey_frame
from range_seg_ros.objects.roles import find_roles
from range_seg_ros.result import Result
from range_seg_ros.scene.false_steps import without_false_steps
from range_seg_ros.sensing.context import with_context
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.observation import read_depth
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.carrying import carried_regions
from range_seg_ros.surfaces.classes import classify
from range_seg_ros.surfaces.facets import Facets, facets_in, find_facets
from range_seg_ros.surfaces.mixture import NO_MIXTURE, fit_mixture
from range_seg_ros.surfaces.regions import Regions
from range_seg_ros.surfaces.table import describe
from range_seg_ros.surfaces.view import View, Viewer, view_of
from range_seg_ros.tracking.moments import Moment, next_moment, starts_again
from range_seg_ros.tracking.objects import ObjectStream
from range_seg_ros.tracking.surfaces import SurfaceStream
from range_seg_ros.tracking.watch import Watch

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
        self._regions: Regions | None = None
        self._surfaces, self._objects, self._watch = SurfaceStream(), ObjectStream(), Watch()
        self._moment: Moment | None = None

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
        if starts_again(self._moment, given.stamp):
            self.reset()
        as_published = config.surface_method == "published" or config.boundary_features == "raw"
        view = view_of(given, Reduction()) if as_published else self._viewer.look_at(given)
        beside = self._worker.submit(_boundaries, view, config) if config.threads > 1 else None
        moment = self._moment = next_moment(self._moment, view, config.id_memory)
        facets = self._facets(view, moment, config)
        steps = beside.result() if beside else _boundaries(view, config)
        survey = survey_frame(view, facets, steps)
        surfaces = self._surfaces.find(moment, survey, config)
        objects = self._objects.find(moment, survey, surfaces, config)

        nodes, things = surfaces.partition.graph.nodes, objects.things
        roles = find_roles(nodes, objects.ids[things.thing_of], things.up)
        block = CELL_PIXELS * view.reduction.factor**2
        table = describe(nodes, surfaces.shapes, surfaces.pixels, surfaces.ids, roles, block)
        labels = repainted(surfaces.facet_image, surfaces.ids[surfaces.partition.numbers])
        boundaries = enlarged_boundaries(steps, view.working.inverse, given.inverse, view.reduction)
        if config.boundary_features == "scaled":  # the published method stands alone
            boundaries = without_false_steps(boundaries, labels, table)
        found = surfaces, objects, self._watch.follow(moment)
        return Result(view, labels, boundaries, table, found, config)

    def _facets(self, view: View, moment: Moment, config: Config) -> Facets:
        working, cell_map = view.working, view.cell_map
        if config.surface_method == "published":
            from range_seg_ros.published.surfaces import published_regions

            self._regions = None
            return facets_in(
                working, cell_map, published_regions(working.inverse, working.rays, config)
            )
        self._mixture = fit_mixture(cell_map, self._mixture, config)
        carried, (_, source, unmoved) = None, moment.recall
        if self._regions and not moment.is_review:
            carried = carried_regions(cell_map, self._regions, source, unmoved)
        facets = find_facets(working, cell_map, classify(cell_map, self._mixture), carried)
        self._regions = facets.regions
        return facets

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
    v, u = np.indices((96, 128))
    roof = (u > 31) & (u < 96) & (v > 23) & (v < 72)  # two faces, which are merged into one object
    depth = (800 + u // 2 - v - roof * (110 - 2 * abs(u - 64))).astype(np.uint16)
    camera = Camera(400.0, 400.0, 63.5, 47.5)
    pipeline = Pipeline()
    with NOTICE.sent_to(say):
        for image in (depth, depth, depth / 1000, 2 * depth, depth.repeat(2, 0).repeat(2, 1)):
            color = np.full((*image.shape, 3), 60, np.uint8)
            color[image < np.median(image)], color[:, 40] = 200, 0  # the line makes panels
            result = pipeline.process(image, camera, color=color if image is depth else None)
            for name, member in vars(Result).items():
                if isinstance(member, cached_property):
                    getattr(result, name)
            _ = result.surfaces.outlines
