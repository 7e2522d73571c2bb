"""The one way in which this package compiles its loops.

A `kernel` is a loop that works in the arrays that it is handed, which spares it all reference
counting. A `routine` makes those arrays and calls kernels, so that Python need not run in between.
Python and routines call both. A `helper` or a `subroutine` is part of a kernel. vectorising.py has
two rules that all must keep.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import njit
from numba.extending import register_jitable

from range_seg_ros.kernels.cache import attach_cache
from range_seg_ros.kernels.calling import FixedKernel
from range_seg_ros.kernels.linking import LinkedKernel
from range_seg_ros.kernels.vectorising import KernelCompiler, VectorisingCompiler

Function = TypeVar("Function", bound=Callable[..., Any])
# A number inside a kernel, where float32 and float64 mix more freely than type checkers allow.
Scalar: TypeAlias = Any
# numba compiles a helper again for each integer type and each constant that it is given.
# Passing `signed(value)` keeps it to once.
signed = cast(Callable[[Scalar], int], np.int64)
# A plain number would widen a float32 and halve the vectors; float() would not widen one.
single = cast(Callable[[Scalar], Scalar], np.float32)
double = cast(Callable[[Scalar], float], np.float64)

_OPTIONS = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
    "no_cfunc_wrapper": True,
    "pipeline_class": VectorisingCompiler,
}


def _compiled(function: Function, **options: Any) -> Function:
    return cast(Function, njit(**_OPTIONS | options)(function))


def _fixed(function: Function, **options: Any) -> Function:
    for_python: Any = attach_cache(_compiled(function, **options))
    linked: Any = attach_cache(_compiled(function, **options, no_cpython_wrapper=True))
    for_python.__class__, linked.__class__, for_python.linked = FixedKernel, LinkedKernel, linked
    return cast(Function, for_python)


def kernel(function: Function) -> Function:
    """Compile a loop that always gets the same types, and keep it on disk."""
    return _fixed(function, _nrt=False, pipeline_class=KernelCompiler)


def routine(function: Function) -> Function:
    """The same for a function that makes arrays, and calls kernels or other routines."""
    return _fixed(function, _nrt=True)


def preparer(function: Function) -> Function:
    """A few lines that make arrays. Python runs them as they are, and a routine compiles them."""
    return cast(Function, register_jitable(function))


def flexible_kernel(function: Function) -> Function:
    """A kernel for arguments of more than one type, such as a caller's own arrays."""
    return attach_cache(_compiled(function, _nrt=False, pipeline_class=KernelCompiler))


def allocating_kernel(function: Function) -> Function:
    return attach_cache(_compiled(function, _nrt=True))


def helper(function: Function) -> Function:
    """Compile a function into each kernel that calls it."""
    return _compiled(function, _nrt=False, no_cpython_wrapper=True, forceinline=True)


def subroutine(function: Function) -> Function:
    """A helper too long to be copied to each call."""
    return _compiled(function, _nrt=False, no_cpython_wrapper=True)


def allocating_helper(function: Function) -> Function:
    return _compiled(function, _nrt=True, no_cpython_wrapper=True)
