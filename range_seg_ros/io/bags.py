"""The messages of a ROS 1 or ROS 2 bag, whole or cut short, read without ROS."""

import os
import struct
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing
from pathlib import Path, PosixPath
from typing import Any, NamedTuple
from urllib.parse import quote

from rosbags import rosbag1, rosbag2
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from range_seg_ros.io.cut_bags import Record, salvage

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"


class BagPath(PosixPath):
    """A path to hand to rosbags, which formats it into an SQLite URI without escaping # ? or %."""

    def __format__(self, spec: str) -> str:
        return quote(os.fsencode(self))


class Topic(NamedTuple):
    type: str
    messages: int


class Bag:
    """An open bag. `damage` says why it had to be read without its index, if it had to."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.damage = ""
        self.duration = 0.0  # seconds; 0 if unknown
        self._is_ros1 = path.is_file() and ".bag" in path.suffixes[-2:]
        # The few types that we read never changed, so the bag's own definitions are not needed.
        self._types = get_typestore(Stores.ROS1_NOETIC if self._is_ros1 else Stores.ROS2_HUMBLE)
        self._reader: Any = None
        counts: Counter[tuple[str, str]] = Counter()
        try:
            reader = (rosbag1 if self._is_ros1 else rosbag2).Reader(BagPath(path))
            reader.open()
        except PermissionError:
            raise
        except Exception as error:  # damaged bytes surface as errors of every kind
            self.damage = _damage(error)
            counts.update((record.topic, record.type) for record in salvage(path))
            if not counts:
                raise ValueError(f"{self.damage}, and no message can be read from it") from None
        else:
            self._reader, self.duration = reader, reader.duration / 1e9
            for connection in reader.connections:
                counts[connection.topic, connection.msgtype] += connection.msgcount
        self.topics = {name: Topic(kind, n) for (name, kind), n in sorted(counts.items()) if n}

    def close(self) -> None:
        if self._reader:
            self._reader.close()

    def topics_of(self, *types: str) -> list[str]:
        return [name for name, topic in self.topics.items() if topic.type in types]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The serialized messages of these topics, in the order in which they were recorded."""
        if not self._reader:
            yield from (record for record in salvage(self.path) if record.topic in topics)
            return
        wanted = [
            connection for connection in self._reader.connections if connection.topic in topics
        ]
        try:
            for connection, time, data in self._reader.messages(wanted):
                yield Record(connection.topic, connection.msgtype, time, data)
        except Exception as error:
            raise ValueError(_damage(error)) from None

    def message(self, record: Record) -> Any:
        try:
            if not self._is_ros1:
                return self._types.deserialize_cdr(record.data, record.type)
            data = _without_trailer(record.data) if record.type == IMAGE else record.data
            return self._types.deserialize_ros1(data, record.type)
        except (SerdeError, struct.error, AssertionError, IndexError, KeyError, ValueError):
            raise ValueError(f"a message on {record.topic} is corrupt") from None

    def first_message(self, topic: str) -> Any:
        """The first message on a topic that is not corrupt, or None."""
        with closing(self.records([topic])) as records:  # type: ignore[type-var]
            for record in records:
                try:
                    return self.message(record)
                except ValueError:
                    continue
        return None


def _damage(error: Exception) -> str:
    return f"the bag is cut short or damaged ({str(error).rstrip('.') or type(error).__name__})"


def _without_trailer(image: bytes) -> memoryview:
    """A ROS 1 Image without the undeclared depth unit that newer RealSense SDKs append."""
    end = 0
    for fixed in (12, 8, 5):  # the bytes before frame_id, encoding and data, each led by its length
        end += fixed + 4 + struct.unpack_from("<I", image, end + fixed)[0]
    return memoryview(image)[:end]
