import numpy as np
from plain_scenes import CAMERA, X, noisy, steps_in
from scipy.ndimage import gaussian_filter

from range_seg_ros import Pipeline


def test_a_sensors_streaks_on_a_wavy_wall_are_no_boundaries_but_a_box_is():
    depth = 2 + gaussian_filter(noisy(0 * X, 0.25), 5)
    depth[30:32, 40:60] -= 0.03
    depth[120:200, 150:250] = 1.2
    result = Pipeline().process(depth, CAMERA)
    assert steps_in(depth)[:100].any()
    assert not result.boundaries[:100].any()
    assert np.count_nonzero(result.boundaries) >= 350


def test_steps_stay_where_everything_is_a_step():
    v, u = np.indices(X.shape)
    result = Pipeline().process(1 + 0.2 * ((u // 8 + v // 8) % 2), CAMERA)
    assert result.boundaries[20:-20, 20:-20].mean() > 0.15 * 255
