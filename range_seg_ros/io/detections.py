"""Objects, supports and walls as the boxes of a vision_msgs/Detection3DArray."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.frame_axes import OPTICAL
from range_seg_ros.io.payloads import Payload
from range_seg_ros.io.rotations import pose_payload, rigid, vector_payload
from range_seg_ros.surfaces.table import ROLES

if TYPE_CHECKING:
    from range_seg_ros.result import Result

DETECTIONS = "vision_msgs/msg/Detection3DArray"
# The fields of vision_msgs 4, for where that package is not installed.
VISION_FIELDS = {
    "Detection3DArray": ["std_msgs/Header header", "Detection3D[] detections"],
    "Detection3D": [
        "std_msgs/Header header",
        "ObjectHypothesisWithPose[] results",
        "BoundingBox3D bbox",
        "string id",
    ],
    "ObjectHypothesisWithPose": [
        "ObjectHypothesis hypothesis",
        "geometry_msgs/PoseWithCovariance pose",
    ],
    "ObjectHypothesis": ["string class_id", "float64 score"],
    "BoundingBox3D": ["geometry_msgs/Pose center", "geometry_msgs/Vector3 size"],
}


def detections_payload(result: "Result", turn: NDArray = OPTICAL) -> Payload:
    """In the fixed frame if the result has a pose."""
    pose = rigid(turn) if result.observation.pose is None else result.observation.pose
    things = [
        _detection((str(t.label), "object", t.score), *_moved(pose, t.center, t.rotation), t.size)
        for t in result.object_list
    ]
    is_slab = result.surfaces.slabs["size"].any(axis=1)
    boxes, rows = result.surfaces.slabs[is_slab], result.surfaces.table[["label", "role"]][is_slab]
    names = [(f"surface_{label}", ROLES[role], 1.0) for label, role in rows.tolist()]
    axes = np.stack([boxes["long"], boxes["short"], boxes["up"]], axis=2)
    slabs = map(_detection, names, *_moved(pose, boxes["center"], axes), boxes["size"])
    return {"detections": [*things, *slabs]}


def _moved(pose: NDArray, centers: NDArray, rotations: NDArray) -> tuple[NDArray, NDArray]:
    return centers @ pose[:3, :3].T + pose[:3, 3], pose[:3, :3] @ rotations


def _detection(
    named: tuple[str, str, float], center: NDArray, rotation: NDArray, size: NDArray
) -> Payload:
    (name, kind, score), pose = named, pose_payload(center, rotation)
    return {
        "results": [{"hypothesis": {"class_id": kind, "score": score}, "pose": {"pose": pose}}],
        "bbox": {"center": pose, "size": vector_payload(size)},
        "id": name,
    }
