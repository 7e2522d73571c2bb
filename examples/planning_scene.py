#!/usr/bin/env python3
"""Keeps MoveIt's planning scene up to date with the objects, the table and the bin's walls."""

from dataclasses import dataclass
from itertools import product

import numpy as np
from frames import run
from geometry_msgs.msg import Pose
from moveit_msgs.msg import CollisionObject
from rclpy.node import Node
from scipy.spatial.transform import Rotation
from shape_msgs.msg import SolidPrimitive
from std_msgs.msg import Header
from vision_msgs.msg import BoundingBox3D, Detection3DArray

REPEAT = 5.0  # seconds after which a box is sent again, for a MoveIt that was started later
QUEUE = 1000  # messages; one frame may change every box
CORNERS = np.array(list(product((-0.5, 0.5), repeat=3)))


@dataclass
class Entry:
    box: BoundingBox3D
    memory: float  # seconds for which it stays while it is not seen
    seen: float
    sent: float = -np.inf


class PlanningScene(Node):
    def __init__(self) -> None:
        super().__init__("planning_scene")
        self.tolerance = self.declare_parameter("tolerance", 0.005).value  # metres
        self.object_memory = self.declare_parameter("object_memory", 1.0).value  # seconds
        self.surface_memory = self.declare_parameter("surface_memory", 10.0).value
        self.declare_parameter("paused", False)
        self.entries: dict[str, Entry] = {}
        self.publisher = self.create_publisher(CollisionObject, "collision_object", QUEUE)
        self.create_subscription(Detection3DArray, "range_seg/detections", self.on_frame, 1)

    def on_frame(self, frame: Detection3DArray) -> None:
        if self.get_parameter("paused").value:
            return
        now = frame.header.stamp.sec + 1e-9 * frame.header.stamp.nanosec
        for detection in frame.detections:
            kind, label = detection.results[0].hypothesis.class_id, detection.id.split("_")[-1]
            self.observe(f"range_seg_{kind}_{label}", detection.bbox, kind == "object", now)
        for name, entry in list(self.entries.items()):
            if not 0 <= now - entry.seen <= entry.memory:  # a bag that loops sets the time back
                del self.entries[name]
                gone = CollisionObject(header=frame.header, id=name)
                gone.operation = CollisionObject.REMOVE
                self.publisher.publish(gone)
            elif not 0 <= now - entry.sent < REPEAT:
                entry.sent = now
                self.publisher.publish(addition(frame.header, name, entry.box))

    def observe(self, name: str, box: BoundingBox3D, is_object: bool, now: float) -> None:
        """A box stays as it is through noise, and a surface's also while part of it is hidden."""
        if old := self.entries.get(name):
            has_shrunk = is_object and overhang(old.box, box) > self.tolerance
            if not has_shrunk and overhang(box, old.box) <= self.tolerance:
                old.seen = now
                return
        memory = self.object_memory if is_object else self.surface_memory
        self.entries[name] = Entry(box, memory, now)


def addition(header: Header, name: str, box: BoundingBox3D) -> CollisionObject:
    """MoveIt replaces an object that already has this name."""
    shape = SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[box.size.x, box.size.y, box.size.z])
    return CollisionObject(
        header=header,
        id=name,
        pose=box.center,
        primitives=[shape],
        primitive_poses=[Pose()],
        operation=CollisionObject.ADD,
    )


def overhang(inner: BoundingBox3D, outer: BoundingBox3D) -> float:
    """How far one box reaches out of another."""
    (center, turn, size), (outer_center, outer_turn, outer_size) = map(unpack, (inner, outer))
    corners = outer_turn.inv().apply(center + turn.apply(CORNERS * size) - outer_center)
    return float((np.abs(corners) - outer_size / 2).max())


def unpack(box: BoundingBox3D) -> tuple[np.ndarray, Rotation, np.ndarray]:
    center, size = (np.array([v.x, v.y, v.z]) for v in (box.center.position, box.size))
    turn = box.center.orientation
    return center, Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]), size


if __name__ == "__main__":
    run(PlanningScene)
