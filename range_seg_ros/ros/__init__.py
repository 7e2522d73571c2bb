"""The ROS 2 node: the only folder that imports rclpy."""

READY = "Ready for depth images"  # logged on activation; bag.launch.py waits for it


def status_name(node_name: str) -> str:
    """Of a node's entry on /diagnostics, given its name with the namespace."""
    return f"{node_name.lstrip('/')}: depth frames"
