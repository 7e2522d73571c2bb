"""A kernel is called straight away from its second call on."""

import os
import subprocess
import sys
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


def test_only_routines_call_kernels():
    """A helper or a kernel has no reference counts, with which to free what a routine makes."""
    names = (module.name for module in walk_packages(range_seg_ros.__path__, "range_seg_ros."))
    modules = [import_module(name) for name in names if name.split(".")[1] not in ("ros", "cli")]
    members = (member for module in modules for member in vars(module).values())
    compiled = (member for member in members if isinstance(member, CPUDispatcher))
    loops = {member.py_func for member in compiled if member.targetoptions.get("_nrt") is False}
    assert len(loops) > 300
    assert not [
        (function.__name__, name)
        for function in loops
        for name in function.__code__.co_names
        if isinstance(function.__globals__.get(name), FixedKernel)
    ]


def test_routines_free_all_that_they_make():
    script = """
from numba.core.runtime import rtsys
from range_seg_ros.pipeline import warm_up
import gc
warm_up()
gc.collect()
made, freed, *_ = rtsys.get_allocation_stats()
assert made == freed > 1000, (made, freed)
"""
    environment = os.environ | {"NUMBA_NRT_STATS": "1"}
    subprocess.run([sys.executable, "-c", script], env=environment, check=True)


def test_other_types_are_an_error_in_the_tests(total):
    total(np.arange(4.0))
    with pytest.raises(TypeError, match="flexible_kernel"):
        total(np.arange(4.0)[::2])
