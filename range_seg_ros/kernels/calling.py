"""Calling a kernel without working out its arguments' types again, which is a tenth of a frame."""

from collections.abc import Callable
from typing import Any

from numba import config
from numba.core.registry import CPUDispatcher

from range_seg_ros.kernels.linking import LinkedKernel, drop_source


class FixedKernel(CPUDispatcher):
    """It must always get the types of its first call: dtypes, contiguity and writability alike.

    The tests turn `checks_types` on, and so do bounds checks. Other types are then an error.
    """

    checks_types = bool(config.BOUNDSCHECK)
    linked: LinkedKernel  # what compiled code calls in its place
    _entry: Callable[..., Any] | None = None

    @property
    def _numba_type_(self) -> Any:
        return self.linked._numba_type_

    def __call__(self, *arguments: Any) -> Any:
        if self._entry:
            return self._entry(*arguments)
        result = super().__call__(*arguments)
        if len(self.overloads) > 1:
            raise TypeError(f"{self.py_func.__name__} is no flexible_kernel: {self.signatures}")
        compiled = self.overloads[self.signatures[0]]
        drop_source(compiled)
        if not self.checks_types:
            self._entry = compiled.entry_point
        return result
