"""The messages of a ROS 1 or ROS 2 bag, whole or cut short, read without ROS."""

import struct
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from rosbags.serde import SerdeError
from rosbags.typesys import Stores, get_typestore

from range_seg_ros.io.bag_parts import BagPart
from range_seg_ros.io.cut_bags import Record
from range_seg_ros.io.folders import bag_files
from range_seg_ros.io.transforms import TF_MESSAGE
from range_seg_ros.io.zstandard import ZSTD_MAGIC, zstd

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED_IMAGE = "sensor_msgs/msg/CompressedImage"
CAMERA_INFO = "sensor_msgs/msg/CameraInfo"

_LONGEST_MESSAGE = 2**30  # bytes, unpacked
_CORRUPT = (SerdeError, struct.error, zstd.ZstdError, AssertionError, LookupError, ValueError)
# The few types that we read never changed, so the bag's own definitions are not needed.
_types = cache(get_typestore)


class Topic(NamedTuple):
    type: str
    messages: int


class Bag:
    """An open bag. Its files are read one by one, so that damage to one costs no other."""

    def __init__(self, path: Path, warn: Callable[[str], Any]) -> None:
        self.path = path
        self._losses: list[str] = []
        self._listed: Counter[str] = Counter()
        with ExitStack() as stack:
            files = self._files(warn) if path.is_dir() else [path]
            self._parts = [BagPart(file, stack) for file in files]
            counts = sum((part.counts for part in self._parts), Counter())
            if self.damage and not counts:
                raise ValueError(f"{self.damage}, and no message can be read from it")
            self.close = stack.pop_all().close
        self.duration = sum(part.duration for part in self._parts)  # seconds
        self.topics = {name: Topic(kind, n) for (name, kind), n in sorted(counts.items())}

    @property
    def damage(self) -> str:
        """What could not be read so far, or nothing."""
        causes = [f"{part.name}: {part.damage}" for part in self._parts if part.damage]
        listed = "; ".join(causes + self._losses)
        return listed and f"the bag is cut short or damaged ({listed})"

    def promised(self, topic: str) -> int:
        """How many messages the bag says that a topic has."""
        return max(self._listed[topic], self.topics[topic].messages)

    def topics_of(self, *types: str) -> list[str]:
        return [name for name, topic in self.topics.items() if topic.type in types]

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The serialized messages of these topics, in the order in which they were recorded."""
        for part in self._parts:
            yield from part.records(topics)

    def messages(self, topic: str) -> Iterator[Any]:
        """The messages of a topic that are not corrupt, to look ahead in."""
        for record in self.records([topic]):
            with suppress(ValueError):
                yield deserialize(record)

    def _files(self, warn: Callable[[str], Any]) -> list[Path]:
        found = bag_files(self.path)
        try:
            with (self.path / "metadata.yaml").open("rb") as file:
                metadata = yaml.safe_load(file)["rosbag2_bagfile_information"]
            names = [Path(p).name.removesuffix(".zstd") for p in metadata["relative_file_paths"]]
            for entry in metadata["topics_with_message_count"]:
                self._listed[entry["topic_metadata"]["name"]] += entry["message_count"]
        except (FileNotFoundError, yaml.YAMLError, LookupError, TypeError):
            warn(f"metadata.yaml is missing or damaged; reading {', '.join(found)} without it")
            numbers = {Path(name).stem.rpartition("_")[2] for name in found}
            if all(map(str.isdecimal, numbers)):
                first, last = min(map(int, numbers)), max(map(int, numbers))
                if last - first >= len(numbers):
                    self._losses.append(f"a file between numbers {first} and {last} is missing")
            return list(found.values())
        self._losses += [f"{name} is missing" for name in names if name not in found]
        self._losses += [
            f"{name} is not read, as metadata.yaml does not list it"
            for name in found
            if name not in names
        ]
        return [found[name] for name in names if name in found]


def deserialize(record: Record) -> Any:
    try:
        data = record.data
        if record.is_ros1:
            body = _without_trailer(data) if record.type == IMAGE else data
            return _types(Stores.ROS1_NOETIC).deserialize_ros1(body, record.type)
        return _types(Stores.ROS2_HUMBLE).deserialize_cdr(_unpacked(data), record.type)
    except (*_CORRUPT, TypeError):
        raise ValueError(f"a message on {record.topic} is corrupt") from None


def transforms_cdr(record: Record) -> bytes:
    """A record of /tf or /tf_static, as ROS 2 serializes it."""
    try:
        if record.is_ros1:
            return bytes(_types(Stores.ROS2_HUMBLE).ros1_to_cdr(record.data, TF_MESSAGE))
        return bytes(_unpacked(record.data))
    except _CORRUPT:
        raise ValueError(f"a message on {record.topic} is corrupt") from None


def _unpacked(data: bytes) -> bytes:
    """Without rosbag2's compression of single messages."""
    is_packed = data[:4] == ZSTD_MAGIC
    return zstd.ZstdDecompressor().decompress(data, _LONGEST_MESSAGE) if is_packed else data


def _without_trailer(image: bytes) -> memoryview:
    """A ROS 1 Image without the undeclared depth unit that newer RealSense SDKs append."""
    end = 0
    for fixed in (12, 8, 5):  # the bytes before frame_id, encoding and data, each led by its length
        end += fixed + 4 + struct.unpack_from("<I", image, end + fixed)[0]
    return memoryview(image)[:end]
