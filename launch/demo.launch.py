"""The node on a simulated camera. Add `rviz:=true` to watch."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "namespace", default_value="", description="Of the camera and the node."
            ),
            Node(
                package="range_seg_ros",
                executable="range_seg_demo_camera",
                namespace=LaunchConfiguration("namespace"),
                output="screen",
            ),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(Path(__file__).parent / "range_seg.launch.py"))
            ),
        ]
    )
