"""The Gaussian mixture over a frame's normals: sampling, seeding, merging and model choice."""

import math
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.clustering.components import bic, k_means, merge_close, spread_seeds
from range_seg_ros.clustering.directions import projected
from range_seg_ros.clustering.em import COMPONENT, Mixture, Samples, empty_posterior, improve
from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.kernels.compiled import helper, kernel, routine
from range_seg_ros.kernels.numbers import scattered
from range_seg_ros.kernels.records import copied
from range_seg_ros.sensing.cells import sampling_step
from range_seg_ros.surfaces.normals import CellMap

_CANDIDATES_PER_SAMPLE = 8  # cells looked at for each one kept, so that small faces are met
_DIRECTION_BINS = 32  # a side; about 7 degrees each
_LATTICE = 128  # points per radian to which samples are rounded, so that one pixel seldom moves any
_LEAST_VARIANCE = 7.6e-5  # (half a degree)^2; a noise-free plane would have none
_EM_STEPS, _EM_GAIN = 4, 0.03  # per run, and nats a sample; later runs go on from earlier ones
_K_MEANS_STEPS = 2
_FEWEST_SAMPLES = 1.5  # a component with fewer explains no face
_POORLY_EXPLAINED = -3.0  # log density; a tenth of that of normals spread evenly
_INSERTIONS = 4  # at most, per frame
_SEED_VARIANCE = 0.005  # (4 degrees)^2, for a component inserted at a single normal

NO_MIXTURE: Mixture = np.empty(0, COMPONENT)


def fit_mixture(cell_map: CellMap, previous: Mixture, config: Config) -> Mixture:
    """Run EM and merge until the count stays, and give the run that BIC prefers.

    EM starts from `previous`, if that has any components.
    """
    samples = _sample_normals(cell_map, config.surface_samples)
    if samples.x.size == 0:
        return NO_MIXTURE
    return _fit(samples, previous, config.surface_components, math.radians(config.surface_angle))


@routine
def _fit(samples: Samples, previous: Mixture, most: int, angle: float) -> Mixture:
    room, kept = np.zeros(most + _INSERTIONS, COMPONENT), min(len(previous), most)
    for k in range(kept):
        room[k] = previous[k]
    posterior = empty_posterior(samples, len(room))
    count = spread_seeds(samples, room[:most], kept, angle)
    k_means(samples, room[:count], posterior, 1 if kept else _K_MEANS_STEPS)
    best, best_score, may_insert = room[:0], -np.inf, True
    while True:
        score = bic(samples, count, improve(samples, room[:count], posterior, _EM_STEPS, _EM_GAIN))
        if score > best_score:
            best, best_score = copied(room[:count]), score
        merged = merge_close(room[:count], np.cos(angle), _FEWEST_SAMPLES / samples.x.size)
        if merged == count and may_insert:
            merged, may_insert = _insert(samples, room, count, posterior.peak), False
        if merged == count:
            return best
        count = merged


@routine
def stepped_mixture(cell_map: CellMap, previous: Mixture, most_samples: int) -> Mixture:
    """One step of EM on this frame's normals, which keeps up with a scene that hardly changes."""
    samples, mixture = _sample_normals(cell_map, most_samples), copied(previous)
    if samples.x.size == 0 or len(mixture) == 0:
        return previous
    improve(samples, mixture, empty_posterior(samples, len(mixture)), 1, _EM_GAIN)
    return mixture


@routine
def _sample_normals(cell_map: CellMap, wanted: int) -> Samples:
    x, y = np.empty(wanted, np.float32), np.empty(wanted, np.float32)
    count = _sample(cell_map, np.zeros((_DIRECTION_BINS, _DIRECTION_BINS), np.float32), x, y)
    return Samples(x[:count], y[:count], np.ones(count, np.float32), _LEAST_VARIANCE)


@kernel
def _sample(
    cell_map: CellMap, crowd: Annotated[NDArray[np.float32], "bins, bins"], x: Floats, y: Floats
) -> int:
    """Spread samples evenly over directions, or the table would take most components."""
    grid, cells, _, normals = cell_map
    step = sampling_step(grid, cells, x.size * _CANDIDATES_PER_SAMPLE)
    for cell in range(cells.first, cells.end, step):
        if normals.level[cell]:
            across, down = projected(normals.x[cell], normals.y[cell], normals.z[cell])
            crowd[_bin_of(down), _bin_of(across)] += 1
    chances, total = crowd.reshape(-1), 0.0
    for i in range(chances.size):
        if chances[i] > 0:
            even = 1 / np.sqrt(chances[i] * np.sqrt(chances[i]))
            total, chances[i] = total + even * chances[i], even
    count, scale = 0, 0.95 * x.size / total
    for cell in range(cells.first, cells.end, step):
        if normals.level[cell] and count < x.size:
            across, down = projected(normals.x[cell], normals.y[cell], normals.z[cell])
            if scattered(cell // step) < scale * crowd[_bin_of(down), _bin_of(across)]:
                x[count] = np.rint(across * _LATTICE) / _LATTICE
                y[count] = np.rint(down * _LATTICE) / _LATTICE
                count += 1
    return count


@helper
def _bin_of(coordinate: float) -> int:
    return min(max(int((coordinate + 2) * _DIRECTION_BINS / 4), 0), _DIRECTION_BINS - 1)


@kernel
def _insert(samples: Samples, room: Mixture, count: int, density: Floats) -> int:
    """Escape a local optimum: give the worst explained normals components of their own."""
    x, y = samples.x, samples.y
    for _ in range(_INSERTIONS):
        worst = 0
        for i in range(x.size):
            worst = i if density[i] < density[worst] else worst
        if density[worst] > _POORLY_EXPLAINED:
            break
        new = room[count]
        new["weight"], new["mean_x"], new["mean_y"] = 4 / x.size, x[worst], y[worst]
        new["var_x"], new["cov_xy"], new["var_y"] = _SEED_VARIANCE, 0.0, _SEED_VARIANCE
        count += 1
        for i in range(x.size):
            if (x[i] - x[worst]) ** 2 + (y[i] - y[worst]) ** 2 < 9 * _SEED_VARIANCE:
                density[i] = 0
    return count
