import numpy as np
import pytest
from plain_scenes import CAMERA, X, noisy
from scipy.ndimage import gaussian_filter

from range_seg_ros import Config
from range_seg_ros.cells import FIT_LIMIT, MISFIT, CellFitter
from range_seg_ros.frame import read_frame
from range_seg_ros.noise import measure_noise


def fitted(depth):
    frame = read_frame(depth, CAMERA, Config())
    return frame, CellFitter().fit_cells(frame)


def least_squares(patch):
    v, u = np.nonzero(patch)
    centre = (len(patch) - 1) / 2
    design = np.column_stack([np.ones(len(u)), u - centre, v - centre])
    plane, (residual,), *_ = np.linalg.lstsq(design, patch[v, u].astype(float), rcond=None)
    return plane, residual / len(u)


@pytest.mark.parametrize("level", range(4))
def test_windows_are_least_squares_planes(level):
    frame, (grid, fits, *_) = fitted(noisy(1.5 / (1 - X), 0.004))
    side = 4 << level
    plane, misfit = least_squares(frame.inverse[40 : 40 + side, 80 : 80 + side])
    ours = fits[level, :, grid.first + 10 * grid.stride + 20]
    assert ours[:3] == pytest.approx(plane, abs=1e-6)
    assert (
        misfit <= ours[MISFIT] <= misfit * 16 / 13 * 1.001
    )  # cells allow for their three unknowns


def test_a_cell_is_fitted_round_its_holes_until_too_little_is_left():
    depth = noisy(1.5 / (1 - X))
    depth[0, :3] = depth[2, 1] = depth[:3, 4:8] = 0
    frame, (grid, fits, counts, *_) = fitted(depth)
    assert fits[0, :3, grid.first] == pytest.approx(
        least_squares(frame.inverse[:4, :4])[0], abs=1e-6
    )
    assert list(counts[grid.first : grid.first + 3]) == [12, 4, 16]
    assert fits[0, MISFIT, grid.first + 1] > FIT_LIMIT


@pytest.mark.parametrize("power", [0, 2])
def test_noise_is_measured_at_each_depth(power):
    depth = 1.5 / (1 - X)
    noise = measure_noise(
        fitted(depth + noisy(0 * depth, 0.008) * depth**power / 1.5**power)[1], 0.0
    )
    for z in (1.1, 1.5, 2.4):
        measured = noise.at(np.array([1 / z], np.float32))[0] * z**2
        assert measured == pytest.approx(0.008 * (z / 1.5) ** power, rel=0.25)
    assert noise.growth < 0.1


def test_wavy_noise_grows_with_the_patch():
    waves = gaussian_filter(noisy(0 * X, 0.2), 5)
    assert measure_noise(fitted(1.5 + waves)[1], 0.0).growth > 0.5
