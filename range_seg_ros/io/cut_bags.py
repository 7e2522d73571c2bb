"""Reads bags front to back, without the index at their end that a crashed recorder never wrote."""

import bz2
import io
import sqlite3
import struct
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame

from range_seg_ros.io.folders import natural_order

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_ROS1_MAGIC, _MCAP_MAGIC = b"#ROSBAG V2.0\n", b"\x89MCAP0\r\n"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_MCAP_SCHEMA, _MCAP_CHANNEL, _MCAP_MESSAGE, _MCAP_CHUNK = 3, 4, 5, 6
_LONGEST_RECORD = 2**30  # bytes; a longer one is a damaged length, not a message
_DECOMPRESSING: dict[bytes, Callable] = {
    b"bz2": bz2.open,
    b"lz4": lz4.frame.open,
    b"zstd": zstd.open,
}

_Topics = dict[int, tuple[str, str]]  # name and type, by the number that messages carry


class Record(NamedTuple):
    """One serialized message, and the time in nanoseconds at which it was recorded."""

    topic: str
    type: str
    time: int
    data: bytes


def salvage(path: Path) -> Iterator[Record]:
    """Every whole message before the damage, in each storage file of a bag."""
    files = [*path.glob("*.mcap"), *path.glob("*.db3")] if path.is_dir() else [path]
    for file in sorted(files, key=natural_order):
        with suppress(Exception), file.open("rb") as stream:  # any failure marks the cut
            if file.suffix == ".db3":
                yield from _sqlite_messages(file)
            elif file.suffix == ".mcap":
                if stream.read(len(_MCAP_MAGIC)) == _MCAP_MAGIC:
                    yield from _mcap_messages(stream, {}, {})
            elif stream.read(len(_ROS1_MAGIC)) == _ROS1_MAGIC:
                yield from _ros1_messages(stream, {})


def _sqlite_messages(file: Path) -> Iterator[Record]:
    address = f"{file.resolve().as_uri()}?immutable=1"
    with closing(sqlite3.connect(address, uri=True, check_same_thread=False)) as database:
        # Without this, SQLite refuses a file that is shorter than its header says.
        database.execute("PRAGMA writable_schema = ON")
        topics = {n: topic for n, *topic in database.execute("SELECT id, name, type FROM topics")}
        # One row a query: a cursor reads ahead, and would lose the last whole row to the cut one.
        query = (
            "SELECT id, topic_id, timestamp, data FROM messages WHERE id > ? ORDER BY id LIMIT 1"
        )
        last = -1
        while row := database.execute(query, (last,)).fetchone():
            last, topic, time, data = row
            yield Record(topics[topic][0], topics[topic][1], time, data)


def _ros1_messages(stream: BinaryIO, topics: _Topics) -> Iterator[Record]:
    while header := _ros1_fields(_sized(stream)):
        if header[b"op"] == _ROS1_CHUNK:
            # An unfinished chunk has length 0; if not compressed, its records simply follow.
            chunk = _chunk(stream, _number(stream, "I"), header[b"compression"])
            yield from _ros1_messages(chunk, topics)
            continue
        data, number = _sized(stream), int.from_bytes(header.get(b"conn", b""), "little")
        if header[b"op"] == _ROS1_CONNECTION:
            kind = _ros1_fields(data)[b"type"].decode().replace("/", "/msg/")
            topics[number] = header[b"topic"].decode(), kind
        elif header[b"op"] == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(*topics[number], seconds * 10**9 + nanoseconds, data)


def _ros1_fields(block: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(block), {}
    while field := _sized(stream):
        name, _, value = field.partition(b"=")
        fields[name] = value
    return fields


def _mcap_messages(stream: BinaryIO, types: dict[int, str], topics: _Topics) -> Iterator[Record]:
    while kind := _number(stream, "B"):
        if kind == _MCAP_CHUNK:
            stream.read(36)  # its length, times, size and checksum
            compression = _sized(stream)
            yield from _mcap_messages(
                _chunk(stream, _number(stream, "Q"), compression), types, topics
            )
            continue
        record = io.BytesIO(_sized(stream, "Q"))
        if kind == _MCAP_SCHEMA:
            number = _number(record, "H")
            types[number] = _sized(record).decode()
        elif kind == _MCAP_CHANNEL:
            number, schema = struct.unpack("<HH", record.read(4))
            topics[number] = _sized(record).decode(), types.get(schema, "")
        elif kind == _MCAP_MESSAGE:
            number, _, time, _ = struct.unpack("<HIQQ", record.read(22))
            yield Record(*topics[number], time, record.read())


def _chunk(stream: BinaryIO, length: int, compression: bytes) -> BinaryIO:
    """The records inside a chunk, as far as the file goes."""
    chunk = io.BytesIO(stream.read(min(length, _LONGEST_RECORD)))
    return _DECOMPRESSING[compression](chunk) if compression in _DECOMPRESSING else chunk


def _number(stream: BinaryIO, code: str) -> int:
    """The next unsigned integer, or 0 at the end."""
    return int.from_bytes(stream.read(struct.calcsize(code)), "little")


def _sized(stream: BinaryIO, code: str = "I") -> bytes:
    length = _number(stream, code)
    if length > _LONGEST_RECORD or len(data := stream.read(length)) < length:
        raise EOFError
    return data
