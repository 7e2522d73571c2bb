"""Compiles the later steps of a frame on a second core, while the first is busy with the facets."""

import numpy as np

from range_seg_ros import rehearsal
from range_seg_ros.config import Config
from range_seg_ros.kernels.cache import NOTICE, seldom_collecting
from range_seg_ros.kernels.children import end_with_parent
from range_seg_ros.pipeline import Pipeline
from range_seg_ros.surfaces.facets import Facets, facets_in
from range_seg_ros.surfaces.regions import Regions
from range_seg_ros.surfaces.view import View


class _WithoutFacets(Pipeline):
    def _facets(self, view: View, carried: Regions | None, config: Config) -> Facets:
        inverse = view.working.inverse
        halves = np.where(inverse > np.median(inverse), np.int32(2), np.int32(1))
        return facets_in(view.working, view.cell_map, halves)


if __name__ == "__main__":
    end_with_parent()
    frames = list(rehearsal.frames())
    depth, color = frames[-1]
    with NOTICE.sent_to(lambda _: None), seldom_collecting():
        result = _WithoutFacets().process(depth, rehearsal.CAMERA, color=color)
        # The first compiler arrives meanwhile, and starts on the objects.
        for name in ("preview", "normals", "fitted_depth", "edges", "points"):
            getattr(result, name)
        _ = result.surfaces.outlines
        for depth, color in reversed(frames):
            rehearsal.read_outputs(_WithoutFacets().process(depth, rehearsal.CAMERA, color=color))
