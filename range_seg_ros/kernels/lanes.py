"""Sixteen numbers as one value, for kernels: the pixels of a cell, or part of a list.

numba vectorises long loops by itself, but not the work on a single 4x4 cell. `Lanes` supports
+, -, * and <, also with a number on either side; a comparison gives a `Mask`, with & and |. LLVM
turns them into whatever vector instructions the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

_SIDE, LANES = 4, 16
_FLOATS, _BITS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)
_INDEX = ir.IntType(32)


class _Vector(types.Type):
    pass


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, _FLOATS if kind.name == "Lanes" else _BITS)


Lanes, Mask = _Vector("Lanes"), _Vector("Mask")


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(_INDEX, len(order))(order))


def _widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, _Vector):
        return value
    one = builder.insert_element(
        _FLOATS(None), context.cast(builder, value, kind, types.float32), _INDEX(0)
    )
    return _shuffle(builder, one, one, [0] * LANES)


def _operation(result: Any, emit: Callable[..., Any]) -> Callable[..., Any]:
    """Code that calls `emit(builder, *operands)`, with numbers spread over all lanes."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(signature.args, values, strict=True)
        return emit(builder, *(_widen(context, builder, *pair) for pair in pairs))

    return lambda *kinds: (result(*kinds), generate)


def _define_operator(symbol: Any, result: Any, emit: Callable[..., Any]) -> None:
    apply = intrinsic(lambda _, a, b: _operation(result, emit)(a, b))

    @overload(symbol)
    def _typed(a, b):  # type: ignore[no-untyped-def]  # numba compares this with the lambda's
        return (lambda a, b: apply(a, b)) if _Vector in (type(a), type(b)) else None


_define_operator(operator.add, Lanes, lambda builder, a, b: builder.fadd(a, b))
_define_operator(operator.sub, Lanes, lambda builder, a, b: builder.fsub(a, b))
_define_operator(operator.mul, Lanes, lambda builder, a, b: builder.fmul(a, b))
_define_operator(operator.lt, Mask, lambda builder, a, b: builder.fcmp_ordered("<", a, b))
_define_operator(operator.and_, Mask, lambda builder, a, b: builder.and_(a, b))
_define_operator(operator.or_, Mask, lambda builder, a, b: builder.or_(a, b))


def _llvm(name: str) -> Callable[..., Any]:
    def emit(builder: Any, a: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS])
        return builder.call(
            cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v16f32"), [a]
        )

    return emit


@intrinsic
def spread(_: Any, value: Any) -> Any:
    """The same number in every lane."""
    return _operation(Lanes, lambda builder, a: a)(value)


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    """The absolute value of each lane."""
    return _operation(Lanes, _llvm("fabs"))(lanes)


@intrinsic
def _square_root(_: Any, lanes: Any) -> Any:
    return _operation(Lanes, _llvm("sqrt"))(lanes)


def root_or_zero(value: Any) -> Any:
    """In a kernel, the square root of a number or of each lane, and 0 for negative ones."""


@overload(root_or_zero)
def _typed_root(value):  # type: ignore[no-untyped-def]
    if isinstance(value, _Vector):
        return lambda value: _square_root(where(value < 0, 0, value))
    return lambda value: math.sqrt(max(value, 0.0))


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """As numpy.where."""
    return _operation(Lanes, lambda builder, *values: builder.select(*values))(
        mask, chosen, otherwise
    )


@intrinsic
def as_bits(_: Any, mask: Any) -> Any:
    """An integer with bit 4 * row + column set for each lane of the mask."""
    return _operation(
        types.int64,
        lambda builder, a: builder.zext(builder.bitcast(a, ir.IntType(LANES)), ir.IntType(64)),
    )(mask)


def _row_pointers(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    kind, (image, top, left) = signature.args[0], values[:3]
    array, row = (
        context.make_array(kind)(context, builder, image),
        ir.VectorType(context.get_data_type(kind.dtype), _SIDE),
    )
    corners = ([builder.add(top, top.type(j)), left] for j in range(_SIDE))
    return [
        builder.bitcast(
            cgutils.get_item_pointer(context, builder, kind, array, at), row.as_pointer()
        )
        for at in corners
    ]


@intrinsic
def load_cell(_: Any, image: Any, top: Any, left: Any) -> Any:
    """The 4x4 pixels of a contiguous float32 image from this corner on, which must all exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b, c, d = (
            builder.load(row, align=4) for row in _row_pointers(context, builder, signature, values)
        )
        half = list(range(2 * _SIDE))
        upper, lower = _shuffle(builder, a, b, half), _shuffle(builder, c, d, half)
        return _shuffle(builder, upper, lower, list(range(LANES)))

    return Lanes(image, types.int64, types.int64), generate


@intrinsic
def store_cell(_: Any, image: Any, top: Any, left: Any, lanes: Any) -> Any:
    """The reverse of `load_cell`, into a uint16 image."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        whole = builder.fptosi(values[3], ir.VectorType(_INDEX, LANES))
        short = builder.trunc(whole, ir.VectorType(ir.IntType(16), LANES))
        for j, row in enumerate(_row_pointers(context, builder, signature, values)):
            builder.store(
                _shuffle(builder, short, short, list(range(j * _SIDE, (j + 1) * _SIDE))),
                row,
                align=2,
            )

    return types.void(image, types.int64, types.int64, lanes), generate


def _list_pointer(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), _FLOATS.as_pointer())


@intrinsic
def load_lanes(_: Any, numbers: Any, start: Any) -> Any:
    """Sixteen numbers of a contiguous float32 list, which must all exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_list_pointer(context, builder, signature, values), align=4)

    return Lanes(numbers, types.int64), generate


@intrinsic
def store_lanes(_: Any, numbers: Any, start: Any, lanes: Any) -> Any:
    """The reverse of `load_lanes`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _list_pointer(context, builder, signature, values), align=4)

    return types.void(numbers, types.int64, lanes), generate
