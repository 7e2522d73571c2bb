"""Whole-record arithmetic for kernels, so that sums can have names and still add in one line."""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic, overload

from range_seg_ros.kernels.arrays import Records


def sums_dtype(fields: str, **vectors: int) -> np.dtype:
    """A record of float64 only, as `add_record` needs: these numbers, then vectors by length."""
    arrays = [(name, np.float64, length) for name, length in vectors.items()]
    return np.dtype([(name, np.float64) for name in fields.split()] + arrays, align=True)


def zeroed(count: int, dtype: np.dtype) -> Records:
    """As `np.zeros`, which first visits every field."""
    return np.ndarray(count, dtype, bytearray(count * dtype.itemsize))


def copied(records: Records, added: int = 0) -> Records:
    """A copy, with so many zeroed records at its end. `records.copy()` goes field by field."""
    memory = bytearray(records.tobytes().ljust(records.nbytes + added * records.itemsize, b"\0"))
    return np.ndarray(len(records) + added, records.dtype, memory)


@overload(zeroed)
def _zeroed_in_routines(count, dtype):  # type: ignore[no-untyped-def]  # as the lambda's
    return lambda count, dtype: np.zeros(count, dtype)


@overload(copied)
def _copied_in_routines(records, added=0):  # type: ignore[no-untyped-def]
    def copy(records, added=0):  # type: ignore[no-untyped-def]
        longer = np.zeros(len(records) + added, records.dtype)
        for i in range(len(records)):
            longer[i] = records[i]
        return longer

    return copy


def _doubles(context: Any, builder: Any, kind: Any, record: Any) -> list[Any]:
    start = builder.bitcast(record, context.get_data_type(types.float64).as_pointer())
    places = (context.get_constant(types.intp, i) for i in range(kind.size // 8))
    return [builder.gep(start, [place], inbounds=True) for place in places]


@intrinsic
def add_record(_: Any, total: Any, part: Any, factor: Any) -> Any:
    """`total += factor * part`, field by field, for two records of one `sums_dtype`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        targets, sources = (_doubles(context, builder, total, value) for value in values[:2])
        results = [
            builder.fadd(builder.load(target), builder.fmul(values[2], builder.load(source)))
            for target, source in zip(targets, sources, strict=True)
        ]
        for result, target in zip(results, targets, strict=True):
            builder.store(result, target)

    return (types.void(total, part, types.float64), generate) if total == part else None


@intrinsic
def clear_record(_: Any, record: Any) -> Any:
    """Set every field of a record of a `sums_dtype` to 0."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        for target in _doubles(context, builder, record, values[0]):
            builder.store(context.get_constant(types.float64, 0.0), target)

    return types.void(record), generate


@intrinsic
def write_numbers(_: Any, array: Any, start: Any, numbers: Any) -> Any:
    """Write a tuple of any numbers into a contiguous list from `start` on. Returns their end."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data, place = context.make_array(array)(context, builder, values[0]).data, values[1]
        for i, kind in enumerate(numbers):
            number = context.cast(builder, builder.extract_value(values[2], i), kind, array.dtype)
            builder.store(number, builder.gep(data, [place]))
            place = builder.add(place, place.type(1))
        return place

    return types.int64(array, types.int64, numbers), generate
