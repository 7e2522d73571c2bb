"""Compiled kernels on disk. A file that is stale or damaged is compiled again, never run."""

import gc
import hashlib
import logging
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any, TypeVar

import numba
from numba.core import caching, serialize

from range_seg_ros.kernels.fingerprint import fingerprint
from range_seg_ros.kernels.linking import callees_of, provide

Dispatcher = TypeVar("Dispatcher")

COMPILING_ONCE = "Compiling kernels for this machine. This takes a minute or two, once."
_EVERY_TIME = (
    "Compiling kernels, which takes a minute or two. There is no folder to keep them in: "
    "set NUMBA_CACHE_DIR to a writable one, or this happens at every start."
)
_DIGEST_BYTES = 32


class _Notice:
    """Says why nothing happens for a while, when the first kernel needs compiling."""

    def __init__(self) -> None:
        self._said = False
        self._say: Callable[[str], object] = logging.getLogger(__name__.partition(".")[0]).warning

    @contextmanager
    def sent_to(self, say: Callable[[str], object]) -> Iterator[None]:
        before, self._say = self._say, say
        try:
            yield
        finally:
            self._say = before

    def give(self, text: str) -> None:
        if not self._said:
            self._said = True
            self._say(text)


NOTICE = _Notice()


@contextmanager
def seldom_collecting() -> Iterator[None]:
    """The compiler makes so many objects that collecting them is an eighth of its time."""
    thresholds = gc.get_threshold()
    gc.set_threshold(100_000, 50, 100)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)


def attach_cache(dispatcher: Dispatcher) -> Dispatcher:
    compiled: Any = dispatcher
    compiled._cache = _KernelCache(compiled)
    return dispatcher


class _KernelCache(caching.NullCache):
    """One file for each kernel, signature and processor, sealed with a digest of code and content.

    numba picks the folder: NUMBA_CACHE_DIR, else beside the source, else the user's cache.
    """

    def __init__(self, dispatcher: Any) -> None:
        self._dispatcher = dispatcher

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        try:
            self._store = caching.CompileResultCacheImpl(self._dispatcher.py_func)
        except RuntimeError:  # none of the folders can be written
            self._store = None
            return NOTICE.give(_EVERY_TIME)
        with suppress(OSError):
            sealed = self._path(signature, context.codegen()).read_bytes()
            seal, content = sealed[:_DIGEST_BYTES], sealed[_DIGEST_BYTES:]
            if seal == self._seal(content):
                callees, stored = pickle.loads(content)
                provide(callees)
                return self._store.rebuild(context, stored)
        return NOTICE.give(COMPILING_ONCE)

    def save_overload(self, signature: Any, result: Any) -> None:
        if self._store is None or not self._store.check_cachable(result):
            return
        path = self._path(signature, result.codegen)
        content = serialize.dumps((callees_of(result), self._store.reduce(result)))
        with suppress(OSError):  # on a full disk the kernel still runs, and compiles next time
            with NamedTemporaryFile(dir=path.parent, delete=False) as file:
                file.write(self._seal(content) + content)
            os.chmod(file.name, 0o644)
            os.replace(file.name, path)

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._dispatcher.py_func
        fields = [_field_names(kind) for kind in signature]
        is_linked = "no_cpython_wrapper" in self._dispatcher.targetoptions
        build = (str(signature), fields, is_linked, codegen.magic_tuple(), numba.config.BOUNDSCHECK)
        variant = hashlib.sha256(repr((build, sys.version_info[:2])).encode()).hexdigest()
        name = f"{function.__module__.rpartition('.')[2]}.{function.__name__}.{variant[:12]}.kernel"
        return Path(self._store.locator.get_cache_path(), name)

    def _seal(self, content: bytes) -> bytes:
        code = fingerprint(self._dispatcher.py_func), self._dispatcher.targetoptions["_nrt"]
        return hashlib.sha256(repr((code, numba.__version__)).encode() + content).digest()


def _field_names(kind: Any) -> Any:
    """A named tuple's type prints without them."""
    if not isinstance(kind, numba.types.BaseNamedTuple):
        return None
    return kind.fields, [_field_names(part) for part in kind]
