"""The ROS 2 node: the only folder that imports rclpy."""

READY = "Ready for depth images"  # logged on activation; bag.launch.py waits for it
