#!/usr/bin/env python3
"""Gives each uncovered object a suction pose and a parallel-jaw pose that are free of collisions.

`grasps` is a table with the objects' ids and with alternatives. `suction_poses` and `jaw_poses`
hold each object's best. Every z axis points out of the object, towards the gripper.
"""

from typing import Any

import numpy as np
from frames import run, subscribe_together
from geometry_msgs.msg import PoseArray
from grasping.jaws import Jaws
from grasping.planner import JAWS, SUCTION, plan
from grasping.suction import Cup
from messages import cloud_message, columns, pixels, pose_message, records, view_of
from rclpy.node import Node
from sensor_msgs.msg import Image, PointCloud2


class GraspPoses(Node):
    def __init__(self) -> None:
        super().__init__("grasp_poses")
        self.cup, self.jaws = self.declare_tool("cup", Cup), self.declare_tool("jaws", Jaws)
        self.include_covered = self.declare_parameter("include_covered", False).value
        # Scraps of a bin that pass for objects are doubtful, or last only for a frame.
        self.min_score = self.declare_parameter("min_score", 0.4).value
        self.min_age = self.declare_parameter("min_age", 0.1).value  # seconds
        self.table = self.create_publisher(PointCloud2, "grasps", 5)
        self.poses = {
            SUCTION: self.create_publisher(PoseArray, "suction_poses", 5),
            JAWS: self.create_publisher(PoseArray, "jaw_poses", 5),
        }
        images = dict.fromkeys(["objects", "fitted_depth"], Image)
        clouds = dict.fromkeys(["object_list", "points"], PointCloud2)
        subscribe_together(self, images | clouds, self.on_frame)

    def declare_tool(self, prefix: str, tool: Any) -> Any:
        defaults = tool._field_defaults.items()
        return tool(*(self.declare_parameter(f"{prefix}.{k}", v).value for k, v in defaults))

    def on_frame(
        self, objects: Image, fitted_depth: Image, object_list: PointCloud2, points: PointCloud2
    ) -> None:
        things = records(object_list).ravel()
        things = things[(things["covered_by_count"] == 0) | self.include_covered]
        things = things[(things["score"] >= self.min_score) & (things["age"] >= self.min_age)]
        grasps = plan(view_of(points, fitted_depth), pixels(objects), things, self.cup, self.jaws)
        self.table.publish(cloud_message(objects.header, grasps))
        for tool, publisher in self.poses.items():
            own = grasps[grasps["tool"] == tool]
            best = own[np.sort(np.unique(own["object"], return_index=True)[1])]
            poses = map(pose_message, columns(best, "x y z"), columns(best, "qx qy qz qw"))
            publisher.publish(PoseArray(header=objects.header, poses=list(poses)))


if __name__ == "__main__":
    run(GraspPoses)
