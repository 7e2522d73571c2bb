"""How many components a mixture of directions has, and where they start."""

import numpy as np

from range_seg_ros.clustering.directions import direction
from range_seg_ros.clustering.em import (
    Mixture,
    Posterior,
    Samples,
    maximisation,
    total_weight,
)
from range_seg_ros.kernels.compiled import Scalar, allocating_helper, routine

_PARAMETERS_PER_COMPONENT = 6  # a weight, a mean and a covariance


@routine
def spread_seeds(samples: Samples, mixture: Mixture, kept: int, least_distance: float) -> int:
    """Put each mean after the first `kept` on the sample farthest from the means before it.

    Stops when every sample is within `least_distance` of one. Returns how many means there are.
    """
    x, y = samples.x, samples.y
    squares = np.full(x.size, np.float32(1e9))
    for k in range(mixture.size):
        part = mixture[k]
        if k >= kept:
            farthest = 0
            for i in range(x.size):
                farthest = i if squares[i] > squares[farthest] else farthest
            if squares[farthest] < least_distance**2:
                return k
            part["mean_x"], part["mean_y"] = x[farthest], y[farthest]
        mean_x, mean_y = np.float32(part["mean_x"]), np.float32(part["mean_y"])
        for i in range(x.size):
            squares[i] = min(squares[i], (x[i] - mean_x) ** 2 + (y[i] - mean_y) ** 2)
    return mixture.size


@routine
def k_means(samples: Samples, mixture: Mixture, posterior: Posterior, steps: int) -> None:
    """From the means alone, fit each component in place to the samples that are nearest to it."""
    x, y, weight, _ = samples
    squares, owner = np.empty(x.size, np.float32), np.zeros(x.size, np.int32)
    for _ in range(steps):
        for i in range(x.size):
            squares[i] = 1e9
        for k in range(mixture.size):
            mean_x, mean_y = np.float32(mixture[k]["mean_x"]), np.float32(mixture[k]["mean_y"])
            for i in range(x.size):
                square = (x[i] - mean_x) ** 2 + (y[i] - mean_y) ** 2
                owner[i] = np.int32(k) if square < squares[i] else owner[i]
                squares[i] = min(squares[i], square)
        for k in range(mixture.size):
            for i in range(x.size):
                posterior.shares[k, i] = weight[i] * (owner[i] == k)
        maximisation(samples, mixture, posterior.shares)


@routine
def merge_close(mixture: Mixture, least_cosine: float, least_weight: float) -> int:
    """Pool components whose directions lie within an angle, and drop starved ones.

    Those that remain, one at least, move to the front. Returns their number.
    """
    kept = 0
    for k in range(mixture.size):
        part = mixture[k]
        if part["weight"] < least_weight and (kept > 0 or k < mixture.size - 1):
            continue
        x, y, z = direction(part["mean_x"], part["mean_y"])
        twin = kept
        for other in range(kept):
            ox, oy, oz = direction(mixture[other]["mean_x"], mixture[other]["mean_y"])
            if x * ox + y * oy + z * oz > least_cosine:
                twin = other
        if twin == kept:
            mixture[kept] = part
            kept += 1
        else:
            _pool(mixture[twin], part)
    return kept


@allocating_helper
def _pool(into: Scalar, part: Scalar) -> None:
    """Give one component the weight, mean and covariance of both."""
    into["weight"] += part["weight"]
    new = part["weight"] / into["weight"]
    dx, dy, old = part["mean_x"] - into["mean_x"], part["mean_y"] - into["mean_y"], 1 - new
    into["mean_x"] += new * dx
    into["mean_y"] += new * dy
    into["var_x"] = old * into["var_x"] + new * (part["var_x"] + old * dx * dx)
    into["cov_xy"] = old * into["cov_xy"] + new * (part["cov_xy"] + old * dx * dy)
    into["var_y"] = old * into["var_y"] + new * (part["var_y"] + old * dy * dy)


@routine
def bic(samples: Samples, components: int, log_likelihood: float) -> float:
    """The Bayesian information criterion. Higher is better."""
    free = _PARAMETERS_PER_COMPONENT * components - 1  # the weights add up to 1
    return 2 * log_likelihood - free * np.log(total_weight(samples))
