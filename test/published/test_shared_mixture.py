"""The blocks of clustering/ that fit a mixture, against scikit-learn and plain formulas."""

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from range_seg_ros.clustering.components import bic, k_means, merge_close, spread_seeds
from range_seg_ros.clustering.directions import direction, projected
from range_seg_ros.clustering.em import COMPONENT, Samples, empty_posterior, improve

CENTRES = np.array([[0, 0], [0.4, 0.1], [-0.2, 0.5]])
LEAST_VARIANCE = 1e-4


def made(seed, spread=0.1):
    random = np.random.default_rng(seed)
    points = np.vstack([random.normal(centre, spread, (80, 2)) for centre in CENTRES])
    weights = random.integers(1, 5, len(points))
    x, y, weight = np.float32([*points.T, weights])
    mixture = np.array([(1 / 3, *centre, 0.02, 0, 0.02) for centre in CENTRES], COMPONENT)
    return Samples(x, y, weight, LEAST_VARIANCE), mixture, points.repeat(weights, axis=0)


def means(mixture):
    return np.column_stack([mixture["mean_x"], mixture["mean_y"]])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(3))
def test_em_and_bic_of_weighted_points_are_scikit_learns_of_repeated_ones(seed):
    samples, mixture, repeated = made(seed)
    posterior = empty_posterior(samples, 3)
    improve(samples, mixture, posterior, 8, -np.inf)
    theirs = GaussianMixture(
        3,
        reg_covar=LEAST_VARIANCE,
        max_iter=8,
        tol=0,
        weights_init=[1 / 3] * 3,
        means_init=CENTRES,
        precisions_init=[np.eye(2) / 0.02] * 3,
    ).fit(repeated)
    assert mixture["weight"] == pytest.approx(theirs.weights_, abs=1e-3)
    assert means(mixture) == pytest.approx(theirs.means_, abs=1e-3)
    for name, row, column in (("var_x", 0, 0), ("cov_xy", 0, 1), ("var_y", 1, 1)):
        assert mixture[name] == pytest.approx(theirs.covariances_[:, row, column], abs=1e-4)
    likelihood = improve(samples, mixture, posterior, 1, 0.0)
    assert bic(samples, 3, likelihood) == pytest.approx(-theirs.bic(repeated), abs=0.5)


def test_k_means_is_scikit_learns():
    samples, mixture, repeated = made(0, spread=0.2)
    k_means(samples, mixture, empty_posterior(samples, 3), 50)
    theirs = KMeans(3, init=CENTRES, n_init=1, tol=0).fit(repeated)
    assert means(mixture) == pytest.approx(theirs.cluster_centers_, abs=1e-5)


def test_seeds_go_to_the_clusters_that_have_none():
    mixture = np.zeros(8, COMPONENT)
    assert spread_seeds(made(0, spread=0.01)[0], mixture, 1, 0.1) == 3
    assert means(mixture[:3]) == pytest.approx(CENTRES[[0, 2, 1]], abs=0.04)


def test_merging_pools_the_moments_of_close_components_and_drops_starved_ones():
    rows = [(0.2, 0, 0), (0.001, 0.9, 0), (0.2, 0, 0.5), (0.6, 0.08, 0.04)]
    mixture = np.array([(*row, 0.01, 0, 0.01) for row in rows], COMPONENT)
    assert merge_close(mixture, np.cos(np.radians(8)), 0.01) == 2
    assert mixture[0].tolist() == pytest.approx((0.8, 0.06, 0.03, 0.0112, 0.0006, 0.0103))
    assert mixture[1].tolist() == (0.2, 0, 0.5, 0.01, 0, 0.01)


def test_a_projected_direction_comes_back():
    assert direction(*projected(0.48, -0.6, -0.64)) == pytest.approx((0.48, -0.6, -0.64))
