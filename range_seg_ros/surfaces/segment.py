"""The steps from a frame to its surfaces, in order."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.cells import CellFitter
from range_seg_ros.config import Config
from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise, measure_noise
from range_seg_ros.surfaces import borders, curved, growth, merging, planes, table
from range_seg_ros.surfaces import loose as L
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

    def segment(self, frame: Frame, config: Config) -> tuple[NDArray, NDArray, NDArray, Noise]:
        cells = self._fitter.fit(frame.inverse, frame.camera)
        grid, fit = cells.grid, cells.fits[0]
        size, _, _, stride, first, end, rays = grid
        if grid is not self._grid:
            n = rays.shape[1]
            self._grid, self._local = grid, np.zeros((FIELDS, n), np.float32)
            self._scratch, self._owner = np.zeros((3, n), np.int32), np.zeros(n, np.int32)
            self._loose, self._marks = (
                np.empty(frame.inverse.size, np.int32),
                np.zeros(frame.inverse.size, np.uint8),
            )
            self._classes = np.full(n, NO_CLASS, np.int32)
        local, scratch, owner, classes = self._local, self._scratch, self._owner, self._classes
        noise = measure_noise(cells, frame.depth_step)
        waves = (noise.growth, float(noise.by_level[0]) ** 2)
        find_normals(cells, noise, config, local, scratch)
        self.mixture = fit_mixture(local, grid, self.mixture, config)
        classify(local, rays, self.mixture, first, end, stride, size, config.refine, classes)
        count = R.connect(classes, local, first, end, stride, size, scratch, owner)
        regions = np.empty((count, planes.COLUMNS))
        planes.sum_regions(owner, fit, cells.counts, local, rays, first, end, size, regions)
        if R.split(owner, regions, fit, local, rays, size, waves, classes) > 3:
            count = R.connect(classes, local, first, end, stride, size, scratch, owner)
            regions = np.empty((count, planes.COLUMNS))
            planes.sum_regions(owner, fit, cells.counts, local, rays, first, end, size, regions)
        self.debug = [owner.copy()]
        parent = np.empty(count, np.int32)
        models = np.zeros((count, MODEL_COLUMNS))
        for attempt in range(2):
            contacts = merging.find_contacts(owner, fit, first, end, stride, size, count)
            merging.merge_coplanar(regions, contacts, size, waves, 1.0, parent)
            R.renumber(owner, parent)
            set_planes(regions, models)
            if attempt == 0:
                growth.grow(
                    owner, models, fit, local, rays, first, end, stride, scratch.reshape(-1)
                )
                planes.sum_regions(owner, fit, cells.counts, local, rays, first, end, size, regions)
        self.debug.append(owner.copy())
        starts = growth.list_cells(owner, regions, scratch[0])
        curved.join_facets(
            regions, models, contacts, starts, scratch[0], fit, local, rays, size, waves, parent
        )
        R.renumber(owner, parent)
        set_planes(regions, models)
        self.debug.append(owner.copy())
        starts = growth.list_cells(owner, regions, scratch[0])
        growth.dissolve_slivers(
            owner, models, regions, starts, scratch[0], fit, local, rays, stride, size, waves
        )
        growth.grow(owner, models, fit, local, rays, first, end, stride, scratch.reshape(-1))
        planes.sum_regions(owner, fit, cells.counts, local, rays, first, end, size, regions)
        set_planes(regions, models)
        self.debug.append(owner.copy())
        labels = np.empty(frame.inverse.shape, np.uint16)
        borders.paint_cells(frame.inverse, owner, first, stride, size, labels)
        border = scratch[
            0, : borders.find_border_cells(owner, cells.counts, first, end, stride, scratch[0])
        ]
        loose = self._loose[
            : borders.label_border_pixels(
                border,
                owner,
                regions,
                models,
                frame.inverse,
                rays,
                noise.by_depth,
                first,
                stride,
                size,
                labels,
                self._loose,
            )
        ]
        flat, inverse, width = labels.reshape(-1), frame.inverse.reshape(-1), labels.shape[1]
        ray_x, ray_y = (r.reshape(-1) for r in frame.rays)
        L.extend_surfaces(
            loose, models, regions, inverse, ray_x, ray_y, noise.by_depth, width, flat
        )
        spare = loose.size // 25 + 1
        regions = np.concatenate((regions, np.zeros((spare, regions.shape[1]))))
        models = np.concatenate((models, np.zeros((spare, models.shape[1]))))
        contacts = np.empty((8 * spare, 2), np.int32)
        count, touching = L.find_thin_faces(
            loose,
            models,
            regions,
            count,
            inverse,
            ray_x,
            ray_y,
            noise.by_depth,
            width,
            size,
            flat,
            self._marks,
            contacts,
        )
        L.label_jumps(loose, regions, inverse, noise.by_depth, width, False, flat)
        regions, models, parent = regions[:count], models[:count], np.empty(count, np.int32)
        merging.merge_coplanar(regions, contacts[:touching], size, waves, 1.0, parent)
        set_planes(regions, models)
        rows, ids = table.describe(regions, models, config.min_pixels)
        return labels, ids[parent], rows, noise
