"""Finding a bag's depth topic, its CameraInfo, its depth unit, and the topics beside it."""

import re
from collections.abc import Iterable
from pathlib import PurePosixPath

from range_seg_ros.io.bags import CAMERA_INFO, COMPRESSED_IMAGE, IMAGE, Bag
from range_seg_ros.io.color_images import is_color_encoding
from range_seg_ros.io.depth_messages import declared_encoding, is_depth_encoding
from range_seg_ros.io.organized_clouds import POINT_CLOUD
from range_seg_ros.io.transforms import TF, TF_STATIC

_TRANSPORT = re.compile(r"/(compressedDepth|compressed|zstd)$")
# Images that share depth's encodings, among them the node's own outputs. In /ir_camera/depth, the
# later word decides.
_NOT_DEPTH = re.compile(
    r"[/_](ir|infra\d?|infrared|thermal|amplitude|intensity|confidence|disparity|labels|objects"
    r"|fitted_depth)(?![^/_])(?!.*depth)",
    re.IGNORECASE,
)
_REALSENSE_IMAGE = re.compile(r"(/device_\d+/sensor_\d+)(/[^/]+)/image/data$")


def find_depth_topic(bag: Bag, wanted: str | None) -> str:
    """The topic that `wanted` names, or the only depth topic. A ValueError lists the choices."""
    images = _encodings(bag)
    clouds = dict.fromkeys(bag.topics_of(POINT_CLOUD), "cloud")
    if wanted:
        found = _matching(images | clouds, wanted)
    else:
        found = [topic for topic, kind in images.items() if is_depth_encoding(kind)]
        found += [topic for topic, kind in images.items() if not kind and "depth" in topic.lower()]
        found = [topic for topic in found if not _NOT_DEPTH.search(_TRANSPORT.sub("", topic))]
        found = found or [topic for topic in clouds if _is_organized(bag, topic)]
        if clouds and not (found or images):
            found = list(clouds)  # reading it will say what is wrong
    images |= clouds
    cameras = {_TRANSPORT.sub("", topic) for topic in found}
    if len(cameras) == 1:
        # One camera in several transports: `compressed` is often JPEG, and raw is quickest.
        return min(found, key=lambda t: (t.endswith("/compressed"), -bag.topics[t].messages, t))
    if not images:
        kinds = {topic: f"{kind}, " for topic, (kind, _) in bag.topics.items()}
        raise ValueError(f"the bag has no images; its topics are:{_listed(bag, kinds) or ' none'}")
    choices = _listed(bag, {t: f"{images[t]}, " if images[t] else "" for t in found or images})
    if found:
        raise ValueError(f"the bag has several depth topics; choose one with --topic:{choices}")
    if wanted:
        raise ValueError(f"the bag has no image topic {wanted}; its image topics are:{choices}")
    raise ValueError(
        "the bag has no depth topic; record the camera's 16UC1, mono16 or 32FC1 depth, "
        f"or choose one of its image topics with --topic:{choices}"
    )


def find_color_topic(bag: Bag, depth_topic: str, wanted: str | None) -> str:
    """The topic that `wanted` names, or the colour topic whose name is most like the depth's."""
    if wanted:
        return find_image_topic(bag, wanted, "--color-topic")
    kinship = {
        topic: len(set(PurePosixPath(topic).parents) & set(PurePosixPath(depth_topic).parents))
        for topic, kind in _encodings(bag).items()
        if is_color_encoding(kind) or (not kind and re.search("colou?r|rgb", topic, re.I))
    }
    found = [topic for topic in kinship if kinship[topic] == max(kinship.values())]
    if len({_TRANSPORT.sub("", topic) for topic in found}) == 1:
        return min(found, key=len)
    choices = _listed(bag, dict.fromkeys(found or _encodings(bag), ""))
    amount = "several colour topics" if found else "no colour topic"
    raise ValueError(f"the bag has {amount}; choose one with --color-topic:{choices}")


def find_image_topic(bag: Bag, wanted: str, option: str) -> str:
    images = bag.topics_of(IMAGE, COMPRESSED_IMAGE)
    if found := _matching(images, wanted):
        return found[0]
    choices = _listed(bag, dict.fromkeys(images, "")) or " none"
    raise ValueError(
        f"{option}: the bag has no image topic {wanted}; its image topics are:{choices}"
    )


def find_transform_topics(bag: Bag) -> dict[str, bool]:
    """Whether each is static. A robot may keep them in its namespace, and ROS 1 has two types."""
    return {
        topic: f"/{topic}".endswith(TF_STATIC)
        for topic, (kind, _) in bag.topics.items()
        if kind.lower().endswith("/tfmessage") and f"/{topic}".endswith((TF, TF_STATIC))
    }


def find_placement_topic(bag: Bag, image_topic: str) -> str | None:
    """Where a bag from the RealSense viewer or SDK states the place of a stream's camera."""
    if not (realsense := _REALSENSE_IMAGE.match(_TRANSPORT.sub("", image_topic))):
        return None
    start = f"{realsense[1]}{realsense[2]}/tf/"
    return next(
        (t for t in bag.topics_of("geometry_msgs/msg/Transform") if t.startswith(start)), None
    )


def find_info_topic(bag: Bag, depth_topic: str, wanted: str | None) -> str:
    """The CameraInfo topic that `wanted` names, or the one that belongs to the depth topic."""
    infos = bag.topics_of(CAMERA_INFO)
    base = _TRANSPORT.sub("", depth_topic)
    usual = [f"{base.rpartition('/')[0]}/camera_info", f"{base}/camera_info"]
    if realsense := _REALSENSE_IMAGE.match(base):
        usual = [f"{realsense[1]}{realsense[2]}/{part}/camera_info" for part in ("image", "info")]
    for name in [wanted] if wanted else usual:
        if found := _matching(infos, name):
            return found[0]
    others = f", or one of these with --info-topic:{_listed(bag, dict.fromkeys(infos, ''))}"
    raise ValueError(
        f"the bag has no CameraInfo on {wanted or usual[0]}; give the camera with "
        f"--intrinsics FX FY CX CY or --camera FILE{others if infos else ''}"
    )


def find_unit_topic(bag: Bag, depth_topic: str) -> str | None:
    """Where a bag from the RealSense viewer or SDK states its metres per unit."""
    if not (realsense := _REALSENSE_IMAGE.match(_TRANSPORT.sub("", depth_topic))):
        return None
    spellings = (f"{realsense[1]}/option/Depth{gap}Units/value" for gap in " _")
    return next((topic for topic in spellings if topic in bag.topics), None)


def _is_organized(bag: Bag, topic: str) -> bool:
    cloud = next(bag.messages(topic), None)
    return bool(cloud and min(cloud.height, cloud.width) > 1)


def _encodings(bag: Bag) -> dict[str, str]:
    return {topic: _encoding(bag, topic) for topic in bag.topics_of(IMAGE, COMPRESSED_IMAGE)}


def _encoding(bag: Bag, topic: str) -> str:
    message = next(bag.messages(topic), None)
    return declared_encoding(message) if message else ""


def _matching(topics: Iterable[str], wanted: str) -> list[str]:
    """The topic of that name, give or take its outer slashes, or else its transports."""
    name = wanted.strip("/")
    exact = [topic for topic in topics if topic.strip("/") == name]
    return exact or [topic for topic in topics if _TRANSPORT.sub("", topic).strip("/") == name]


def _listed(bag: Bag, details: dict[str, str]) -> str:
    return "".join(
        f"\n  {topic} ({detail}{bag.topics[topic].messages} in all)"
        for topic, detail in details.items()
    )
