"""Payloads as serialised ROS messages.

rclpy makes a Python object of every nested message and copies every array twice. Writing the wire
format (little-endian CDR) here skips both. The layout comes from the installed message classes,
because it differs between distributions.
"""

import io
import re
import struct
from collections.abc import Callable
from functools import cache
from importlib import import_module
from itertools import groupby
from typing import Any

import numpy as np

from range_seg_ros.io.payloads import Deferred, Payload, Points

_Write = Callable[["Serialiser", Any], None]

_LITTLE_ENDIAN_CDR = b"\0\1\0\0"  # alignment counts from its end
_HEADER = "std_msgs/Header"
_WIDEST = 8  # bytes of alignment
_NUMBERS = {
    **{"boolean": "?", "float": "f", "double": "d"},
    **{"int8": "b", "int16": "h", "int32": "i", "int64": "q"},
    **{"uint8": "B", "uint16": "H", "uint32": "I", "uint64": "Q"},
}


def message_class(name: str) -> Any:
    """The class of a type such as sensor_msgs/msg/Image, which may also be written without msg/."""
    package, *_, message = name.split("/")
    return getattr(import_module(f"{package}.msg"), message)


@cache
def installed_class(name: str) -> Any:
    """The same, or None where its package is not installed."""
    try:
        return message_class(name)
    except ImportError:
        return None


def how_to_install(name: str) -> str:
    package = name.partition("/")[0]
    return (
        f"needs the package {package}, which is not installed: apt has it as "
        f"ros-$ROS_DISTRO-{package.replace('_', '-')}, and docs/install.md tells the rest"
    )


class Serialiser(io.BytesIO):
    """Serves one topic. Once the last message is let go, the next is written into its memory."""

    header = bytes(8) + b"\1\0\0\0\0"  # serialised; at first with no stamp and no frame

    def serialise(self, message_type: str, payload: Payload, header: Payload) -> bytes:
        """`header` goes to each message in the payload that has such a field and leaves it out."""
        alone = Serialiser()
        _writer(_HEADER)(alone, header)
        self.header = alone.getvalue()
        self.seek(0)
        self.write(_LITTLE_ENDIAN_CDR)
        _writer(message_type)(self, payload)
        self.truncate()
        return self.getvalue()


@cache
def _writer(kind: str) -> _Write:
    """For a field's type as `get_fields_and_field_types` spells it."""
    if kind in _NUMBERS:
        return _number_writer(_NUMBERS[kind])
    if kind == "string":
        return _write_string
    if sequence := re.fullmatch(r"sequence<([^,]+).*>", kind):
        return _items_writer(sequence[1], counted=True)
    if array := re.fullmatch(r"(.+)\[\d+\]", kind):
        return _items_writer(array[1], counted=False)
    return _message_writer(message_class(kind))


def _padding(position: int, size: int) -> int:
    return (len(_LITTLE_ENDIAN_CDR) - position) % size


def _packers(codes: str) -> list[Callable[..., bytes]]:
    """For numbers of one type, at each alignment."""
    size = struct.calcsize(f"<{codes[0]}")
    return [struct.Struct(f"<{_padding(at, size)}x{codes}").pack for at in range(_WIDEST)]


def _number_writer(code: str) -> _Write:
    packs = _packers(code)

    def write(out: Serialiser, value: Any) -> None:
        out.write(packs[out.tell() % _WIDEST](value))

    return write


_write_count = _number_writer("I")


def _write_string(out: Serialiser, text: str) -> None:
    encoded = text.encode() + b"\0"
    _write_count(out, len(encoded))
    out.write(encoded)


def _items_writer(kind: str, counted: bool) -> _Write:
    write_item = _writer(kind)

    def write(out: Serialiser, items: Any) -> None:
        if counted:
            _write_count(out, len(items))
        if isinstance(items, Deferred):
            _write_in_place(out, items)
        elif isinstance(items, Points):
            _write_numbers(out, items.xyz, "d")
        elif kind in _NUMBERS:
            _write_numbers(out, items, _NUMBERS[kind])
        else:
            for item in items:
                write_item(out, item)

    return write


def _write_numbers(out: Serialiser, values: Any, code: str) -> None:
    numbers = np.ascontiguousarray(values, f"<{code}")
    if numbers.size:
        out.write(bytes(_padding(out.tell(), numbers.itemsize)))
        out.write(numbers.data)


def _write_in_place(out: Serialiser, data: Deferred) -> None:
    start = out.tell()
    out.seek(start + data.size - 1)
    out.write(b"\0")  # makes room
    data.write_to(np.frombuffer(out.getbuffer(), np.uint8, data.size, start))


def _message_writer(message_type: Any) -> _Write:
    kinds, blank = message_type.get_fields_and_field_types(), message_type()
    defaults = {name: getattr(blank, name) for name in kinds}
    kind, *others = set(kinds.values())
    if kind in _NUMBERS and not others:
        return _alike_numbers_writer(_NUMBERS[kind], defaults)

    @cache
    def steps_for(given: tuple[str, ...]) -> list[tuple[str | None, _Write]]:
        """Each field that is given, and each stretch of those that are not."""
        steps: list[tuple[str | None, _Write]] = []
        for is_default, names in groupby(kinds, lambda name: name not in (*given, "header")):
            if is_default:
                steps.append((None, _constant_writer([(kinds[n], defaults[n]) for n in names])))
            else:
                steps += [
                    (n, _writer(kinds[n])) if n in given else (None, _write_header) for n in names
                ]
        return steps

    def write(out: Serialiser, payload: Payload) -> None:
        for name, write_step in steps_for(tuple(payload)):
            write_step(out, name and payload[name])

    return write


def _alike_numbers_writer(code: str, defaults: Payload) -> _Write:
    """For a message such as a point or a colour, which is packed in one go."""
    packs = _packers(code * len(defaults))

    def write(out: Serialiser, payload: Payload) -> None:
        out.write(packs[out.tell() % _WIDEST](*(defaults | payload).values()))

    return write


def _write_header(out: Serialiser, _: None) -> None:
    out.write(bytes(_padding(out.tell(), 4)) + out.header)


def _constant_writer(fields: list[tuple[str, Any]]) -> _Write:
    written = []
    for position in range(_WIDEST):
        out = Serialiser(bytes(position))
        out.seek(position)
        for kind, value in fields:
            _writer(kind)(out, {} if hasattr(value, "get_fields_and_field_types") else value)
        written.append(out.getvalue()[position:])

    def write(out: Serialiser, _: None) -> None:
        out.write(written[out.tell() % _WIDEST])

    return write
