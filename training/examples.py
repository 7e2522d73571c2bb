"""A frame's graph, with what its nodes really are."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from painting import painted
from truth import shared_pixels

from range_seg_ros import Config
from range_seg_ros.boundaries.detect import find_boundaries
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.graph.records import Graph
from range_seg_ros.graph.setting import Setting
from range_seg_ros.objects.parts import survey_frame
from range_seg_ros.sensing.context import with_context
from range_seg_ros.sensing.observation import read_depth
from range_seg_ros.surfaces.facets import find_facets
from range_seg_ros.surfaces.mixture import NO_MIXTURE, fit_mixture
from range_seg_ros.surfaces.view import Viewer

_MISREGISTERED = 0.12  # share of the pictures
_GREY = 0.12  # the same; scanners and infrared cameras have no hues
_SHIFT = 7  # pixels by which those are off, as a deviation
PLAIN_WEIGHT = 5.0  # of the plain scenes' cases, of which each frame has few
_STRIDE = 2  # pixels between those that are counted


class Example(NamedTuple):
    graph: Graph  # of the pieces
    host_of: NDArray
    facets: int
    setting: Setting
    has_color: bool
    on_surfaces: NDArray  # the pixels of each piece on each true surface
    on_objects: NDArray
    up: NDArray  # the true direction
    weight: float


def examples_of(sample: Sample, seed: int) -> Iterator[Example]:
    """With depth alone, and again with colour if the pipeline would use the picture."""
    config, random = Config(), np.random.default_rng(seed)
    color = painted(sample, random) if sample.color is None else sample.color
    if random.random() < _GREY:
        color = color[..., (1, 1, 1)]
    if random.random() < _MISREGISTERED:
        color = np.roll(color, random.normal(0, _SHIFT, 2).astype(int), (0, 1))
    given = with_context(read_depth(sample.depth, sample.camera, config), color, None, None, None)
    view = Viewer().look_at(given)
    working, cell_map = view.working, view.cell_map
    facets = find_facets(working, cell_map, fit_mixture(cell_map, NO_MIXTURE, config))
    boundaries = find_boundaries(working, cell_map.noise, config)
    weight = PLAIN_WEIGHT if sample.color is None else 1.0
    counted = np.s_[::_STRIDE, ::_STRIDE]
    for seen in (view._replace(given=replace(given, color=None)), view):
        survey = survey_frame(seen, facets, boundaries)
        if survey.has_color or seen is not view:
            graph, found = survey.measured.graph, view.enlarged(survey.pieces.facets.image)
            found, dark = found * sample.measured, survey.unmeasured
            found[dark["row"], dark["column"]] = dark["piece"]
            known = sample.measured | (found > 0)
            truths = ((truth * known)[counted] for truth in (sample.surfaces, sample.objects))
            count, found = len(graph.nodes), found[counted]
            shared = [_STRIDE**2 * shared_pixels(found, count, truth) for truth in truths]
            pieces = graph, survey.pieces.host_of, len(facets.regions.table)
            yield Example(
                *pieces, survey.setting, survey.has_color, *shared, sample.pose[2, :3], weight
            )
