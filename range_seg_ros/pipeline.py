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
from range_seg_ros.graph.measure import measure_graph
from range_seg_ros.graph.partition import unmerged
from range_seg_ros.graph.setting import plain_setting
from range_seg_ros.graph.smooth import join_facets
from range_seg_ros.kernels.arrays import ByteImage
from range_seg_ros.kernels.cache import NOTICE
from range_seg_ros.kernels.forest import forest
from range_seg_ros.kernels.painting import count_pixels, repainted
from range_seg_ros.objects.parts import Parts
from range_seg_ros.objects.roles import find_roles
from range_seg_ros.result import Result
from range_seg_ros.scene.false_steps import without_false_steps
from range_seg_ros.scene.findings import FoundParts, FoundSurfaces
from range_seg_ros.sensing.context import with_context
from range_seg_ros.sensing.grid import CELL_PIXELS
from range_seg_ros.sensing.observation import read_depth
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.classes import classify
from range_seg_ros.surfaces.facets import Facets, facets_in, find_facets
from range_seg_ros.surfaces.mixture import NO_MIXTURE, fit_mixture
from range_seg_ros.surfaces.shapes import fit_shapes
from range_seg_ros.surfaces.table import describe
from range_seg_ros.surfaces.view import View, Viewer, view_of
from range_seg_ros.tracking.overlap import with_priors
from range_seg_ros.tracking.tracker import Moment, Tracker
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
        self._viewer, self._mixture, self._tracker = Viewer(), NO_MIXTURE, Tracker()
        self._watch = Watch()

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
        if self._tracker.has_passed(given.stamp):
            self.reset()
        as_published = config.surface_method == "published" or config.boundary_features == "raw"
        view = view_of(given, Reduction()) if as_published else self._viewer.look_at(given)
        beside = self._worker.submit(_boundaries, view, config) if config.threads > 1 else None
        moment = self._tracker.begin(view.working, view.cell_map, config)
        facets = self._facets(view, config)
        steps = beside.result() if beside else _boundaries(view, config)

        parts, surfaces = self._surfaces(view, moment, facets, steps, config)
        setting = plain_setting(view.cell_map, parts.measured.graph)
        pixels = surfaces.pixels * (surfaces.ids > 0)
        found = FoundParts(surfaces.facet_image, parts.partition.numbers, pixels, surfaces.ids)
        shapes = surfaces.shapes, surfaces.ids, found.pixels
        objects = self._tracker.follow_objects(moment, parts, setting, shapes, config)

        nodes, groups = surfaces.partition.graph.nodes, objects.groups
        roles = find_roles(nodes, groups.support, objects.ids[objects.thing_of], groups.setting.up)
        block = CELL_PIXELS * view.reduction.factor**2
        table = describe(nodes, surfaces.shapes, surfaces.pixels, surfaces.ids, roles, block)
        labels = repainted(surfaces.facet_image, surfaces.ids[surfaces.partition.numbers])
        boundaries = enlarged_boundaries(steps, view.working.inverse, given.inverse, view.reduction)
        if config.boundary_features == "scaled":  # the published method stands alone
            boundaries = without_false_steps(boundaries, labels, table)
        findings = surfaces, found, objects, self._watch.follow(moment)
        return Result(view, labels, boundaries, table, findings, config)

    def _facets(self, view: View, config: Config) -> Facets:
        working, cell_map = view.working, view.cell_map
        if config.surface_method == "published":
            from range_seg_ros.published.surfaces import published_regions

            return facets_in(
                working, cell_map, published_regions(working.inverse, working.rays, config)
            )
        self._mixture = fit_mixture(cell_map, self._mixture, config)
        return find_facets(working, cell_map, classify(cell_map, self._mixture))

    def _surfaces(
        self, view: View, moment: Moment, facets: Facets, steps: ByteImage, config: Config
    ) -> tuple[Parts, FoundSurfaces]:
        measured, count = (
            measure_graph(view.working, view.cell_map, facets, steps),
            len(facets.regions.table),
        )
        overlap = self._tracker.surface_overlap(moment, measured.samples.facet, count)
        graph = with_priors(measured.graph, overlap)
        if config.surface_method == "published":
            partition = unmerged(graph)
        else:
            partition = join_facets(graph, plain_setting(view.cell_map, graph))
        image, total = view.enlarged(facets.image), len(partition.graph.nodes)
        pixels = np.bincount(partition.numbers, count_pixels(image, count), total).astype(np.int32)
        pixels[0] = 0
        parts = Parts(facets, measured, partition, forest(total))
        ids = self._tracker.follow_surfaces(
            moment, parts, overlap, pixels >= config.min_surface_pixels
        )
        shapes = fit_shapes(view.cell_map, facets.regions, partition.numbers, total)
        return parts, FoundSurfaces(image, facets.regions.table, partition, shapes, pixels, ids)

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
        for image in (depth, depth, depth / 1000, depth.repeat(2, 0).repeat(2, 1)):
            result = pipeline.process(image, camera)
            for name, member in vars(Result).items():
                if isinstance(member, cached_property):
                    getattr(result, name)
            _ = result.surfaces.outlines
