"""Which topics may carry the node's input, and what to tell the user when none does."""

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

from range_seg_ros.io.stream_parameters import TRANSPORTS
from range_seg_ros.ros.matched_subscription import Candidates, type_name

IMAGE, CAMERA_INFO = "depth/image", "depth/camera_info"

_MOST_LISTED = 12  # topics in one message; four cameras have about as many


def image_candidates(node: Node, transport: str) -> Candidates:
    base, named_transport = _split_transport(node.resolve_topic_name(IMAGE))
    chosen = named_transport or transport
    return dict(
        (base, Image) if name == "raw" else (f"{base}/{name}", CompressedImage)
        for name in TRANSPORTS
        if chosen in (name, "auto")
    )


def info_candidates(node: Node) -> Candidates:
    """The remapped topic if there is one. Otherwise drivers put it beside the image."""
    named = node.resolve_topic_name(CAMERA_INFO)
    if named != node.resolve_topic_name(CAMERA_INFO, only_expand=True):
        return {named: CameraInfo}
    base, _ = _split_transport(node.resolve_topic_name(IMAGE))
    return {base.rpartition("/")[0] + "/camera_info": CameraInfo, named: CameraInfo}


def no_image_advice(node: Node) -> str:
    images = _published(node, Image, CompressedImage)
    depth = [topic for topic in images if "depth" in topic.lower()]
    if not images:
        return "No image topic is published: is the camera's driver running, in this ROS_DOMAIN_ID?"
    return _offer("depth" if depth else "image", depth or images, IMAGE)


def no_info_advice(node: Node) -> str:
    topics = _published(node, CameraInfo)
    if not topics:
        return "No CameraInfo topic is published, and depth cannot be used without the intrinsics."
    return _offer("CameraInfo", topics, CAMERA_INFO)


def _offer(kind: str, topics: list[str], remapped: str) -> str:
    listed = ", ".join(topics[:_MOST_LISTED]) + (", ..." if len(topics) > _MOST_LISTED else "")
    return f"These {kind} topics exist: {listed}. Remap {remapped} to one of them."


def _published(node: Node, *message_types: type) -> list[str]:
    """Other nodes' topics of these types."""
    wanted = {type_name(message_type) for message_type in message_types}
    own = {publisher.topic_name for publisher in node.publishers}
    return sorted(
        topic
        for topic, types in node.get_topic_names_and_types()
        if wanted.intersection(types) and topic not in own and node.count_publishers(topic)
    )


def _split_transport(topic: str) -> tuple[str, str]:
    base, _, last = topic.rpartition("/")
    return (base, last) if base and last in TRANSPORTS[1:] else (topic, "")
