"""The one way in which this package compiles its loops."""

import logging
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np
from numba import njit
from numba.core import event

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


_ONCE = "Compiling kernels for this machine. This takes about a minute, once."
_EVERY_TIME = (
    "Compiling kernels, which takes about a minute. There is no folder to keep them in: "
    "set NUMBA_CACHE_DIR to a writable one, or this happens at every start."
)


class _Notice(event.Listener):
    """Says why nothing happens for a while, when the first of our kernels needs compiling."""

    def __init__(self) -> None:
        self.text, self._said = _ONCE, False
        self._say: Callable[[str], object] = logging.getLogger(__package__).warning

    @contextmanager
    def sent_to(self, say: Callable[[str], object]) -> Iterator[None]:
        before, self._say = self._say, say
        try:
            yield
        finally:
            self._say = before

    def on_start(self, started: event.Event) -> None:
        if not self._said and started.data["dispatcher"].__module__.startswith(f"{__package__}."):
            self._said = True
            self._say(self.text)

    def on_end(self, _: event.Event) -> None:
        pass


NOTICE = _Notice()
event.register("numba:compile", NOTICE)


def kernel(function: Function) -> Function:
    """Compile a loop that Python calls, and cache the machine code on disk."""
    function.__qualname__ += f"_{_EDITION:08x}"
    try:
        return cast(Function, njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # neither the installation nor the user's cache folder can be written
        NOTICE.text = _EVERY_TIME
        return cast(Function, njit(**_OPTIONS)(function))


def helper(function: Function) -> Function:
    """Compile a function that only kernels call. Having no Python entry saves compile time."""
    return cast(Function, njit(no_cpython_wrapper=True, **_OPTIONS)(function))
