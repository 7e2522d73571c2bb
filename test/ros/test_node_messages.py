"""rclpy reads our bytes as the messages that it would have built itself."""

import numpy as np
import pytest
from rclpy.serialization import deserialize_message

from range_seg_ros.io.payloads import Deferred, Points
from range_seg_ros.ros.messages import Serialiser, message_class

HEADER = {"stamp": {"sec": -3, "nanosec": 7}, "frame_id": "caméra"}


def random_value(kind, random):
    """As a payload has it, and as a message has it."""
    item, bracket, length = kind.removeprefix("sequence<").rstrip(">]").partition("[")
    if item != kind:
        count = int(length) if bracket else random.integers(4)
        pairs = [random_value(item, random) for _ in range(count)]
        return [plain for plain, _ in pairs], [built for _, built in pairs]
    if "/" in kind:
        message, payload = message_class(kind)(), {}
        for name, field in message.get_fields_and_field_types().items():
            if name == "header" or random.random() < 0.6:
                payload[name], built = random_value(field, random)
                setattr(message, name, built)
        return payload, message
    number = int(random.integers(100))
    others = {"string": "aé"[number % 2] * (number % 9), "boolean": number > 50}
    value = others.get(kind, number if "int" in kind else number / 4)
    return value, value


@pytest.mark.parametrize(
    "kind", ["visualization_msgs/MarkerArray", "sensor_msgs/PointCloud2", "sensor_msgs/CameraInfo"]
)
def test_any_payload_is_read_back(kind):
    random, serialiser = np.random.default_rng(0), Serialiser()
    pairs = [random_value(kind, random) for _ in range(60)]
    written = [serialiser.serialise(kind, payload, HEADER) for payload, _ in pairs]
    assert [deserialize_message(data, message_class(kind)) for data in written] == [
        message for _, message in pairs
    ]


@pytest.mark.parametrize("length", range(8))
def test_points_and_deferred_bytes_are_written_as_lists_are(length):
    def write(kind, payload):
        return Serialiser().serialise(kind, payload, HEADER | {"frame_id": "f" * length})

    points = Points(np.arange(3 * length, dtype=np.float32).reshape(-1, 3))
    marker = "visualization_msgs/Marker"
    assert write(marker, {"points": points}) == write(marker, {"points": list(points)})
    data = Deferred(length + 1, lambda to: to.fill(9))
    cloud = "sensor_msgs/PointCloud2"
    assert write(cloud, {"data": data}) == write(cloud, {"data": [9] * (length + 1)})
