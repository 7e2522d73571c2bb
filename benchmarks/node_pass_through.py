"""The floor for a Python node's CPU time: it receives each depth image and publishes it again."""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from sensor_msgs.msg import Image

if __name__ == "__main__":
    rclpy.init()
    node = rclpy.create_node("range_seg")
    publisher = node.create_publisher(Image, "~/labels", 5)
    node.create_subscription(Image, "depth/image", publisher.publish, 10)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
