import numpy as np
import pytest
from plain_scenes import view
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from range_seg_ros import Config
from range_seg_ros.clustering import em
from range_seg_ros.clustering.directions import direction, projected
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.surfaces import classes, mixture
from range_seg_ros.surfaces.connecting import connect_regions
from range_seg_ros.surfaces.regions import no_regions

LEAST_VARIANCE = 7.6e-5


def samples_of(points):
    x, y = np.ascontiguousarray(points.T, np.float32)
    return em.Samples(x, y, np.ones_like(x), LEAST_VARIANCE)


def run(points, rows, steps):
    samples, components = samples_of(points), rows.reshape(-1).view(em.COMPONENT)
    return em.improve(samples, components, em.empty_posterior(samples, len(rows)), steps, -np.inf)


def cells_of(sample):
    return view(sample.depth, sample.camera).cell_map


def directions(components):
    return np.array([direction(part["mean_x"], part["mean_y"]) for part in components])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("seed", range(5))
def test_em_takes_the_same_steps_as_scikit_learn(seed):
    random = np.random.default_rng(seed)
    centres = random.uniform(-0.6, 0.6, (4, 2))
    points = np.vstack(
        [c + random.normal(size=(150, 2)) @ random.normal(0, 0.08, (2, 2)) for c in centres]
    )
    means = centres + random.normal(0, 0.05, centres.shape)
    ours = np.array([[0.25, *mean, 0.02, 0.0, 0.02] for mean in means])
    run(points, ours, 10)
    theirs = GaussianMixture(
        4,
        reg_covar=LEAST_VARIANCE,
        max_iter=10,
        tol=0,
        weights_init=[0.25] * 4,
        means_init=means,
        precisions_init=[np.eye(2) / 0.02] * 4,
    ).fit(points)
    assert ours[:, 0] == pytest.approx(theirs.weights_, abs=1e-3)
    assert ours[:, 1:3] == pytest.approx(theirs.means_, abs=1e-3)
    assert ours[:, 3:] == pytest.approx(theirs.covariances_.reshape(4, 4)[:, [0, 1, 3]], abs=1e-4)
    assert run(points, ours, 1) == pytest.approx(theirs.score(points) * len(points), abs=0.5)


def test_em_survives_samples_that_are_all_the_same():
    components = np.array([[0.5, 0.1, 0.2, 0.01, 0.0, 0.01], [0.5, -0.9, 0.9, 0.01, 0.0, 0.01]])
    assert np.isfinite(run(np.tile([0.1, 0.2], (64, 1)), components, 20))
    assert np.isfinite(components).all()
    assert components[:, 3] == pytest.approx(LEAST_VARIANCE, rel=0.01)


@pytest.mark.parametrize("start", ["cold", "from another scene"])
def test_every_large_flat_face_gets_a_component(start):
    previous = mixture.NO_MIXTURE
    if start != "cold":
        previous = mixture.fit_mixture(cells_of(render(tabletop(9))), previous, Config())
    sample = render(tabletop(1, ["box", "box", "wedge"]), "ideal")
    means = directions(mixture.fit_mixture(cells_of(sample), previous, Config()))
    large = [k for k in sample.shapes if (sample.surfaces == k).sum() > 1500]
    assert len(large) >= 6
    for label in large:
        assert (means @ sample.shapes[label].normal).max() > np.cos(np.radians(8))


def test_insertion_gives_unexplained_normals_a_component(monkeypatch):
    random = np.random.default_rng(0)
    points = np.vstack([random.normal(0, 0.01, (250, 2)), random.normal(0.8, 0.01, (3, 2))])
    monkeypatch.setattr(mixture, "_sample_normals", lambda *_: samples_of(points))
    fitted = mixture.fit_mixture(None, mixture.NO_MIXTURE, Config(surface_components=1))
    assert fitted["mean_x"].max() == pytest.approx(0.8, abs=0.02)


def test_cells_take_the_likeliest_component_or_their_neighbours_and_regions_keep_to_one():
    cell_map = cells_of(render(tabletop(2), "stereo"))
    components = mixture.fit_mixture(cell_map, mixture.NO_MIXTURE, Config())
    chosen, normals = (
        classes.classify(cell_map, components, cell_map.normals.level),
        cell_map.normals,
    )
    points = np.column_stack(projected(normals.x, normals.y, normals.z))
    densities = [
        np.log(weight)
        + multivariate_normal(
            (x, y), np.array([[xx, xy], [xy, yy]]) + classes._BLUR * np.eye(2)
        ).logpdf(points)
        for weight, x, y, xx, xy, yy in components.tolist()
    ]
    likeliest = np.where(normals.level > 0, np.argmax(densities, axis=0), classes.NO_CLASS)
    swayed = np.flatnonzero(chosen != likeliest)
    assert 0 < len(swayed) < 0.1 * len(chosen)
    assert np.mean(chosen[swayed] == chosen[swayed - 1]) > 0.97
    assert np.count_nonzero(np.diff(chosen)) < np.count_nonzero(np.diff(likeliest))
    owner = connect_regions(cell_map, chosen, no_regions(chosen.size, 1)).owner
    owners = np.unique(np.stack([owner, chosen])[:, owner > 0], axis=1)[0]
    assert len(owners) == len(set(owners)) > 5
