"""The one way in which this package compiles its loops."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])
# A number inside a kernel, where float32 and float64 mix more freely than type checkers allow.
Scalar: TypeAlias = Any

# Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH}


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls, and cache the machine code on disk."""
    return cast(Function, njit(cache=True, no_cfunc_wrapper=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. Leaving out its Python entry saves compile time."""
    return cast(
        Function, njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **_OPTIONS)(function)
    )
