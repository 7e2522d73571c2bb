#!/usr/bin/env python3
"""Publishes the best place for a suction cup in each frame, on suction_point.

The pose's z axis is the surface's normal, so it points out of the object, towards the gripper.
"""

from itertools import islice

from frames import run, subscribe_together
from geometry_msgs.msg import PoseStamped
from grasping.suction import Cup, suction_grasps
from messages import pixels, pose_message, records, view_of
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2

PLANE = 0  # `kind` in range_seg/surfaces


class SuctionPoint(Node):
    def __init__(self) -> None:
        super().__init__("suction_point")
        self.cup = Cup(self.declare_parameter("cup_radius", 0.01).value, bend=0)  # metres
        self.publisher = self.create_publisher(PoseStamped, "suction_point", 5)
        images = dict.fromkeys(["objects", "fitted_depth"], Image)
        clouds = dict.fromkeys(["object_list", "surfaces", "points"], PointCloud2)
        subscribe_together(self, images | clouds, self.on_frame)

    def on_frame(
        self,
        objects: Image,
        fitted_depth: Image,
        object_list: PointCloud2,
        surfaces: PointCloud2,
        points: PointCloud2,
    ) -> None:
        view, labels = view_of(points, fitted_depth), records(points)["label"]
        things, faces = records(object_list).ravel(), records(surfaces).ravel()
        offers = []
        for thing in things:
            own = labels * (pixels(objects) == thing["label"])
            for face in faces[(faces["object"] == thing["label"]) & (faces["kind"] == PLANE)]:
                offers += [
                    ((thing["covered_by_count"] == 0, grasp.quality * thing["score"]), grasp)
                    for grasp in islice(suction_grasps(view, own == face["label"], self.cup), 1)
                ]
        if offers:
            _, grasp = max(offers, key=lambda offer: offer[0])
            pose = pose_message(grasp.position, grasp.quaternion)
            self.publisher.publish(PoseStamped(header=objects.header, pose=pose))


if __name__ == "__main__":
    run(SuctionPoint)
