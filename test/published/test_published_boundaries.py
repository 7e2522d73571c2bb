import numpy as np
import pytest
from made_shapes import render_shape

from range_seg_ros.evaluation.boundary_scores import BoundaryScore, score_boundaries
from range_seg_ros.evaluation.folder import read_folder
from range_seg_ros.published.boundaries import fast_corners, published_boundaries
from range_seg_ros.published.features import occlusion_features

ROWS, COLUMNS = np.indices((60, 80))


def f_score(samples, config):
    total = BoundaryScore()
    for sample in samples:
        mask = published_boundaries(np.nan_to_num(1 / sample.metres), config)
        total += score_boundaries(sample.boundary, mask, 0)
    return total.f


def test_features_are_the_papers_formulas():
    random = np.random.default_rng(0)
    depth = np.float32(random.uniform(1, 2, (9, 11)) * (random.random((9, 11)) > 0.2))
    features = np.array(occlusion_features(depth))
    for (row, column), own in np.ndenumerate(depth):
        around = np.pad(depth, 1)[row : row + 3, column : column + 3]
        deeper = around[around > own]
        expected = (deeper.max() - own, deeper.std()) if own and deeper.size else (0, 0)
        assert features[:, row, column] == pytest.approx(expected, abs=1e-4)


def test_candidates_lie_at_the_corners_of_a_block():
    block = (abs(ROWS - 30) <= 10) & (abs(COLUMNS - 40) <= 20)
    offsets = np.argwhere(fast_corners(np.float32(2 - block))) - (30, 40)
    assert abs(abs(offsets) - (10, 20)).max() <= 2
    assert len(np.unique(np.sign(offsets), axis=0)) == 4


@pytest.mark.parametrize("slope", [0, 0.001])
@pytest.mark.parametrize("distance", [0.05, 1, 40])
def test_a_straight_step_is_marked_on_its_nearer_side(boundary_preset, slope, distance):
    depth = distance * (1 + slope * ROWS + 0.05 * (COLUMNS > 30))
    mask = published_boundaries(np.float32(1 / depth), boundary_preset)
    assert np.array_equal(mask, 255 * (COLUMNS == 30))


def test_a_low_step_is_found_beside_one_a_hundred_times_as_high(boundary_preset):
    depth = 1 + 0.001 * ROWS + 0.03 * (COLUMNS > 30) + 3 * (COLUMNS > 50)
    mask = published_boundaries(np.float32(1 / depth), boundary_preset)
    assert np.array_equal(mask > 0, np.isin(COLUMNS, (30, 50)))


@pytest.mark.parametrize(
    "depth",
    [
        1 + 0.02 * ROWS,
        1 + 0.002 * abs(COLUMNS - 40),
        np.round(1 + 0.0001 * ROWS, 3),
        1 + 0.001 * ROWS + 0.02 * (COLUMNS - 30).clip(0, 12),
    ],
    ids=["slope", "roof", "terraces of rounding", "steep wall"],
)
def test_a_surface_that_hides_nothing_has_no_boundary(boundary_preset, depth):
    assert not published_boundaries(np.float32(1 / depth), boundary_preset).any()


def test_the_preset_reaches_an_f_of_90_percent_on_made_shapes(boundary_preset):
    assert f_score(map(render_shape, range(100, 112)), boundary_preset) >= 0.9


def test_the_preset_reaches_an_f_of_90_percent_on_models(data, boundary_preset):
    assert f_score(read_folder(data / "models"), boundary_preset) >= 0.9
