"""A ROS 2 bag of the topics that the node would have published for a recording."""

import sqlite3
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, Final

import numpy as np
from numpy.typing import NDArray
from rosbags import interfaces
from rosbags.interfaces import Nodetype
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from range_seg_ros.io.bag_parts import BagPath
from range_seg_ros.io.bag_topics import find_transform_topics
from range_seg_ros.io.bags import CAMERA_INFO, Bag, transforms_cdr
from range_seg_ros.io.camera_info import info_payload
from range_seg_ros.io.detections import VISION_FIELDS
from range_seg_ros.io.headers import header_payload
from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.io.payloads import Payload
from range_seg_ros.io.result_files import FORMAT_VERSION
from range_seg_ros.io.rotations import pose_payload, rigid
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.io.transforms import TF, TF_MESSAGE, TF_STATIC
from range_seg_ros.io.whole_files import drafted
from range_seg_ros.result import Result

_NODE = "/range_seg"
_BAG_VERSION: Final = 8  # version 9 changed how QoS is stored, which older players do not know
_TYPES = get_typestore(Stores.ROS2_HUMBLE)
for _name, _fields in reversed(VISION_FIELDS.items()):
    _TYPES.register(get_types_from_msg("\n".join(_fields), f"vision_msgs/msg/{_name}"))
_DEFAULTS = {"geometry_msgs/msg/Quaternion": {"w": 1.0}}  # all others are zero or empty
_AFTERWARDS = 10**9  # nanoseconds of transforms after the last frame, which a viewer needs for it
_UNSET = interfaces.QosTime(0, 0)
_LATCHED = interfaces.Qos(
    interfaces.QosHistory.KEEP_LAST,
    100,
    interfaces.QosReliability.RELIABLE,
    interfaces.QosDurability.TRANSIENT_LOCAL,
    _UNSET,
    _UNSET,
    interfaces.QosLiveliness.AUTOMATIC,
    _UNSET,
    False,
)


@contextmanager
def bag_writer(
    path: Path, topics: Sequence[str], storage: str, source: Path | None
) -> Iterator[Callable[[DepthFrame, Result], None]]:
    """Gives a function that adds a frame.

    `storage` is sqlite3 or mcap. `source` is the frames' own bag, whose transforms are copied.
    """
    with drafted(path) as draft:
        plugin = StoragePlugin[storage.upper()]
        writer = Writer(draft, version=_BAG_VERSION, storage_plugin=plugin)
        writer.path = BagPath(draft)
        if storage == "mcap":
            writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        writer.set_custom_data("range_seg_format_version", str(FORMAT_VERSION))
        try:
            with writer, closing(_Recorder(writer, topics, source)) as recorder:
                yield recorder.add
        except (OSError, sqlite3.Error) as error:
            raise ValueError(f"{path}: {error}") from error


class _Recorder:
    def __init__(self, writer: Writer, topics: Sequence[str], source: Path | None) -> None:
        self._writer, self._topics, self._has_source = writer, topics, source is not None
        self._connections: dict[str, Any] = {}
        self._transforms = _recorded_transforms(source)
        self._next, self._time = next(self._transforms, None), 0

    def add(self, frame: DepthFrame, result: Result) -> None:
        self._time = frame.time
        self._copy_transforms(frame.time)
        stamp = frame.time if frame.stamp is None else frame.stamp
        if frame.pose is not None and not self._has_source:
            link = {"transforms": [_link(frame.frame_id, frame.pose @ rigid(frame.turn.T))]}
            self._send(TF, TF_MESSAGE, link, header_payload(stamp, frame.target_frame))
        info, header = (
            info_payload(frame.camera, frame.depth.shape),
            header_payload(stamp, frame.frame_id),
        )
        self._send(f"{_NODE}/camera_info", CAMERA_INFO, info, header)
        for topic in self._topics:
            output = OUTPUTS[topic]
            payload, header = (
                output.payload(result, frame.turn),
                header_payload(stamp, output.frame_id(frame)),
            )
            self._send(f"{_NODE}/{topic}", output.message_type, payload, header)

    def close(self) -> None:
        with closing(self._transforms):
            self._copy_transforms(self._time + _AFTERWARDS)

    def _copy_transforms(self, until: int) -> None:
        while self._next and self._next[1] <= until:
            topic, time, data = self._next
            self._writer.write(self._connection(topic, TF_MESSAGE), time, data)
            self._next = next(self._transforms, None)

    def _send(self, topic: str, message_type: str, payload: Payload, header: Payload) -> None:
        data = _TYPES.serialize_cdr(_build(message_type, payload, header), message_type)
        self._writer.write(self._connection(topic, message_type), self._time, data)

    def _connection(self, topic: str, message_type: str) -> Any:
        if topic not in self._connections:
            qos = [_LATCHED] * topic.endswith(TF_STATIC)
            self._connections[topic] = self._writer.add_connection(
                topic, message_type, typestore=_TYPES, offered_qos_profiles=qos
            )
        return self._connections[topic]


def _recorded_transforms(source: Path | None) -> Generator[tuple[str, int, bytes], None, None]:
    """Each one's topic, time and data. What is wrong with the bag is told by its first reader."""
    if source is not None:
        with closing(Bag(source, str)) as bag:
            for record in bag.records(find_transform_topics(bag)):
                with suppress(ValueError):
                    yield "/" + record.topic.lstrip("/"), record.time, transforms_cdr(record)


def _link(child: str, pose: NDArray) -> Payload:
    translation, rotation = pose_payload(pose[:3, 3], pose[:3, :3]).values()
    transform = {"translation": translation, "rotation": rotation}
    return {"child_frame_id": child, "transform": transform}


def _build(message_type: str, values: Mapping[str, Any], header: Payload) -> Any:
    """A message from nested mappings. As in rclpy, a field that is left out has its default."""
    values = {"header": header, **(values or _DEFAULTS.get(message_type, {}))}
    fields = _TYPES.fielddefs[message_type][1]
    return _TYPES.types[message_type](
        *(_field(kind, values.get(name), header) for name, kind in fields)
    )


def _field(kind: Any, value: Any, header: Payload) -> Any:
    node, detail = kind
    if node == Nodetype.NAME:
        return _build(detail, value or {}, header)
    if node == Nodetype.BASE:
        return ("" if detail[0] == "string" else 0) if value is None else value
    (item_node, item_detail), length = detail
    items = [0] * length * (node == Nodetype.ARRAY) if value is None else value
    if item_node == Nodetype.BASE:
        return np.asarray(items, item_detail[0])
    return [_build(item_detail, item, header) for item in items]
