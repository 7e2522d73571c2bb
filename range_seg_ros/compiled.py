"""The one way in which this package compiles its loops."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])
# A number inside a kernel, where float32 and float64 mix more freely than type checkers allow.
Scalar: TypeAlias = Any
# numba compiles a helper again for each integer type and each constant that it is given.
# Passing `signed(value)` keeps it to once.
signed = cast(Callable[[Scalar], int], np.int64)
# In a kernel, float() would leave a float32 as it is.
double = cast(Callable[[Scalar], float], np.float64)

# Sums may be reordered, which lets them vectorise. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz", "arcp"}
_OPTIONS = {"nogil": True, "error_model": "numpy", "fastmath": _FAST_MATH, "no_cfunc_wrapper": True}

# numba's cache watches only a kernel's own file, not the helpers and constants that it imports.
# After an update it would mix old code with new, so the cache is named after all of them.
_SOURCES = (path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
_EDITION = zlib.crc32(
    b"".join(text for text in _SOURCES if b"numba" in text or b".compiled" in text)
)


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls, and cache the machine code on disk."""
    function.__qualname__ += f"_{_EDITION:08x}"
    return cast(Function, njit(cache=True, **_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. Having no Python entry saves compile time."""
    return cast(Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))
