"""The steps from a frame to its surfaces, in order."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CellFitter, Cells
from range_seg_ros.config import Config
from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise, measure_noise
from range_seg_ros.surfaces.borders import paint_cells, place_borders
from range_seg_ros.surfaces.classes import classify
from range_seg_ros.surfaces.contacts import touching_pixels
from range_seg_ros.surfaces.coplanar import coplanar_merges, warped_merges
from range_seg_ros.surfaces.curved import curved_merges
from range_seg_ros.surfaces.growth import grow_regions
from range_seg_ros.surfaces.loose import extend_surfaces, label_jumps
from range_seg_ros.surfaces.merging import apply_merges, merge_regions
from range_seg_ros.surfaces.mixture import NO_MIXTURE, fit_mixture
from range_seg_ros.surfaces.normals import find_normals
from range_seg_ros.surfaces.planes import COLUMNS, PIXELS, N
from range_seg_ros.surfaces.published import merge_as_published
from range_seg_ros.surfaces.regions import connect_regions, split_regions
from range_seg_ros.surfaces.sheet import Sheet
from range_seg_ros.surfaces.table import describe
from range_seg_ros.surfaces.thin_faces import FEWEST_PIXELS, find_thin_faces

_MOST_REGIONS = 16_000  # of cells, and as many of thin faces: two frames' ids must fit in 16 bits
_JUMP_PASSES = 2  # as published, jump pixels lie on both sides of a step and may touch no label

# The image of regions, their rows, and the region that each one ended up in.
Finished = tuple[NDArray, NDArray, NDArray]


class Segmentation(NamedTuple):
    """`regions` is an image, `rows[region]` a row of `table` counted from 1, or 0 for none."""

    regions: NDArray[np.uint16]
    rows: NDArray[np.uint16]
    table: NDArray
    noise: Noise


class Segmenter:
    """Finds the surfaces in each frame of a stream. The mixture carries over between frames."""

    def __init__(self) -> None:
        self._cell_fitter, self._pixel_fitter = CellFitter(), CellFitter()
        self._sheet: Sheet | None = None
        self._mixture = NO_MIXTURE

    def segment(self, frame: Frame, config: Config) -> Segmentation:
        refined = config.surface_method == "refined"
        cells = self._cell_fitter.fit_cells(frame)
        noise = measure_noise(cells, frame.depth_step)
        if not refined:
            cells = self._pixel_fitter.fit_pixels(frame, config.surface_jump)
        sheet = self._sheet_for(cells, frame)

        find_normals(sheet, cells, noise, refined)
        self._mixture = fit_mixture(sheet, self._mixture, config)
        classify(sheet, self._mixture, refined)
        regions = connect_regions(sheet, refined)
        finish = _finish_refined if refined else _finish_as_published
        image, regions, became = finish(sheet, regions, frame, noise, config)

        table, rows = describe(regions, config.min_surface_pixels)
        return Segmentation(image, rows[became], table, noise)

    def _sheet_for(self, cells: Cells, frame: Frame) -> Sheet:
        if self._sheet is None or self._sheet.grid is not cells.grid:
            self._sheet = Sheet(cells.grid, frame.inverse.size)
        return self._sheet


def _finish_refined(
    sheet: Sheet, regions: NDArray, frame: Frame, noise: Noise, config: Config
) -> Finished:
    regions = merge_regions(sheet, split_regions(sheet, regions), coplanar_merges)
    grow_regions(sheet, regions)
    regions = merge_regions(sheet, regions, coplanar_merges, curved_merges, warped_merges)
    regions = _largest(sheet, regions)
    grow_regions(sheet, regions, dissolve=True)
    return label_pixels(sheet, regions, frame, noise)


def label_pixels(sheet: Sheet, regions: NDArray, frame: Frame, noise: Noise) -> Finished:
    """From regions of cells to regions of pixels."""
    image = paint_cells(sheet, frame.inverse)
    loose = place_borders(sheet, regions, frame.inverse, noise, image)
    labels, inverse, width = image.reshape(-1), frame.inverse.reshape(-1), image.shape[1]
    ray_x, ray_y = frame.rays
    pixels = (inverse, ray_x.reshape(-1), ray_y.reshape(-1), noise.by_depth, width, labels)
    extend_surfaces(loose, regions, *pixels)
    count, spare = len(regions), min(loose.size // FEWEST_PIXELS, _MOST_REGIONS)
    regions = np.concatenate((regions, np.zeros((spare, COLUMNS))))
    regions = regions[: find_thin_faces(loose, regions, count, *pixels, sheet.marks)]
    label_jumps(loose, regions, inverse, noise.by_depth, width, True, labels)
    contacts = touching_pixels(loose, labels, width, len(regions))
    return image, regions, coplanar_merges(sheet, regions, contacts)


def _finish_as_published(
    sheet: Sheet, regions: NDArray, frame: Frame, noise: Noise, config: Config
) -> Finished:
    regions = merge_as_published(sheet, regions, config.surface_angle, config.min_surface_pixels)
    regions = _largest(sheet, regions)
    image = paint_cells(sheet, frame.inverse)
    labels, inverse = image.reshape(-1), frame.inverse.reshape(-1)
    jumps = np.flatnonzero((labels == 0) & (inverse > 0)).astype(np.int32)
    for _ in range(_JUMP_PASSES):
        label_jumps(jumps, regions, inverse, noise.by_depth, image.shape[1], False, labels)
    return image, regions, np.arange(len(regions))


def _largest(sheet: Sheet, regions: NDArray) -> NDArray:
    if len(regions) <= _MOST_REGIONS:
        return regions
    regions[np.argsort(-regions[:, PIXELS], kind="stable")[_MOST_REGIONS:], N] = 0
    return apply_merges(sheet, regions, np.arange(len(regions), dtype=np.int32))
