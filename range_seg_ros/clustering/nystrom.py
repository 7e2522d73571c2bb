"""Leading eigenvectors of the normalised affinity of all points, from a few landmarks."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Doubles
from range_seg_ros.kernels.compiled import kernel, routine, signed, subroutine

Columns: TypeAlias = Annotated[NDArray[np.float64], "dimensions, points"]
Square: TypeAlias = Annotated[NDArray[np.float64], "landmarks, landmarks"]

_LEAST_UNEXPLAINED = 1e-6  # of a landmark's own affinity; with less, it adds nothing to the others
_LEAST_DEGREE = 1e-12  # far from all landmarks an estimated degree can fall below zero
_DISCONNECTED = 1 - 1e-6  # an eigenvalue from here on belongs to a group apart from all others
_SWEEPS = 30  # Jacobi's method needs about five
_SETTLED = 1e-9  # off-diagonal size; the largest eigenvalue is 1


class _Memory(NamedTuple):
    """All zero to begin with."""

    factor: Columns  # G
    degrees: Doubles
    at_landmarks: Square  # G at the landmarks themselves
    products: Square  # of the rows of the normalised G
    vectors: Square  # the eigenvectors of that, as rows


@routine
def embed(points: Columns, weights: Doubles, landmarks: Columns, dimensions: int) -> Columns:
    """The leading eigenvectors, (dimensions, points).

    There are fewer if the affinities' rank is lower. There are more if the points fall into more
    groups that have no affinity at all, since their eigenvalues are equal.

    `points` is (features, points) and `landmarks` is (features, landmarks). `weights`, (points,),
    says how many equal points each stands for.

    The affinity of two points is a Gaussian of their distance, with a deviation of 1.
    With A the affinities among the landmarks and C those to all points, the whole affinity matrix
    is about C' inv(A) C = G' G. The paper takes G from the symmetric root of A. Any root gives the
    same eigenvectors, and Cholesky's saves one of its two eigenproblems.
    """
    count, size = points.shape[1], landmarks.shape[1]
    square = size, size
    memory = _Memory(
        np.zeros((size, count)),
        np.zeros(count),
        np.zeros(square),
        np.zeros(square),
        np.zeros(square),
    )
    embedding = np.zeros((size, count))
    return embedding[: _embed((points, weights, landmarks), dimensions, memory, embedding)]


@kernel
def _embed(
    given: tuple[Columns, Doubles, Columns], dimensions: int, memory: _Memory, embedding: Columns
) -> int:
    """Returns how many rows it has written."""
    points, weights, landmarks = given
    factor, degrees, at_landmarks, small, vectors = memory
    count, rank = points.shape[1], signed(0)
    for k in range(landmarks.shape[1]):
        unexplained = 1.0
        for m in range(rank):
            unexplained -= at_landmarks[m, k] * at_landmarks[m, k]
        if unexplained > _LEAST_UNEXPLAINED:
            landmark, earlier = landmarks[:, k], at_landmarks[:rank, k]
            _add_row(at_landmarks, landmarks, landmark, earlier, unexplained)
            _add_row(factor, points, landmark, earlier, unexplained)
            rank += 1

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

    for k in range(rank):
        for m in range(k + 1):
            total = 0.0
            for i in range(count):
                total += factor[k, i] * factor[m, i] * weights[i]
            small[k, m] = small[m, k] = total
    _diagonalise(small, rank, vectors)

    for row in range(rank):
        best = 0
        for k in range(rank):
            best = k if small[k, k] > small[best, best] else best
        if row >= dimensions and small[best, best] < _DISCONNECTED:
            return row
        scale = 1 / np.sqrt(max(small[best, best], _SETTLED))
        small[best, best] = -np.inf
        for k in range(rank):
            for i in range(count):
                embedding[row, i] += factor[k, i] * vectors[best, k] * scale
    return rank


@subroutine
def _add_row(
    factor: Columns, points: Columns, landmark: Doubles, earlier: Doubles, unexplained: float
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


@subroutine
def _diagonalise(matrix: Square, size: int, vectors: Square) -> None:
    """Jacobi's method on the first `size` rows and columns. Eigenvalues stay on the diagonal.

    At this size it is faster than a call to LAPACK, and it wakes no thread pool.
    """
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
