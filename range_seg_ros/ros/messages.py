"""The node's output topics, and the message that each carries for a result."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from geometry_msgs.msg import Point
from sensor_msgs.msg import Image, PointCloud2, PointField
from std_msgs.msg import Header
from visualization_msgs.msg import Marker, MarkerArray

from range_seg_ros.io.markers import marker_payloads
from range_seg_ros.io.outputs import CLOUD_TOPICS, IMAGE_TOPICS, Payload, image_payload

if TYPE_CHECKING:
    from range_seg_ros.result import Result

_LIST_ITEMS = {"fields": PointField, "points": Point}


class Output(NamedTuple):
    message_type: type
    build: Callable[["Result", Header], Any]


def to_message(message_type: type, header: Header, payload: Payload) -> Any:
    """A message with this header and the payload's fields."""
    return _filled(message_type(header=header), payload)


def _filled(message: Any, payload: Payload) -> Any:
    for name, value in payload.items():
        if isinstance(value, np.ndarray):
            # Assigning would copy the bytes twice, and on Humble check each of them in Python.
            getattr(message, name).frombytes(value)
        elif isinstance(value, dict):
            _filled(getattr(message, name), value)
        elif isinstance(value, list):
            getattr(message, name).extend(_LIST_ITEMS[name](**item) for item in value)
        else:
            setattr(message, name, value)
    return message


def _output(message_type: type, payload_of: Callable[["Result"], Payload]) -> Output:
    return Output(
        message_type, lambda result, header: to_message(message_type, header, payload_of(result))
    )


def _marker_array(result: "Result", header: Header) -> MarkerArray:
    return MarkerArray(markers=[to_message(Marker, header, m) for m in marker_payloads(result)])


OUTPUTS: dict[str, Output] = {
    **{topic: _output(Image, partial(image_payload, topic)) for topic in IMAGE_TOPICS},
    **{topic: _output(PointCloud2, payload_of) for topic, payload_of in CLOUD_TOPICS.items()},
    "markers": Output(MarkerArray, _marker_array),
}
