"""Leading eigenvectors of the normalised affinity of all points, from a few landmarks."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.compiled import helper, kernel

_LEAST_NEWS = 1e-6  # of its own affinity; a landmark that the others explain this well is skipped
_LEAST_DEGREE = 1e-12  # far from all landmarks an estimated degree can fall below zero
_SWEEPS = 30  # Jacobi's method needs about five
_SETTLED = 1e-9  # off-diagonal size; the largest eigenvalue is 1


@kernel
def embed(
    points: NDArray[np.float64],
    weights: NDArray[np.float64],
    landmarks: NDArray[np.float64],
    dimensions: int,
) -> NDArray[np.float64]:
    """The leading eigenvectors as rows. A point, a column, stands for `weights` equal pixels.

    The affinity of two points is a Gaussian of their distance, with a deviation of 1.
    With A the affinities among the landmarks and C those to all points, the whole affinity matrix
    is about C' inv(A) C = G' G. The paper takes G from the symmetric root of A. Any root gives the
    same eigenvectors, and Cholesky's saves one of its two eigenproblems.
    """
    count = points.shape[1]
    factor = np.zeros((landmarks.shape[1], count))
    rank = _factorise(points, landmarks, factor)

    degrees = np.zeros(count)
    for k in range(rank):
        total = 0.0
        for i in range(count):
            total += factor[k, i] * weights[i]
        for i in range(count):
            degrees[i] += factor[k, i] * total
    for i in range(count):
        scale = 1 / np.sqrt(max(degrees[i], _LEAST_DEGREE))
        for k in range(rank):
            factor[k, i] *= scale

    small = np.zeros((rank, rank))
    for k in range(rank):
        for m in range(k + 1):
            total = 0.0
            for i in range(count):
                total += factor[k, i] * factor[m, i] * weights[i]
            small[k, m] = small[m, k] = total
    vectors = _diagonalise(small)

    embedding = np.zeros((min(dimensions, rank), count))
    for row in range(len(embedding)):
        best = 0
        for k in range(rank):
            best = k if small[k, k] > small[best, best] else best
        scale = 1 / np.sqrt(max(small[best, best], _SETTLED))
        small[best, best] = -np.inf
        for k in range(rank):
            for i in range(count):
                embedding[row, i] += factor[k, i] * vectors[best, k] * scale
    return embedding


@helper
def _factorise(
    points: NDArray[np.float64], landmarks: NDArray[np.float64], factor: NDArray[np.float64]
) -> int:
    """Fill the rows of G, one per landmark that adds something, and return their number."""
    own = np.zeros((landmarks.shape[1], landmarks.shape[1]))  # G at the landmarks themselves
    rank = 0
    for k in range(landmarks.shape[1]):
        news = 1.0
        for m in range(rank):
            news -= own[m, k] * own[m, k]
        if news > _LEAST_NEWS:
            _add_row(own, landmarks, landmarks[0, k], landmarks[1, k], own, k, rank, news)
            _add_row(factor, points, landmarks[0, k], landmarks[1, k], own, k, rank, news)
            rank += 1
    return rank


@helper
def _add_row(
    factor: NDArray[np.float64],
    points: NDArray[np.float64],
    first: float,
    second: float,
    own: NDArray[np.float64],
    landmark: int,
    row: int,
    news: float,
) -> None:
    for i in range(points.shape[1]):
        a, b = points[0, i] - first, points[1, i] - second
        value = np.exp(-0.5 * (a * a + b * b))
        for m in range(row):
            value -= own[m, landmark] * factor[m, i]
        factor[row, i] = value / np.sqrt(news)


@helper
def _diagonalise(matrix: NDArray[np.float64]) -> NDArray[np.float64]:
    """Jacobi's method: leaves the eigenvalues on the diagonal, and returns eigenvectors as rows.

    At this size it is faster than a call to LAPACK, and it wakes no thread pool.
    """
    size = len(matrix)
    vectors = np.zeros((size, size))
    for p in range(size):
        vectors[p, p] = 1
    for _ in range(_SWEEPS):
        settled = True
        for p in range(size):
            for q in range(p):
                off = matrix[p, q]
                if abs(off) < _SETTLED:
                    continue
                settled = False
                ratio = (matrix[q, q] - matrix[p, p]) / (2 * off)
                tan = (1 if ratio >= 0 else -1) / (abs(ratio) + np.sqrt(ratio * ratio + 1))
                cos = 1 / np.sqrt(tan * tan + 1)
                sin = tan * cos
                at_p, at_q = matrix[p, p] - tan * off, matrix[q, q] + tan * off
                for k in range(size):
                    a, b = matrix[k, p], matrix[k, q]
                    matrix[k, p], matrix[k, q] = cos * a - sin * b, sin * a + cos * b
                    a, b = vectors[p, k], vectors[q, k]
                    vectors[p, k], vectors[q, k] = cos * a - sin * b, sin * a + cos * b
                for k in range(size):
                    matrix[p, k], matrix[q, k] = matrix[k, p], matrix[k, q]
                matrix[p, p], matrix[q, q] = at_p, at_q
                matrix[p, q] = matrix[q, p] = 0
        if settled:
            break
    return vectors
