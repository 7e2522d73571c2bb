"""Reads a bag's file front to back, without the index that a crashed recorder never wrote."""

import bz2
import io
import sqlite3
import struct
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path
from typing import BinaryIO, NamedTuple

import lz4.frame
from mcap import records as mcap
from mcap.data_stream import ReadDataStream
from mcap.exceptions import EndOfFile
from mcap.opcode import Opcode
from mcap.stream_reader import MAGIC_SIZE, StreamReader

from range_seg_ros.io.zstandard import zstd

_ROS1_MAGIC = b"#ROSBAG V2.0\n"
_ROS1_MESSAGE, _ROS1_CHUNK, _ROS1_CONNECTION = b"\x02", b"\x05", b"\x07"
_LONGEST_RECORD = 2**30  # bytes; a longer one is a damaged length, not a message
_DECOMPRESSING: dict[str, Callable] = {"bz2": bz2.open, "lz4": lz4.frame.open, "zstd": zstd.open}


class Record(NamedTuple):
    """One serialized message, and the time in nanoseconds at which it was recorded."""

    topic: str
    type: str
    time: int
    data: bytes
    is_ros1: bool = False


def salvage(file: Path) -> Iterator[Record]:
    """Every whole message before the damage, at which the format's own error is raised."""
    with file.open("rb") as stream:
        if file.suffix == ".db3":
            yield from _sqlite_messages(file)
        elif file.suffix == ".mcap":
            yield from _mcap_messages(stream)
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


def _mcap_messages(stream: BinaryIO) -> Iterator[Record]:
    types, channels = {}, {}
    for record in _mcap_records(stream):
        if isinstance(record, mcap.Schema):
            types[record.id] = _ros2_name(record.name)
        elif isinstance(record, mcap.Channel):
            channels[record.id] = record
        elif isinstance(record, mcap.Message):
            channel = channels[record.channel_id]
            kind, is_ros1 = types.get(channel.schema_id, ""), channel.message_encoding == "ros1"
            yield Record(channel.topic, kind, record.log_time, record.data, is_ros1)


def _mcap_records(stream: BinaryIO) -> Iterator[mcap.McapRecord]:
    reader = StreamReader(stream, validate_crcs=True, record_size_limit=_LONGEST_RECORD)
    whole = MAGIC_SIZE
    try:
        for record in reader.records:
            whole = stream.tell()
            yield record
    except EndOfFile:
        # The library gives nothing of a cut chunk, which may hold many whole messages.
        stream.seek(whole)
        if stream.read(9).startswith(bytes([Opcode.CHUNK])):
            chunk = mcap.Chunk.read(ReadDataStream(stream))
            content = _unpacked(chunk.data, chunk.compression)
            yield from StreamReader(content, skip_magic=True).records
        raise


def _ros1_messages(stream: BinaryIO, topics: dict[int, tuple[str, str]]) -> Iterator[Record]:
    while header := _ros1_fields(_sized(stream)):
        if header[b"op"] == _ROS1_CHUNK:
            # An unfinished chunk has length 0; if not compressed, its records simply follow.
            chunk = stream.read(min(_length(stream), _LONGEST_RECORD))
            yield from _ros1_messages(_unpacked(chunk, header[b"compression"].decode()), topics)
            continue
        data, number = _sized(stream), int.from_bytes(header.get(b"conn", b""), "little")
        if header[b"op"] == _ROS1_CONNECTION:
            kind = _ros2_name(_ros1_fields(data)[b"type"].decode())
            topics[number] = header[b"topic"].decode(), kind
        elif header[b"op"] == _ROS1_MESSAGE:
            seconds, nanoseconds = struct.unpack("<II", header[b"time"])
            yield Record(*topics[number], seconds * 10**9 + nanoseconds, data, is_ros1=True)


def _ros1_fields(block: bytes) -> dict[bytes, bytes]:
    stream, fields = io.BytesIO(block), {}
    while field := _sized(stream):
        name, _, value = field.partition(b"=")
        fields[name] = value
    return fields


def _ros2_name(message_type: str) -> str:
    return message_type if "/msg/" in message_type else message_type.replace("/", "/msg/")


def _unpacked(chunk: bytes, compression: str) -> BinaryIO:
    stream = io.BytesIO(chunk)
    return _DECOMPRESSING[compression](stream) if compression in _DECOMPRESSING else stream


def _length(stream: BinaryIO) -> int:
    """The next length, or 0 at the end."""
    return int.from_bytes(stream.read(4), "little")


def _sized(stream: BinaryIO) -> bytes:
    length = _length(stream)
    if length > _LONGEST_RECORD or len(data := stream.read(length)) < length:
        raise EOFError
    return data
