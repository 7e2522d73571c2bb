"""Two promises that our kernels make to the compiler, without which few loops would vectorise.

No index counts from the end, and no array that a kernel writes overlaps another of its arguments.
"""

from typing import Any

from numba import types
from numba.core import compiler, compiler_machinery, ir, typed_passes


def _unsigned(index: Any) -> Any:
    if isinstance(index, types.BaseTuple):
        return types.Tuple([_unsigned(part) for part in index])
    return types.uintp if isinstance(index, types.Integer) else index


@compiler_machinery.register_pass(mutates_CFG=False, analysis_only=False)
class _UnsignedIndices(compiler_machinery.FunctionPass):
    """Casts each index that is not a constant to an unsigned integer."""

    _name = "range_seg_unsigned_indices"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for node, call in list(state.calltypes.items()):
            indexes = isinstance(node, ir.SetItem) or getattr(node, "op", "") == "getitem"
            if indexes and isinstance(call.args[0], types.Array):
                container, index, *value = call.args
                del state.calltypes[node]
                state.calltypes[node] = call.replace(args=(container, _unsigned(index), *value))
        return True


class VectorisingCompiler(compiler.CompilerBase):
    has_separate_arguments = False

    def define_pipelines(self) -> list[Any]:
        self.state.flags.noalias = self.has_separate_arguments
        passes = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes.add_pass_after(_UnsignedIndices, typed_passes.NopythonRewrites)
        passes.finalize()
        return [passes]


class KernelCompiler(VectorisingCompiler):
    has_separate_arguments = True
