import numpy as np
import pytest
from plain_scenes import X, noisy, view
from scipy.ndimage import gaussian_filter

from range_seg_ros.sensing.cells import FIT_LIMIT, fit_cells
from range_seg_ros.sensing.noise import DEPTH_SHIFT


def fitted(depth):
    observation = view(depth).working
    return observation, *fit_cells(observation)


def least_squares(patch):
    v, u = np.nonzero(patch)
    centre = (len(patch) - 1) / 2
    design = np.column_stack([np.ones(len(u)), u - centre, v - centre])
    plane, (residual,), *_ = np.linalg.lstsq(design, patch[v, u].astype(float), rcond=None)
    return plane, residual / len(u)


@pytest.mark.parametrize("level", range(4))
def test_windows_are_least_squares_planes(level):
    frame, grid, _, windows = fitted(noisy(1.5 / (1 - X), 0.004))
    side = 4 << level
    plane, misfit = least_squares(frame.inverse[40 : 40 + side, 80 : 80 + side])
    *ours, our_misfit = np.array(windows)[:, level, grid.first + 10 * grid.stride + 20]
    assert ours == pytest.approx(plane, abs=1e-6)
    assert misfit <= our_misfit <= misfit * 16 / 13 * 1.001  # cells allow for their three unknowns


def test_a_cell_is_fitted_round_its_holes_until_too_little_is_left():
    depth = noisy(1.5 / (1 - X))
    depth[0, :3] = depth[2, 1] = depth[:3, 4:8] = 0
    frame, grid, cells, windows = fitted(depth)
    assert np.array(windows)[:3, 0, grid.first] == pytest.approx(
        least_squares(frame.inverse[:4, :4])[0], abs=1e-6
    )
    assert list(cells.pixels[grid.first : grid.first + 3]) == [12, 4, 16]
    assert cells.misfit[grid.first + 1] > FIT_LIMIT


@pytest.mark.parametrize("power", [0, 2])
def test_noise_is_measured_at_each_depth(power):
    depth = 1.5 / (1 - X)
    noise = view(depth + noisy(0 * depth, 0.008) * depth**power / 1.5**power).cell_map.noise
    for z in (1.1, 1.5, 2.4):
        measured = noise.by_depth[np.float32(1 / z).view(np.int32) >> DEPTH_SHIFT] * z**2
        assert measured == pytest.approx(0.008 * (z / 1.5) ** power, rel=0.25)
    assert noise.growth < 0.1


def test_wavy_noise_grows_with_the_patch():
    waves = gaussian_filter(noisy(0 * X, 0.2), 5)
    assert view(1.5 + waves).cell_map.noise.growth > 0.5
