"""A kernel is called straight away from its second call on."""

import numpy as np
import pytest
from numba import njit

from range_seg_ros.kernels.calling import FixedKernel


@pytest.fixture
def total():
    compiled = njit(lambda values: values[0] + values[1])
    compiled.__class__ = FixedKernel
    return compiled


def test_direct_calls_give_the_same_results(total, monkeypatch):
    monkeypatch.setattr(FixedKernel, "checks_types", False)
    assert [total(np.arange(2.0) + k) for k in range(3)] == [1, 3, 5]


def test_other_types_are_an_error_in_the_tests(total):
    total(np.arange(4.0))
    with pytest.raises(TypeError, match="flexible_kernel"):
        total(np.arange(4.0)[::2])
