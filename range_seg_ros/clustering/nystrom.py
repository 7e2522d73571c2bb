"""Leading eigenvectors of the normalised affinity of all points, from a few landmarks."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.compiled import allocating_helper, allocating_kernel

_LEAST_UNEXPLAINED = 1e-6  # of a landmark's own affinity; with less, it adds nothing to the others
_LEAST_DEGREE = 1e-12  # far from all landmarks an estimated degree can fall below zero
_SWEEPS = 30  # Jacobi's method needs about five
_SETTLED = 1e-9  # off-diagonal size; the largest eigenvalue is 1


@allocating_kernel
def embed(
    points: NDArray[np.float64],
    weights: NDArray[np.float64],
    landmarks: NDArray[np.float64],
    dimensions: int,
) -> NDArray[np.float64]:
    """The leading eigenvectors, (at most `dimensions`, points).

    `points` is (features, points) and `landmarks` is (features, landmarks). `weights`, (points,),
    says how many equal points each stands for.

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


@allocating_helper
def _factorise(
    points: NDArray[np.float64], landmarks: NDArray[np.float64], factor: NDArray[np.float64]
) -> int:
    """Fill the rows of G, one per landmark that adds something, and return their number."""
    own = np.zeros((landmarks.shape[1], landmarks.shape[1]))  # G at the landmarks themselves
    rank = 0
    for k in range(landmarks.shape[1]):
        unexplained = 1.0
        for m in range(rank):
            unexplained -= own[m, k] * own[m, k]
        if unexplained > _LEAST_UNEXPLAINED:
            landmark, earlier = landmarks[:, k], own[:rank, k]
            _add_row(own, landmarks, landmark, earlier, unexplained)
            _add_row(factor, points, landmark, earlier, unexplained)
            rank += 1
    return rank


@allocating_helper
def _add_row(
    factor: NDArray[np.float64],
    points: NDArray[np.float64],
    landmark: NDArray[np.float64],
    earlier: NDArray[np.float64],
    unexplained: float,
) -> None:
    """One step of Cholesky's method. `earlier` holds the rows so far, at this landmark."""
    row = earlier.size
    for i in range(points.shape[1]):
        squares = 0.0
        for feature in range(landmark.size):
            squares += (points[feature, i] - landmark[feature]) ** 2
        value = np.exp(-0.5 * squares)
        for m in range(row):
            value -= earlier[m] * factor[m, i]
        factor[row, i] = value / np.sqrt(unexplained)


@allocating_helper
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
