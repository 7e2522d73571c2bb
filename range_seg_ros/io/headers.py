"""What a message's header says, whether the message is rclpy's or a bag's."""

from typing import Any

from range_seg_ros.io.payloads import Payload


def frame_of(message: Any) -> str:
    return str(message.header.frame_id).lstrip("/")  # ROS 1 allowed the slash


def stamp_of(message: Any) -> int:
    """In nanoseconds."""
    return int(message.header.stamp.sec * 10**9 + message.header.stamp.nanosec)


def header_payload(stamp: int, frame_id: str) -> Payload:
    seconds, nanoseconds = divmod(stamp, 10**9)
    return {"stamp": {"sec": seconds, "nanosec": nanoseconds}, "frame_id": frame_id}
