import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from range_seg_ros import Config
from range_seg_ros.cells import CellFitter
from range_seg_ros.clustering import em
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.frame import read_frame
from range_seg_ros.noise import measure_noise
from range_seg_ros.surfaces import mixture
from range_seg_ros.surfaces.classes import classify
from range_seg_ros.surfaces.normals import find_normals
from range_seg_ros.surfaces.regions import connect_regions
from range_seg_ros.surfaces.sheet import LEVEL, NX, NZ, Sheet


def run(points, components, steps):
    x, y = np.ascontiguousarray(points.T, np.float32)
    shares = np.empty((len(components) + 2, len(x)), np.float32)
    return em.run_em(x, y, components, len(components), shares, steps, -np.inf)


def sheet_with_normals(sample):
    frame = read_frame(sample.depth, sample.camera, Config())
    cells = CellFitter().fit_cells(frame)
    sheet = Sheet(cells.grid, frame.inverse.size)
    find_normals(sheet, cells, measure_noise(cells, frame.depth_step), True)
    return sheet


def directions(components):
    x, y = components[:, em.MEAN_X], components[:, em.MEAN_Y]
    half = (x**2 + y**2) / 4
    return np.column_stack([x * np.sqrt(1 - half), y * np.sqrt(1 - half), 2 * half - 1])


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
        reg_covar=em.LEAST_VARIANCE,
        max_iter=10,
        tol=0,
        weights_init=[0.25] * 4,
        means_init=means,
        precisions_init=[np.eye(2) / 0.02] * 4,
    ).fit(points)
    assert ours[:, em.WEIGHT] == pytest.approx(theirs.weights_, abs=1e-3)
    assert ours[:, 1:3] == pytest.approx(theirs.means_, abs=1e-3)
    assert ours[:, 3:] == pytest.approx(theirs.covariances_.reshape(4, 4)[:, [0, 1, 3]], abs=1e-4)
    assert run(points, ours, 1) == pytest.approx(theirs.score(points) * len(points), abs=0.5)


def test_em_survives_samples_that_are_all_the_same():
    components = np.array([[0.5, 0.1, 0.2, 0.01, 0.0, 0.01], [0.5, -0.9, 0.9, 0.01, 0.0, 0.01]])
    assert np.isfinite(run(np.tile([0.1, 0.2], (64, 1)), components, 20))
    assert np.isfinite(components).all()
    assert components[:, 3] == pytest.approx(em.LEAST_VARIANCE, rel=0.01)


@pytest.mark.parametrize("start", ["cold", "from another scene"])
def test_every_large_flat_face_gets_a_component(start):
    previous = mixture.NO_MIXTURE
    if start != "cold":
        previous = mixture.fit_mixture(sheet_with_normals(render(tabletop(9))), previous, Config())
    sample = render(tabletop(1, ["box", "box", "wedge"]), "ideal")
    means = directions(mixture.fit_mixture(sheet_with_normals(sample), previous, Config()))
    large = [k for k in sample.shapes if (sample.surfaces == k).sum() > 1500]
    assert len(large) >= 6
    for label in large:
        assert (means @ sample.shapes[label].normal).max() > np.cos(np.radians(8))


def test_insertion_gives_unexplained_normals_a_component():
    random = np.random.default_rng(0)
    points = np.vstack([random.normal(0, 0.01, (250, 2)), random.normal(0.8, 0.01, (3, 2))])
    x, y = np.ascontiguousarray(points.T, np.float32)
    farthest = {}
    for insert in (False, True):
        components = np.zeros((2, 5, 6))
        count = mixture._search(x, y, mixture.NO_MIXTURE, components, 1, 0.99, insert)
        farthest[insert] = components[1, :count, em.MEAN_X].max()
    assert farthest[False] < 0.1
    assert farthest[True] == pytest.approx(0.8, abs=0.02)


def test_cells_take_the_nearest_mean_and_regions_keep_to_one_class():
    sheet = sheet_with_normals(render(tabletop(2), "stereo"))
    components = mixture.fit_mixture(sheet, mixture.NO_MIXTURE, Config())
    classify(sheet, components, False)
    has_normal = sheet.cells[LEVEL] > 0
    cosines = directions(components) @ sheet.cells[NX : NZ + 1, has_normal]
    chosen = np.take_along_axis(cosines, sheet.classes[None, has_normal], 0)[0]
    assert chosen == pytest.approx(cosines.max(axis=0), abs=1e-4)
    without_prior = len(connect_regions(sheet, True))
    inside = sheet.owner > 0
    pairs = np.unique(np.stack([sheet.owner[inside], sheet.classes[inside]]), axis=1)
    assert pairs.shape[1] == without_prior - 1
    borders = np.count_nonzero(np.diff(sheet.classes))
    classify(sheet, components, True)
    assert np.count_nonzero(np.diff(sheet.classes)) < borders
