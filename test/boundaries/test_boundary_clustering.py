"""The steps of the spectral method, each against an independent reference."""

import numpy as np
import pytest
from plain_scenes import view
from scipy.linalg import subspace_angles
from sklearn.cluster import KMeans
from sklearn.manifold import spectral_embedding
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import normalize

from range_seg_ros.boundaries.deciding import binned, is_boundary, weighted_points
from range_seg_ros.boundaries.detect import clustering_of, scales_of
from range_seg_ros.boundaries.drops import DROP
from range_seg_ros.boundaries.features import Features, measure_features
from range_seg_ros.clustering.landmarks import choose_landmarks
from range_seg_ros.clustering.nystrom import embed
from range_seg_ros.clustering.two_means import two_means
from range_seg_ros.config import Config
from range_seg_ros.evaluation.rendering import render, tabletop


@pytest.fixture(scope="module")
def histogram():
    sample = render(tabletop(3), "stereo", size=(320, 240))
    seen = view(sample.depth, sample.camera)
    features = measure_features(
        seen.working.inverse, seen.cell_map.noise, scales_of(seen.working, Config())
    )
    points, weights = weighted_points(binned(features)[1])
    return points, np.ceil(weights)


def affinities(a, b):
    return rbf_kernel(a.T, b.T, gamma=0.5)


def chi_square(a, b):
    return sum((p - q) ** 2 / (p + q) for p, q in zip(a, b, strict=True))


@pytest.mark.parametrize("seed", range(3))
def test_landmarks_follow_the_published_set_distance(seed):
    points = np.random.default_rng(seed).random((2, 14))
    left, chosen = list(map(tuple, points.T)), []

    def set_distance(point):
        to_chosen = np.mean([chi_square(point, other) for other in chosen] or [0])
        others = [other for other in left if other != point]
        return to_chosen + np.mean([chi_square(a, b) for a in [*chosen, point] for b in others])

    for _ in range(6):
        chosen.append(max(left, key=set_distance))
        left.remove(chosen[-1])
    assert list(map(tuple, choose_landmarks(points, 6).T)) == chosen


@pytest.mark.parametrize(
    ("landmarks", "dimensions", "degrees"), [(Config().boundary_landmarks, 2, 2), (100, 4, 1)]
)
def test_embedding_of_bins_is_scikit_learns_of_their_pixels(
    histogram, landmarks, dimensions, degrees
):
    points, weights = histogram
    pixels = np.repeat(np.arange(len(weights)), weights.astype(int))
    expected = spectral_embedding(
        affinities(points[:, pixels], points[:, pixels]),
        n_components=dimensions,
        drop_first=False,
        random_state=0,
    )
    found = embed(points, weights, choose_landmarks(points, landmarks), dimensions)[:, pixels].T
    # scikit-learn divides by the root of the degree, which the first eigenvector is.
    found = found / found[:, :1]
    assert np.degrees(subspace_angles(found, expected)).max() < degrees


def test_embedding_is_the_published_nystrom_formula():
    points = np.random.default_rng(0).uniform(0, 3, (2, 60))
    a, b = affinities(points[:, :7], points[:, :7]), affinities(points[:, :7], points[:, 7:])
    degrees = np.r_[a.sum(1) + b.sum(1), b.sum(0) + b.T @ np.linalg.solve(a, b.sum(1))]
    a = a / np.sqrt(np.outer(degrees[:7], degrees[:7]))
    b = b / np.sqrt(np.outer(degrees[:7], degrees[7:]))
    values, vectors = np.linalg.eigh(a)
    root = vectors / np.sqrt(values) @ vectors.T
    values, vectors = np.linalg.eigh(a + root @ b @ b.T @ root)
    expected = (np.r_[a, b.T] @ root @ vectors / np.sqrt(values))[:, :-6:-1]

    found = embed(points, np.ones(60), points[:, :7].copy(), 5)
    np.testing.assert_allclose(abs(found @ expected), np.eye(5), atol=1e-6)


def test_groups_without_affinity_each_get_an_eigenvector():
    points, weights = np.array([[0.0, 10, 10], [0, 0, 10]]), np.array([5000.0, 70, 300])
    embedding = embed(points, weights, points, 2)
    assert len(embedding) == 3
    assert two_means(embedding, weights).tolist() == [False, True, True]


def test_two_means_is_scikit_learns(histogram):
    points, weights = histogram
    embedding = embed(points, weights, choose_landmarks(points, 8), 2)
    rows = normalize(embedding.T)
    start = np.array([rows[0], np.average(rows[1:], 0, weights[1:])])
    expected = KMeans(2, init=start, n_init=1, tol=0).fit(rows, sample_weight=weights)
    assert np.array_equal(two_means(embedding, weights), expected.labels_ == 1)


def boundary_gaps(counts):
    """Which of the pairs of a sharp and a tallest gap the clustering calls boundaries."""
    gaps = np.repeat(np.float32(list(counts)), list(counts.values()), axis=0)
    chosen = is_boundary(
        Features(np.zeros(len(gaps), DROP), *gaps.T.copy()), clustering_of(Config())
    )
    return set(map(tuple, gaps[chosen].tolist()))


def test_a_low_step_counts_unless_it_is_faint_for_its_frame():
    low, deep = (1.125, 1.125), (20, 20)
    assert boundary_gaps({low: 1000}) == {low}
    assert boundary_gaps({low: 50, deep: 1000}) == {deep}


def test_a_ramp_is_a_step_in_a_blurred_frame_and_a_slope_in_a_sharp_one():
    ramp, deep_ramp, sharp = (0, 1.75), (1, 20), (20, 20)
    assert boundary_gaps({ramp: 50, deep_ramp: 1000}) == {ramp, deep_ramp}
    assert boundary_gaps({ramp: 50, sharp: 1000}) == {sharp}


def test_the_guard_refuses_a_faint_second_group():
    assert boundary_gaps({(0.6, 0.6): 300, (0.8, 0.8): 100}) == set()


def test_the_tail_of_the_noise_is_refused_and_a_clear_step_beside_it_is_not():
    tail, step = (1.5, 1.5), (3, 3)
    assert boundary_gaps({tail: 100, step: 10}) == {tail, step}
    assert boundary_gaps({(0.75, 0.75): 1000, tail: 100, step: 10}) == {step}
