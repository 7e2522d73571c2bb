"""A value that is worked out when it is first wanted."""

from collections.abc import Callable
from threading import Lock
from typing import Generic, TypeVar

Value = TypeVar("Value")


class Deferred(Generic[Value]):
    """A result's reader and the pipeline may both ask, from their own threads."""

    def __init__(self, work: Callable[[], Value]) -> None:
        self._work: Callable[[], Value] | None = work
        self._lock = Lock()

    def get(self) -> Value:
        with self._lock:
            if self._work:
                self._value, self._work = self._work(), None
        return self._value

    def __getstate__(self) -> tuple[Value]:
        return (self.get(),)

    def __setstate__(self, state: tuple[Value]) -> None:
        (self._value,), self._work, self._lock = state, None, Lock()
