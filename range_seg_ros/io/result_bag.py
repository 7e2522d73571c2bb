"""A ROS 2 bag of the topics that the node would have published for a recording."""

import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Final

import numpy as np
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from range_seg_ros.io.bag_parts import BagPath
from range_seg_ros.io.bags import IMAGE
from range_seg_ros.io.markers import marker_payloads
from range_seg_ros.io.outputs import CLOUD_TOPICS, IMAGE_TOPICS, image_payload
from range_seg_ros.io.result_files import FORMAT_VERSION
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.io.whole_files import drafted
from range_seg_ros.result import Result

_NODE = "/range_seg"
_BAG_VERSION: Final = 8  # version 9 changed how QoS is stored, which older players do not know
_TYPES = get_typestore(Stores.ROS2_HUMBLE)
_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}  # all others are zero or empty


@contextmanager
def bag_writer(
    path: Path, topics: Sequence[str], storage: str
) -> Iterator[Callable[[DepthFrame, Result], None]]:
    """Gives a function that adds a frame. `storage` is sqlite3 or mcap."""

    def add(frame: DepthFrame, result: Result) -> None:
        seconds, nanoseconds = divmod(frame.time if frame.stamp is None else frame.stamp, 10**9)
        header = {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame.frame_id}
        for topic, connection in connections.items():
            message = _build(connection.msgtype, _payload(topic, result, header))
            writer.write(connection, frame.time, _TYPES.serialize_cdr(message, connection.msgtype))

    with drafted(path) as draft:
        plugin = StoragePlugin[storage.upper()]
        writer = Writer(draft, version=_BAG_VERSION, storage_plugin=plugin)
        writer.path = BagPath(draft)
        if storage == "mcap":
            writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        writer.set_custom_data("range_seg_format_version", str(FORMAT_VERSION))
        try:
            with writer:
                connections = {
                    topic: writer.add_connection(f"{_NODE}/{topic}", _type(topic), typestore=_TYPES)
                    for topic in topics
                }
                yield add
        except (OSError, sqlite3.Error) as error:
            raise ValueError(f"{path}: {error}") from error


def _type(topic: str) -> str:
    if topic in IMAGE_TOPICS:
        return IMAGE
    if topic in CLOUD_TOPICS:
        return "sensor_msgs/msg/PointCloud2"
    return "visualization_msgs/msg/MarkerArray"


def _payload(topic: str, result: Result, header: dict[str, Any]) -> dict[str, Any]:
    if topic in IMAGE_TOPICS:
        return {"header": header, **image_payload(topic, result)}
    if topic in CLOUD_TOPICS:
        return {"header": header, **CLOUD_TOPICS[topic](result)}
    return {"markers": [{"header": header, **marker} for marker in marker_payloads(result)]}


def _build(message_type: str, values: Mapping[str, Any]) -> Any:
    """A message from nested mappings. As in rclpy, a field that is left out has its default."""
    values = values or _DEFAULTS.get(message_type, {})
    fields = _TYPES.fielddefs[message_type][1]
    return _TYPES.types[message_type](*(_field(kind, values.get(name)) for name, kind in fields))


def _field(kind: Any, value: Any) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return _build(detail, value or {})
    if node == Nodetype.BASE:
        return ("" if detail[0] == "string" else 0) if value is None else value
    (item_node, item_detail), _ = detail
    items = () if value is None else value
    if item_node == Nodetype.BASE:
        return np.asarray(items, item_detail[0])
    return [_build(item_detail, item) for item in items]
