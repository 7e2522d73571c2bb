"""Expectation-maximisation for a mixture of two-dimensional Gaussians."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import Scalar, helper, kernel

# A component is one row of these.
WEIGHT, MEAN_X, MEAN_Y, VAR_X, COV_XY, VAR_Y = range(6)

# Added to every variance: (half a degree)^2. A noise-free plane would otherwise have none.
LEAST_VARIANCE = 7.6e-5
_NEGLIGIBLE = -16.0  # log of a responsibility too small to count


@helper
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


@helper
def expect(x: NDArray, y: NDArray, components: NDArray, count: int, shares: NDArray) -> float:
    """Fill shares[k] with responsibilities and shares[-1] with each sample's best log density.

    Returns the log-likelihood.
    """
    peak, total = shares[shares.shape[0] - 1], shares[shares.shape[0] - 2]
    for i in range(x.size):
        peak[i], total[i] = -1e30, 0
    for k in range(count):
        row, share = components[k], shares[k]
        determinant = row[VAR_X] * row[VAR_Y] - row[COV_XY] ** 2
        height = np.float32(np.log(row[WEIGHT] / (2 * np.pi * np.sqrt(determinant))))
        xx = np.float32(0.5 * row[VAR_Y] / determinant)
        xy = np.float32(-row[COV_XY] / determinant)
        yy = np.float32(0.5 * row[VAR_X] / determinant)
        mean_x, mean_y = np.float32(row[MEAN_X]), np.float32(row[MEAN_Y])
        for i in range(x.size):
            dx, dy = x[i] - mean_x, y[i] - mean_y
            density = height - (dx * (xx * dx + xy * dy) + yy * dy * dy)
            share[i], peak[i] = density, max(peak[i], density)
    for k in range(count):
        share = shares[k]
        for i in range(x.size):
            share[i] = _exp(max(share[i] - peak[i], np.float32(_NEGLIGIBLE)))
            total[i] += share[i]
    likelihood, product = 0.0, 1.0
    for i in range(x.size):
        likelihood, product = likelihood + peak[i], product * total[i]
        if product > 1e200:  # one logarithm serves many samples
            likelihood, product = likelihood + np.log(product), 1.0
    for k in range(count):
        share = shares[k]
        for i in range(x.size):
            share[i] /= total[i]
    return likelihood + np.log(product)


@helper
def maximise(x: NDArray, y: NDArray, components: NDArray, count: int, shares: NDArray) -> None:
    """Refit every component to the samples that it is responsible for."""
    for k in range(count):
        row, share = components[k], shares[k]
        mean_x, mean_y = np.float32(row[MEAN_X]), np.float32(row[MEAN_Y])
        n = sx = sy = sxx = sxy = syy = np.float32(0)
        for i in range(x.size):
            dx, dy = x[i] - mean_x, y[i] - mean_y
            wx, wy = share[i] * dx, share[i] * dy
            n, sx, sy = n + share[i], sx + wx, sy + wy
            sxx, sxy, syy = sxx + wx * dx, sxy + wx * dy, syy + wy * dy
        mass = n + 1e-9
        shift_x, shift_y = sx / mass, sy / mass
        row[WEIGHT], row[MEAN_X], row[MEAN_Y] = mass / x.size, mean_x + shift_x, mean_y + shift_y
        row[VAR_X] = sxx / mass - shift_x * shift_x + LEAST_VARIANCE
        row[COV_XY] = sxy / mass - shift_x * shift_y
        row[VAR_Y] = syy / mass - shift_y * shift_y + LEAST_VARIANCE


@kernel
def run_em(
    x: NDArray,
    y: NDArray,
    components: NDArray,
    count: int,
    shares: NDArray,
    steps: int,
    gain: float,
) -> float:
    """Improve components[:count] until a step gains less than `gain` nats a sample.

    `shares` is scratch memory of count + 2 rows. Returns the log-likelihood before the last step.
    """
    likelihood = -np.inf
    for _ in range(steps):
        before, likelihood = likelihood, expect(x, y, components, count, shares)
        maximise(x, y, components, count, shares)
        if likelihood - before < gain * x.size:
            break
    return likelihood
