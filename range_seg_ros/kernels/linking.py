"""Calling one compiled function from another by its address.

numba would copy the callee into its caller, and optimise it again there at each level.
"""

from importlib import import_module
from typing import Any, NamedTuple

from llvmlite import binding
from numba import types
from numba.core.registry import CPUDispatcher


class Callee(NamedTuple):
    module: str
    name: str
    signature: Any


_BY_SYMBOL: dict[str, Callee] = {}


class LinkedKernel(CPUDispatcher):
    """A kernel as compiled code calls it, without the code that unpacks Python's objects."""

    def get_call_template(self, arguments: Any, keywords: Any) -> Any:
        """One compilation serves all constants."""
        return super().get_call_template(tuple(map(types.unliteral, arguments)), keywords)

    def add_overload(self, compiled: Any) -> None:
        super().add_overload(compiled)
        self.targetctx.remove_user_function(compiled.entry_point)
        self.targetctx.insert_user_function(compiled.entry_point, compiled.fndesc, libs=())
        function, signature = self.py_func, compiled.signature.args
        _BY_SYMBOL[compiled.fndesc.mangled_name] = Callee(
            function.__module__, function.__name__, signature
        )
        drop_source(compiled)


def drop_source(compiled: Any) -> None:
    """Only a caller that copies it needs a function's LLVM code, and all of that takes 40 MB."""
    compiled.library._shared_module = None


def callees_of(compiled: Any) -> dict[str, Callee]:
    """By the symbols under which a function that was just compiled calls them."""
    declared = (f.name for f in compiled.library._final_module.functions if f.is_declaration)
    return {symbol: _BY_SYMBOL[symbol] for symbol in declared if symbol in _BY_SYMBOL}


def provide(callees: dict[str, Callee]) -> None:
    """Load them for a stored caller. One that was compiled again since has another symbol."""
    for symbol, (module, name, signature) in callees.items():
        linked = getattr(import_module(module), name).linked
        linked.compile(signature)
        compiled = linked.overloads[signature]
        address = compiled.library.get_pointer_to_function(compiled.fndesc.mangled_name)
        binding.add_symbol(symbol, address)
