"""Expectation-maximisation for a mixture of two-dimensional Gaussians."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import (
    Scalar,
    allocating_helper,
    preparer,
    routine,
)

COMPONENT = np.dtype(
    [(name, np.float64) for name in ("weight", "mean_x", "mean_y", "var_x", "cov_xy", "var_y")]
)
Mixture: TypeAlias = NDArray[np.void]  # (components,) of COMPONENT

_NEGLIGIBLE = -16.0  # log of a responsibility too small to count


class Samples(NamedTuple):
    """Points in the plane. The arrays have the shape (samples,)."""

    x: NDArray[np.float32]
    y: NDArray[np.float32]
    weight: NDArray[np.float32]  # how many equal points a sample stands for
    least_variance: float  # added to every component's, which keeps it from collapsing on a point


class Posterior(NamedTuple):
    """What the components make of each sample."""

    shares: NDArray[np.float32]  # (components or more, samples); a sample's add up to its weight
    peak: NDArray[np.float32]  # (samples,) log density under the likeliest component
    total: NDArray[np.float32]  # (samples,) density under all components, over that peak


@preparer
def empty_posterior(samples: Samples, most_components: int) -> Posterior:
    count = samples.x.size
    shares = np.empty((most_components, count), np.float32)
    return Posterior(shares, np.empty(count, np.float32), np.empty(count, np.float32))


@allocating_helper
def total_weight(samples: Samples) -> float:
    total = 0.0
    for i in range(samples.weight.size):
        total += samples.weight[i]
    return total


@allocating_helper
def _exp(x: Scalar) -> Scalar:
    """exp for -16 <= x <= 0 to 1e-4, as a series squared five times, which vectorises."""
    t = np.float32(x) * np.float32(1 / 32)
    y = np.float32(1 / 24) + t * np.float32(1 / 120)
    y = np.float32(1) + t * (
        np.float32(1) + t * (np.float32(1 / 2) + t * (np.float32(1 / 6) + t * y))
    )
    for _ in range(5):
        y *= y
    return y


@allocating_helper
def expectation(samples: Samples, mixture: Mixture, posterior: Posterior) -> float:
    """Fill the posterior, and return the log-likelihood."""
    x, y, weight, _ = samples
    shares, peak, total = posterior
    for i in range(x.size):
        peak[i], total[i] = -1e30, 0
    for k in range(mixture.size):
        part, share = mixture[k], shares[k]
        determinant = part["var_x"] * part["var_y"] - part["cov_xy"] ** 2
        height = np.float32(np.log(part["weight"] / (2 * np.pi * np.sqrt(determinant))))
        xx = np.float32(0.5 * part["var_y"] / determinant)
        xy = np.float32(-part["cov_xy"] / determinant)
        yy = np.float32(0.5 * part["var_x"] / determinant)
        mean_x, mean_y = np.float32(part["mean_x"]), np.float32(part["mean_y"])
        for i in range(x.size):
            dx, dy = x[i] - mean_x, y[i] - mean_y
            density = height - (dx * (xx * dx + xy * dy) + yy * dy * dy)
            share[i], peak[i] = density, max(peak[i], density)
    for k in range(mixture.size):
        share = shares[k]
        for i in range(x.size):
            share[i] = _exp(max(share[i] - peak[i], np.float32(_NEGLIGIBLE)))
            total[i] += share[i]
    for k in range(mixture.size):
        share = shares[k]
        for i in range(x.size):
            share[i] = share[i] / total[i] * weight[i]
    likelihood = 0.0
    for i in range(x.size):
        likelihood += weight[i] * (peak[i] + np.log(total[i]))
    return likelihood


@allocating_helper
def maximisation(samples: Samples, mixture: Mixture, shares: NDArray[np.float32]) -> None:
    """Refit every component to its shares of the samples, as a Posterior holds them."""
    x, y, whole = samples.x, samples.y, total_weight(samples)
    for k in range(mixture.size):
        part, share = mixture[k], shares[k]
        mean_x, mean_y = np.float32(part["mean_x"]), np.float32(part["mean_y"])
        n = sx = sy = sxx = sxy = syy = np.float32(0)
        for i in range(x.size):
            dx, dy = x[i] - mean_x, y[i] - mean_y
            wx, wy = share[i] * dx, share[i] * dy
            n, sx, sy = n + share[i], sx + wx, sy + wy
            sxx, sxy, syy = sxx + wx * dx, sxy + wx * dy, syy + wy * dy
        mass = n + 1e-9
        shift_x, shift_y = sx / mass, sy / mass
        part["weight"] = mass / whole
        part["mean_x"], part["mean_y"] = mean_x + shift_x, mean_y + shift_y
        part["var_x"] = sxx / mass - shift_x * shift_x + samples.least_variance
        part["cov_xy"] = sxy / mass - shift_x * shift_y
        part["var_y"] = syy / mass - shift_y * shift_y + samples.least_variance


@routine
def improve(
    samples: Samples, mixture: Mixture, posterior: Posterior, steps: int, least_gain: float
) -> float:
    """Run EM on the mixture in place, until a step gains less than `least_gain` nats a point.

    Returns the log-likelihood before the last step, to which the posterior belongs too.
    """
    likelihood, enough = -np.inf, least_gain * total_weight(samples)
    for _ in range(steps):
        before, likelihood = likelihood, expectation(samples, mixture, posterior)
        maximisation(samples, mixture, posterior.shares)
        if likelihood - before < enough:
            break
    return likelihood
