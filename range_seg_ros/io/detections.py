"""Objects, supports and walls as the boxes of a vision_msgs/Detection3DArray."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.frame_axes import OPTICAL
from range_seg_ros.io.payloads import Payload
from range_seg_ros.io.rotations import pose_payload, rigid, vector_payload
from range_seg_ros.surfaces.table import ROLES

if TYPE_CHECKING:
    from range_seg_ros.result import Result, Surface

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

_SLAB_ROLES = [ROLES.index("support"), ROLES.index("wall")]
_THINNEST_SLAB = 0.005  # metres, behind the face that is seen
_ROW_STEP = 2  # between the rows whose ends give a surface's extent


class _Box(NamedTuple):
    center: NDArray
    rotation: NDArray
    size: NDArray


def detections_payload(result: "Result", turn: NDArray = OPTICAL) -> Payload:
    """In the fixed frame if the result has a pose."""
    pose = rigid(turn) if result.observation.pose is None else result.observation.pose
    things = [
        _detection(str(t.label), "object", t.score, _Box(t.center, t.rotation, t.size), pose)
        for t in result.object_list
    ]
    slabs = [
        _detection(f"surface_{surface.label}", surface.role, 1.0, box, pose)
        for surface, box in _slabs(result)
    ]
    return {"detections": things + slabs}


def _detection(name: str, kind: str, score: float, box: _Box, pose: NDArray) -> Payload:
    center = pose_payload(pose[:3, :3] @ box.center + pose[:3, 3], pose[:3, :3] @ box.rotation)
    return {
        "results": [{"hypothesis": {"class_id": kind, "score": score}, "pose": {"pose": center}}],
        "bbox": {"center": center, "size": vector_payload(box.size)},
        "id": name,
    }


def _slabs(result: "Result") -> Iterator[tuple["Surface", _Box]]:
    """A box round what is seen of each support and wall."""
    labels, observation = result.labels[::_ROW_STEP], result.observation
    is_end = np.ones(labels.shape, bool)
    is_end[:, 1:-1] = (labels[:, 1:-1] != labels[:, :-2]) | (labels[:, 1:-1] != labels[:, 2:])
    rows, columns = np.divmod(np.flatnonzero(is_end & (labels > 0)), labels.shape[1])
    owners, ends = labels[rows, columns], (rows * _ROW_STEP, columns)
    inverse = observation.inverse[ends]
    rays = np.stack([*(ray[ends] for ray in observation.rays), np.ones(len(rows))], axis=1)
    for place in np.flatnonzero(np.isin(result.surfaces.table["role"], _SLAB_ROLES)).tolist():
        surface = result.surfaces[place]
        own = (owners == surface.label) & (inverse > 0)
        if own.any():
            yield surface, _slab(surface, rays[own] / inverse[own, None], result.up)


def _slab(surface: "Surface", points: NDArray, up: NDArray) -> _Box:
    """Its z is the normal. A wall's x is level, and a support's runs along its longer side."""
    import cv2  # slow to import

    normal, offsets = surface.normal, points - surface.centroid
    guide = up if surface.role == "wall" else np.eye(3)[np.abs(normal).argmin()]
    crossing = np.array(
        [[0, -normal[2], normal[1]], [normal[2], 0, -normal[0]], [-normal[1], normal[0], 0]]
    )
    along = -crossing @ guide
    along /= np.linalg.norm(along)
    if surface.role == "support":
        plane = np.stack([along, crossing @ along], axis=1)
        _, (width, height), degrees = cv2.minAreaRect((offsets @ plane).astype(np.float32))
        angle = np.radians(degrees + 90 * (height > width))
        along = plane @ (np.cos(angle), np.sin(angle))
    rotation = np.stack([along, crossing @ along, normal], axis=1)
    inside = offsets @ rotation
    low, high = np.minimum(inside.min(axis=0), 0), np.maximum(inside.max(axis=0), 0)
    if surface.kind == "plane":
        low[2] = high[2] = 0
    low[2] = min(low[2], high[2] - _THINNEST_SLAB)
    return _Box(surface.centroid + rotation @ (low + high) / 2, rotation, high - low)
