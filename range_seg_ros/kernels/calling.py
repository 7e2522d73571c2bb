"""Calling a kernel without working out its arguments' types again, which is a tenth of a frame."""

from collections.abc import Callable
from typing import Any

from numba import config
from numba.core.registry import CPUDispatcher


class FixedKernel(CPUDispatcher):
    """It must always get the types of its first call: dtypes, contiguity and writability alike.

    The tests turn `checks_types` on, and so do bounds checks. Other types are then an error.
    No compiled function may call it.
    """

    checks_types = bool(config.BOUNDSCHECK)
    _entry: Callable[..., Any] | None = None

    def __call__(self, *arguments: Any) -> Any:
        if self._entry:
            return self._entry(*arguments)
        result = super().__call__(*arguments)
        if len(self.overloads) > 1:
            raise TypeError(f"{self.py_func.__name__} is no flexible_kernel: {self.signatures}")
        compiled = self.overloads[self.signatures[0]]
        # Only a compiled caller would need its LLVM code, and all of that takes over 40 MB.
        compiled.library._shared_module = None
        if not self.checks_types:
            self._entry = compiled.entry_point
        return result
