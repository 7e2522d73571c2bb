"""Depth frames, messages and bags as drivers and recorders make them."""

import gzip
import struct
from dataclasses import replace
from itertools import groupby

import cv2
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_typestore

ROS1, ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
INTRINSICS = (300.0, 300.0, 159.5, 119.5)
BOX = np.s_[60:140, 80:200]
DEPTH_TOPIC, INFO_TOPIC = "/camera/depth/image_raw", "/camera/depth/camera_info"
BAG_KINDS = ("ros1", "ros1-lz4", "ros1-bz2", "sqlite3", "mcap", "mcap-zstd")
PACKED_KINDS = ("sqlite3-file", "sqlite3-message", "mcap-file", "mcap-message")


def box_metres(seed=0, shift=0):
    """A wall at 2 m behind a box face at 1.2 m, with 1 mm of noise."""
    depth = np.full((240, 320), 2.0)
    depth[BOX] = 1.2
    depth = np.roll(depth, shift, axis=1)
    return (depth + np.random.default_rng(seed).normal(0, 0.001, depth.shape)).astype(np.float32)


def box_mm(seed=0, shift=0):
    return np.rint(box_metres(seed, shift) * 1000).astype(np.uint16)


def in_frame(message, frame_id):
    return replace(message, header=replace(message.header, frame_id=frame_id))


def header(stamp=100.0, types=ROS2):
    time = types.types["builtin_interfaces/msg/Time"](*divmod(round(stamp * 1e9), 10**9))
    sequence = (0,) if types is ROS1 else ()
    return types.types["std_msgs/msg/Header"](*sequence, time, "optical")


def image(pixels, encoding="16UC1", stamp=100.0, types=ROS2, padding=0, big_endian=False):
    rows = pixels.astype(pixels.dtype.newbyteorder(">" if big_endian else "<"))
    rows = rows.reshape(len(rows), -1).view(np.uint8)
    rows = np.pad(rows, ((0, 0), (0, padding)), constant_values=0xFF)
    return types.types["sensor_msgs/msg/Image"](
        header(stamp, types), *pixels.shape[:2], encoding, big_endian, rows.shape[1], rows.ravel()
    )


def compressed(form, payload, stamp=100.0, types=ROS2):
    data = np.frombuffer(payload, np.uint8)
    return types.types["sensor_msgs/msg/CompressedImage"](header(stamp, types), form, data)


def camera_info(intrinsics=INTRINSICS, size=(320, 240), types=ROS2, **changes):
    fx, fy, cx, cy = intrinsics
    values = {
        "distortion_model": "plumb_bob",
        "d": [0] * 5,
        "k": [fx, 0, cx, 0, fy, cy, 0, 0, 1],
        "r": np.eye(3).ravel(),
        "p": [fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0],
        "binning": (0, 0),
        "roi": (0, 0, 0, 0),
    } | changes
    left, top, width, height = values["roi"]
    return types.types["sensor_msgs/msg/CameraInfo"](
        header(0, types),
        size[1],
        size[0],
        values["distortion_model"],
        *(np.array(values[name], float) for name in "dkrp"),
        *values["binning"],
        types.types["sensor_msgs/msg/RegionOfInterest"](left, top, height, width, False),
    )


def encoded(pixels, suffix=".png"):
    return cv2.imencode(suffix, pixels)[1].tobytes()


def depth_header(a=0.0, b=0.0):
    return struct.pack("<iff", 0, a, b)


def zstd_image(pixels, encoding="16UC1", pack=gzip.compress, stamp=100.0, **layout):
    """A message of the zstd transport, which in Jazzy packs with gzip."""
    raw = image(pixels, encoding, **layout)
    head = struct.pack("<IIBII", raw.height, raw.width, raw.is_bigendian, raw.step, len(encoding))
    return compressed("zstd", head + encoding.encode() + pack(raw.data.tobytes()), stamp)


def rvl(pixels):
    """An RVL payload, with the encoder's signed 16-bit arithmetic."""
    numbers, zeros, previous = [], 0, 0
    for measured, run in groupby(pixels.astype(np.int16).ravel().tolist(), key=bool):
        run = list(run)
        if not measured:
            zeros = len(run)
            continue
        numbers += [zeros, len(run)]
        for value in run:
            step, previous, zeros = value - previous, value, 0
            numbers.append(2 * step if step >= 0 else -2 * step - 1)
    numbers += [zeros, 0] if zeros else []
    digits = []
    for number in numbers:
        while number > 7:
            digits.append(f"{number & 7 | 8:x}")
            number >>= 3
        digits.append(f"{number:x}")
    words = bytes.fromhex("".join(digits) + "0" * (-len(digits) % 8))
    return (
        struct.pack("<II", *pixels.shape[::-1])
        + np.frombuffer(words, ">u4").astype("<u4").tobytes()
    )


def types_of(kind):
    return ROS1 if kind.startswith("ros1") else ROS2


def write_bag(path, messages, kind="sqlite3", edit=lambda topic, data: data):
    """Record (topic, message) pairs at 30 a second. Gives the bag's path."""
    types, (storage, _, compression) = types_of(kind), kind.partition("-")
    if storage == "ros1":
        writer, serialize = rosbag1.Writer(path.with_suffix(".bag")), types.serialize_ros1
        if compression:
            writer.set_compression(writer.CompressionFormat[compression.upper()])
    else:
        plugin = rosbag2.StoragePlugin[storage.upper()]
        writer = rosbag2.Writer(path, version=8, storage_plugin=plugin)
        serialize = types.serialize_cdr
        if compression:
            mode = rosbag2.CompressionMode[compression.replace("zstd", "storage").upper()]
            writer.set_compression(mode, rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for index, (topic, message) in enumerate(messages):
            name = message.__msgtype__
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, name, typestore=types)
            data = edit(topic, bytes(serialize(message, name)))
            writer.write(connections[topic], 10**11 + index * 10**9 // 30, data)
    return writer.path


def box_recording(frames, types=ROS2):
    """One CameraInfo, then the box moving a pixel a frame."""
    yield INFO_TOPIC, camera_info(types=types)
    for index in range(frames):
        yield DEPTH_TOPIC, image(box_mm(index, index), stamp=100 + index / 30, types=types)
