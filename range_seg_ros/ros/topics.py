"""Which topics may carry the node's input, and what to tell the user when none does."""

from rclpy.node import Node
from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2

from range_seg_ros.io.stream_parameters import TRANSPORTS
from range_seg_ros.ros.matched_subscription import Candidates, type_name

IMAGE, CAMERA_INFO, POINTS = "depth/image", "depth/camera_info", "depth/points"
COLOR, COLOR_INFO, MASK = "color/image", "color/camera_info", "mask"

_MOST_LISTED = 12  # topics in one message; four cameras have about as many


def depth_candidates(node: Node, transport: str) -> Candidates:
    """An image, or else a cloud. A cloud that the user has named is the only choice."""
    cloud = {node.resolve_topic_name(POINTS): PointCloud2}
    return cloud if _is_remapped(node, POINTS) else {**_transports(node, IMAGE, transport), **cloud}


def color_candidates(node: Node) -> Candidates:
    found = _transports(node, COLOR, "auto")
    return {topic: kind for topic, kind in found.items() if not topic.endswith("/compressedDepth")}


def info_candidates(node: Node, image: str = IMAGE, info: str = CAMERA_INFO) -> Candidates:
    """The remapped topic if there is one. Otherwise drivers put it beside the image."""
    named = node.resolve_topic_name(info)
    if _is_remapped(node, info):
        return {named: CameraInfo}
    base, _ = _split_transport(node.resolve_topic_name(image))
    return {base.rpartition("/")[0] + "/camera_info": CameraInfo, named: CameraInfo}


def no_color_advice(node: Node) -> str:
    images = [t for t in _published(node, Image, CompressedImage) if "depth" not in t.lower()]
    return _offer("image", images, COLOR) if images else "No colour topic is published."


def no_image_advice(node: Node) -> str:
    images = _published(node, Image, CompressedImage)
    depth = [topic for topic in images if "depth" in topic.lower()]
    if not depth and (clouds := _published(node, PointCloud2)):
        return _offer("cloud", clouds, POINTS)
    if not images:
        return "No image topic is published: is the camera's driver running, in this ROS_DOMAIN_ID?"
    return _offer("depth" if depth else "image", depth or images, IMAGE)


def no_info_advice(node: Node) -> str:
    topics = _published(node, CameraInfo)
    if not topics:
        return "No CameraInfo topic is published, and depth cannot be used without the intrinsics."
    return _offer("CameraInfo", topics, CAMERA_INFO)


def _transports(node: Node, name: str, transport: str) -> Candidates:
    base, named_transport = _split_transport(node.resolve_topic_name(name))
    chosen = named_transport or transport
    return dict(
        (base, Image) if form == "raw" else (f"{base}/{form}", CompressedImage)
        for form in TRANSPORTS
        if chosen in (form, "auto")
    )


def _is_remapped(node: Node, name: str) -> bool:
    return node.resolve_topic_name(name) != node.resolve_topic_name(name, only_expand=True)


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
