"""A kernel is called straight away from its second call on."""

from importlib import import_module
from pkgutil import walk_packages

import numpy as np
import pytest
from numba import njit
from numba.core.registry import CPUDispatcher

import range_seg_ros
from range_seg_ros.kernels.calling import FixedKernel


@pytest.fixture
def total():
    compiled = njit(lambda values: values[0] + values[1])
    compiled.__class__ = FixedKernel
    return compiled


def test_direct_calls_give_the_same_results(total, monkeypatch):
    monkeypatch.setattr(FixedKernel, "checks_types", False)
    assert [total(np.arange(2.0) + k) for k in range(3)] == [1, 3, 5]


def test_no_compiled_function_calls_such_a_kernel():
    names = (module.name for module in walk_packages(range_seg_ros.__path__, "range_seg_ros."))
    modules = [import_module(name) for name in names if name.split(".")[1] not in ("ros", "cli")]
    members = (member for module in modules for member in vars(module).values())
    compiled = {member.py_func for member in members if isinstance(member, CPUDispatcher)}
    assert len(compiled) > 300
    assert not [
        (function.__name__, name)
        for function in compiled
        for name in function.__code__.co_names
        if isinstance(function.__globals__.get(name), FixedKernel)
    ]


def test_other_types_are_an_error_in_the_tests(total):
    total(np.arange(4.0))
    with pytest.raises(TypeError, match="flexible_kernel"):
        total(np.arange(4.0)[::2])
