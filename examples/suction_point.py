#!/usr/bin/env python3
"""Publishes the best place for a suction cup in each frame, on suction_point.

The pose's z axis is the surface's normal, so it points out of the object, towards the gripper.
"""

import cv2
import numpy as np
from cv_bridge import CvBridge
from frames import run, subscribe_together
from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2, PointField

PLANE = 0  # `kind` in range_seg/surfaces
OCCLUDING, OCCLUDED = 1, 2  # classes in range_seg/edges
MOST_COVERED = 0.1  # share of a face's rim; if more is occluded, something lies on it or before it


class SuctionPoint(Node):
    def __init__(self) -> None:
        super().__init__("suction_point")
        self.cup_radius = self.declare_parameter("cup_radius", 0.01).value  # metres
        self.bridge = CvBridge()
        self.publisher = self.create_publisher(PoseStamped, "suction_point", 5)
        images = dict.fromkeys(["objects", "edges"], Image)
        clouds = dict.fromkeys(["surfaces", "points"], PointCloud2)
        subscribe_together(self, images | clouds, self.on_frame)

    def on_frame(
        self, objects: Image, edges: Image, surfaces: PointCloud2, points: PointCloud2
    ) -> None:
        on_object = self.bridge.imgmsg_to_cv2(objects) > 0
        classes = self.bridge.imgmsg_to_cv2(edges)
        cloud = as_array(points)
        labels = np.where(on_object, cloud["label"], 0)
        faces = [f for f in as_array(surfaces).ravel() if f["kind"] == PLANE]
        grips = [grip for face in faces if (grip := self.grip(face, labels, classes, cloud))]
        if grips:
            _, pose = max(grips, key=lambda grip: grip[0])
            self.publisher.publish(PoseStamped(header=objects.header, pose=pose))

    def grip(
        self, face: np.void, labels: np.ndarray, classes: np.ndarray, cloud: np.ndarray
    ) -> tuple[tuple[bool, float], Pose] | None:
        """The rank and the pose of the point of a face that is farthest from all its edges."""
        inside = labels == face["label"]
        if not inside.any():
            return None
        free = np.pad(inside & (classes != OCCLUDING), 1).astype(np.uint8)
        room = cv2.distanceTransform(free, cv2.DIST_L2, cv2.DIST_MASK_PRECISE)[1:-1, 1:-1]
        point = np.array(cloud.flat[room.argmax()][["x", "y", "z"]].tolist())
        normal = np.array(face[["normal_x", "normal_y", "normal_z"]].tolist())
        facing = abs(normal @ point) / np.linalg.norm(point)
        clearance = room.max() * np.sqrt(face["area"] * facing / face["pixels"])  # metres
        if not clearance >= self.cup_radius:
            return None
        rim = 4 * np.sqrt(face["pixels"])  # as for a square
        uncovered = np.count_nonzero(classes[inside] == OCCLUDED) <= MOST_COVERED * rim
        point -= (normal @ point + face["offset"]) * normal  # onto the plane, free of sensor noise
        return (uncovered, clearance * facing), pose_along(point, normal)


def as_array(cloud: PointCloud2) -> np.ndarray:
    """A cloud of range_seg's, whose fields all have 4 bytes and no gaps, as a structured array."""
    kinds = {PointField.FLOAT32: "<f4", PointField.UINT32: "<u4"}
    point = [(field.name, kinds[field.datatype]) for field in cloud.fields]
    return np.frombuffer(cloud.data, point).reshape(cloud.height, cloud.width)


def pose_along(point: np.ndarray, normal: np.ndarray) -> Pose:
    """The shortest turn to the normal from z or, if that points away, from half a turn about x."""
    x, y, z = normal
    turn = np.array([-y, x, 0, 1 + z] if z > 0 else [1 - z, 0, x, -y])
    return Pose(
        position=Point(**dict(zip("xyz", point.tolist(), strict=True))),
        orientation=Quaternion(
            **dict(zip("xyzw", (turn / np.linalg.norm(turn)).tolist(), strict=True))
        ),
    )


if __name__ == "__main__":
    run(SuctionPoint)
