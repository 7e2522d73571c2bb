"""Adaptive clustering and model selection: the main directions of a frame's normals."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.clustering.components import bic, k_means, merge_close
from range_seg_ros.clustering.directions import direction, projected
from range_seg_ros.clustering.em import COMPONENT, Mixture, Samples, empty_posterior, improve

_SEED = 0  # of the random start, so that a frame always gives the same result
_LEAST_DEVIATION = 0.5  # of Tangle; two components this wide and Tangle apart still have one peak
_K_MEANS_STEPS = 10
_EM_STEPS, _EM_GAIN = 100, 1e-3  # at most, per run; and nats a sample, below which it has converged
_FEWEST_SAMPLES = 0.5  # a component with less has lost its samples to the others


class Run(NamedTuple):
    """What one run of EM ended with."""

    mixture: Mixture
    bic: float


def sample_normals(normals: NDArray[np.float32], wanted: int, t_angle: float) -> Samples:
    """About `wanted` of the (H, W, 3) normals, on a square grid that meets one at least."""
    rows, columns = np.nonzero(normals.any(axis=2))
    spacing = max(np.sqrt(rows.size / wanted), 1)
    on_grid = ((rows - rows[0]) % spacing < 1) & ((columns - columns[0]) % spacing < 1)
    points = projected(*np.ascontiguousarray(normals[rows[on_grid], columns[on_grid]].T))
    x, y = np.array(points, np.float32)
    return Samples(x, y, np.ones(x.size, np.float32), float(_LEAST_DEVIATION * t_angle) ** 2)


def adaptive_clustering(samples: Samples, most_components: int, t_angle: float) -> list[Run]:
    """Run EM and merge components within `t_angle` radians, until their number stays."""
    count = min(most_components, samples.x.size)
    seeds = np.random.default_rng(_SEED).choice(samples.x.size, count, replace=False)
    mixture = np.zeros(count, COMPONENT)
    mixture["mean_x"], mixture["mean_y"] = samples.x[seeds], samples.y[seeds]
    posterior = empty_posterior(samples, count)
    k_means(samples, mixture, posterior, _K_MEANS_STEPS)
    runs = []
    while True:
        likelihood = improve(samples, mixture, posterior, _EM_STEPS, _EM_GAIN)
        runs.append(Run(mixture.copy(), bic(samples, mixture.size, likelihood)))
        count = merge_close(mixture, np.cos(t_angle), _FEWEST_SAMPLES / samples.x.size)
        if count == mixture.size:
            return runs
        mixture = mixture[:count]


def select_model(runs: list[Run]) -> Mixture:
    """The best of the last run and the local maxima of BIC, of which the first run is none."""
    peaks = [
        run
        for before, run, after in zip(runs, runs[1:], runs[2:], strict=False)
        if before.bic <= run.bic >= after.bic
    ]
    return max([runs[-1], *peaks], key=lambda run: run.bic).mixture


def nearest_means(normals: NDArray[np.float32], mixture: Mixture) -> NDArray[np.int32]:
    """(H, W): the component whose mean is nearest, counted from 1, or 0 without a normal."""
    classes = np.zeros(normals.shape[:2], np.int32)
    best = np.where(normals.any(axis=2), np.float32(-np.inf), np.float32(np.inf))
    for number, part in enumerate(mixture, 1):
        cosines = normals @ np.array(direction(part["mean_x"], part["mean_y"]), np.float32)
        classes[cosines > best] = number
        np.maximum(best, cosines, out=best)
    return classes
