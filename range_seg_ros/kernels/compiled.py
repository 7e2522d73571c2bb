"""The one way in which this package compiles its loops.

A `kernel` is called from Python, and a `helper` or a `subroutine` only from compiled code. They
work in arrays that Python hands them, which spares them all reference counting. The `allocating`
kinds may make arrays of their own. vectorising.py has two rules that all must keep.
"""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import njit

from range_seg_ros.kernels.cache import attach_cache
from range_seg_ros.kernels.calling import FixedKernel
from range_seg_ros.kernels.vectorising import VectorisingCompiler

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


def _compiled(function: Function, **options: bool) -> Function:
    return cast(Function, njit(**_OPTIONS, **options)(function))


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls, always with the same types, and keep it on disk."""
    compiled: Any = flexible_kernel(function)
    compiled.__class__ = FixedKernel
    return cast(Function, compiled)


def flexible_kernel(function: Function) -> Function:
    """The same for arguments of more than one type, such as a caller's own arrays."""
    return attach_cache(_compiled(function, _nrt=False))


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
