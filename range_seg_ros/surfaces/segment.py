"""The steps from a frame to its surfaces, in order."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CellFitter
from range_seg_ros.config import Config
from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise, measure_noise
from range_seg_ros.surfaces import borders, curved, growth, merging, planes, table
from range_seg_ros.surfaces import regions as R
from range_seg_ros.surfaces.classes import NO_CLASS, classify
from range_seg_ros.surfaces.mixture import NO_MIXTURE, fit_mixture
from range_seg_ros.surfaces.models import MODEL_COLUMNS, set_planes
from range_seg_ros.surfaces.normals import FIELDS, find_normals


class Segmenter:
    def __init__(self) -> None:
        self._fitter = CellFitter()
        self._grid = None
        self.mixture = NO_MIXTURE

    def segment(self, frame: Frame, config: Config) -> tuple[NDArray, NDArray, Noise]:
        cells = self._fitter.fit(frame.inverse, frame.camera)
        grid, fit = cells.grid, cells.fits[0]
        size, _, _, stride, first, end, rays = grid
        if grid is not self._grid:
            n = rays.shape[1]
            self._grid, self._local = grid, np.zeros((FIELDS, n), np.float32)
            self._scratch, self._owner = np.zeros((3, n), np.int32), np.zeros(n, np.int32)
            self._classes = np.full(n, NO_CLASS, np.int32)
        local, scratch, owner, classes = self._local, self._scratch, self._owner, self._classes
        noise = measure_noise(cells, frame.depth_step)
        find_normals(cells, noise, config, local, scratch)
        self.mixture = fit_mixture(local, grid, self.mixture, config)
        classify(local, rays, self.mixture, first, end, stride, size, config.refine, classes)
        count = R.connect(classes, local, first, end, stride, size, scratch, owner)
        regions = np.empty((count, planes.COLUMNS))
        planes.sum_regions(owner, fit, local, rays, first, end, size, regions)
        if R.split(owner, regions, fit, local, rays, size, noise.growth, classes) > 3:
            count = R.connect(classes, local, first, end, stride, size, scratch, owner)
            regions = np.empty((count, planes.COLUMNS))
            planes.sum_regions(owner, fit, local, rays, first, end, size, regions)
        self.debug = [owner.copy()]
        parent = np.empty(count, np.int32)
        models = np.zeros((count, MODEL_COLUMNS))
        shapes = np.full((count, 7), np.nan)
        for attempt in range(2):
            contacts = merging.find_contacts(owner, fit, first, end, stride, size, count)
            merging.merge_coplanar(regions, contacts, size, noise.growth, 1.0, parent)
            R.renumber(owner, parent)
            set_planes(regions, models)
            if attempt == 0:
                growth.grow(
                    owner, models, fit, local, rays, first, end, stride, scratch.reshape(-1)
                )
                planes.sum_regions(owner, fit, local, rays, first, end, size, regions)
        self.debug.append(owner.copy())
        starts = growth.list_cells(owner, regions, scratch[0])
        curved.join_facets(
            regions, models, contacts, starts, scratch[0], fit, local, rays, parent, shapes
        )
        R.renumber(owner, parent)
        set_planes(regions, models)
        self.debug.append(owner.copy())
        starts = growth.list_cells(owner, regions, scratch[0])
        growth.dissolve_slivers(
            owner, models, regions, starts, scratch[0], fit, local, rays, stride
        )
        growth.grow(owner, models, fit, local, rays, first, end, stride, scratch.reshape(-1))
        planes.sum_regions(owner, fit, local, rays, first, end, size, regions)
        set_planes(regions, models)
        self.debug.append(owner.copy())
        border = scratch[
            0, : borders.find_border_cells(owner, cells.counts, first, end, stride, scratch[0])
        ]
        patches = np.empty((border.size, borders.LANES), np.int32)
        centres = np.ascontiguousarray(regions[:, [1, 2, 0]] / np.maximum(regions[:, :1], 1))
        borders.label_border_pixels(
            border,
            owner,
            models,
            centres,
            frame.inverse,
            frame.inverse.view(np.int32),
            *frame.rays,
            rays,
            noise.by_depth,
            first,
            stride,
            size,
            patches,
        )
        totals = table.total_up(
            owner, border, patches, cells.counts, fit, rays, models, first, end, size
        )
        rows, ids = table.describe(totals, regions, models, shapes, config.min_pixels)
        labels = np.empty(frame.inverse.shape, np.uint16)
        borders.paint(frame.inverse, owner, border, patches, ids, first, stride, size, labels)
        return labels, rows, noise
