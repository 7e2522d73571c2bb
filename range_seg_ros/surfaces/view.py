"""The first steps of a frame: from an observation to its cells' normals."""

from typing import NamedTuple

from range_seg_ros.camera import Camera
from range_seg_ros.kernels.arrays import LabelImage
from range_seg_ros.sensing.cells import fit_cells
from range_seg_ros.sensing.noise_fit import measure_noise
from range_seg_ros.sensing.observation import Observation
from range_seg_ros.sensing.resolution import (
    Reduction,
    enlarged_labels,
    find_reduction,
    is_oversampled,
    reduced,
)
from range_seg_ros.surfaces.normals import CellMap, find_normals

_FRAMES_PER_CHECK = 10


class View(NamedTuple):
    given: Observation  # on the caller's pixels
    reduction: Reduction
    working: Observation  # on those that are worked with, which are mostly the same
    cell_map: CellMap

    def enlarged(self, labels: LabelImage) -> LabelImage:
        """A label image of the working pixels, on the caller's."""
        return enlarged_labels(labels, self.working.inverse, self.given.inverse, self.reduction)


def view_of(given: Observation, reduction: Reduction) -> View:
    working = reduced(given, reduction)
    fits = fit_cells(working)
    return View(given, reduction, working, find_normals(*fits, measure_noise(working, *fits)))


def view_like(given: Observation, earlier: View) -> View:
    """With the resolution and the noise that an earlier frame of the same scene had."""
    working = reduced(given, earlier.reduction)
    cell_map = find_normals(*fit_cells(working), earlier.cell_map.noise)
    return View(given, earlier.reduction, working, cell_map)


class Viewer:
    """Chooses the working resolution of a stream, and keeps to it unless the camera changes."""

    def __init__(self) -> None:
        self._kind: tuple[Camera, tuple[int, ...]] | None = None
        self._is_halving, self._frames = False, 0

    def look_at(self, given: Observation) -> View:
        reduction, kind = find_reduction(given.inverse), (given.camera, given.inverse.shape)
        so_far = self._is_halving if kind == self._kind else None
        self._kind, self._frames = kind, self._frames + 1
        if not so_far or self._frames % _FRAMES_PER_CHECK == 0:
            working = reduced(given, reduction)
            fits = fit_cells(working)
            noise = measure_noise(working, *fits)
            self._is_halving = is_oversampled(working, noise, so_far)
            if not self._is_halving:
                return View(given, reduction, working, find_normals(*fits, noise))
        return view_of(given, reduction._replace(factor=2 * reduction.factor))
