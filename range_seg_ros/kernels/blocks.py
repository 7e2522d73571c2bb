"""Comparing and filling many entries of a contiguous list of integers at once."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

BLOCK = 64  # entries


def _block_pointer(context: Any, builder: Any, kind: Any, array: Any, start: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    block = ir.VectorType(context.get_data_type(kind.dtype), BLOCK)
    return builder.bitcast(builder.gep(data, [start]), block.as_pointer())


@intrinsic
def nonzero_bits(_: Any, numbers: Any, start: Any) -> Any:
    """A bit for each of BLOCK integers from `start` on that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        block = builder.load(_block_pointer(context, builder, numbers, *values), align=1)
        nonzero = builder.icmp_unsigned("!=", block, block.type(None))
        return builder.bitcast(nonzero, ir.IntType(BLOCK))

    return types.int64(numbers, types.int64), generate


@intrinsic
def changing_bits(_: Any, numbers: Any, start: Any) -> Any:
    """A bit for each of BLOCK integers from `start` on that differs from the one before it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        here, before = (
            builder.load(_block_pointer(context, builder, numbers, values[0], at), align=1)
            for at in (values[1], builder.sub(values[1], values[1].type(1)))
        )
        return builder.bitcast(builder.icmp_unsigned("!=", here, before), ir.IntType(BLOCK))

    return types.int64(numbers, types.int64), generate


@intrinsic
def fill_block(_: Any, numbers: Any, start: Any, value: Any) -> Any:
    """Write one value into BLOCK entries from `start` on, which must all exist."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        pointer, index = _block_pointer(context, builder, numbers, *values[:2]), ir.IntType(32)
        one = builder.insert_element(pointer.type.pointee(None), values[2], index(0))
        block = builder.shuffle_vector(one, one, ir.VectorType(index, BLOCK)(None))
        builder.store(block, pointer, align=1)

    return types.void(numbers, types.int64, numbers.dtype), generate


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate
