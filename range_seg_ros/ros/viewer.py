"""Starts RViz in the frame of the node's depth images, once the first has arrived.

python -m range_seg_ros.ros.viewer RVIZ CONFIG [--ros-args ...]
"""

import math
import os
import sys
import tempfile
from pathlib import Path

import rclpy
import yaml
from diagnostic_msgs.msg import DiagnosticArray

from range_seg_ros.ros import status_name
from range_seg_ros.ros.spinning import spin_until

_FROM_BEHIND_X_FORWARD = {"Focal Point": {"X": 1, "Y": 0, "Z": 0}, "Pitch": 0.17, "Yaw": math.pi}


def main() -> None:
    rviz, config, *ros_arguments = sys.argv[1:]
    values: dict[str, str] = {}
    if spin_until(lambda: _diagnostics_reader(values), lambda: values.get("frame")):
        if values["frame axes"] == "x_forward":
            config = _with_view(config, _FROM_BEHIND_X_FORWARD)
        os.execv(rviz, [rviz, "-d", config, "-f", values["frame"], *ros_arguments])


def _diagnostics_reader(values: dict[str, str]) -> rclpy.node.Node:
    """A node that keeps `values` up to date with those of range_seg in its namespace."""
    node = rclpy.create_node("range_seg_viewer")
    name = status_name(node.resolve_topic_name("range_seg"))

    def read(report: DiagnosticArray) -> None:
        for status in report.status:
            if status.name == name:
                values.update((pair.key, pair.value) for pair in status.values)

    node.create_subscription(DiagnosticArray, "/diagnostics", read, 10)
    node.get_logger().info("RViz starts with the first depth image that names its frame")
    return node


def _with_view(config: str, view: dict) -> str:
    """The path of a changed copy."""
    settings = yaml.safe_load(Path(config).read_bytes())
    settings["Visualization Manager"]["Views"]["Current"].update(view)
    with tempfile.NamedTemporaryFile("w", suffix=".rviz", delete=False) as copy:
        yaml.safe_dump(settings, copy)
    return copy.name


if __name__ == "__main__":
    main()
