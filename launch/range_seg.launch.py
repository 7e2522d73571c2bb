"""The node for one camera. Include it in your own launch file, or run it with `camera:=`."""

import sys
from pathlib import Path
from typing import NamedTuple

from ament_index_python.packages import PackageNotFoundError, get_package_prefix
from launch import Action, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from range_seg_ros.io.stream_parameters import NODE_PARAMETERS
from range_seg_ros.io.yaml_files import read_value

CONFIG = Path(__file__).parent.parent / "config"


class Driver(NamedTuple):
    """At its default settings. Frames are not listed: they vary with the model and the version."""

    depth_topic: str
    color_topic: str
    frame_axes: str = "auto"


CAMERAS = {
    "realsense": Driver("/camera/camera/depth/image_rect_raw", "/camera/camera/color/image_raw"),
    "orbbec": Driver("/camera/depth/image_raw", "/camera/color/image_raw"),
    "azure_kinect": Driver("/depth/image_raw", "/rgb/image_raw"),
    "zed": Driver("/zed/zed_node/depth/depth_registered", "/zed/zed_node/rgb/color/rect/image"),
    "oak": Driver("/oak/stereo/image_raw", "/oak/rgb/image_raw"),
    "gazebo": Driver("/rgbd_camera/depth_image", "/rgbd_camera/image", frame_axes="by_name"),
    "other": Driver("depth/image", "color/image"),
}

# For each argument that names a topic, the node's own name for it.
TOPICS = {
    "depth_topic": "depth/image",
    "camera_info_topic": "depth/camera_info",
    "points_topic": "depth/points",
    "color_topic": "color/image",
    "color_info_topic": "color/camera_info",
    "mask_topic": "mask",
}
ARGUMENTS = {
    "namespace": "The node's namespace. Give each camera its own.",
    "depth_topic": "The depth topic, if it is not the camera's default.",
    "camera_info_topic": "The CameraInfo topic, if it is not beside the depth topic.",
    "points_topic": "An organized cloud to read in place of the depth topic.",
    "color_topic": "The colour topic, if it is not the camera's default. It turns on use_color.",
    "color_info_topic": "The colour's CameraInfo topic, if it is not beside the colour topic.",
    "mask_topic": "The topic of mono8 masks of the pixels to ignore.",
    "params_file": "A parameter file, such as a copy of config/range_seg.yaml.",
    "fixed_frame": "RViz's fixed frame, if it is not the depth image's.",
}
PARAMETER_HELP = {
    "use_sim_time": "Take the time from /clock.",
    **{name: parameter.help for name, parameter in NODE_PARAMETERS.items()},
}


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument(
                "camera", default_value="other", choices=list(CAMERAS), description="The driver."
            ),
            DeclareLaunchArgument(
                "rviz",
                default_value="false",
                choices=["true", "false", "True", "False"],
                description="Also start RViz.",
            ),
            *(
                DeclareLaunchArgument(name, default_value="", description=description)
                for name, description in (ARGUMENTS | PARAMETER_HELP).items()
            ),
            OpaqueFunction(function=nodes),
        ]
    )


def nodes(context) -> list[Action]:
    given = context.launch_configurations
    driver = CAMERAS[given["camera"]]
    topics = driver._asdict() | {name: given[name] for name in TOPICS if given[name]}
    remappings = [(ours, topics[name]) for name, ours in TOPICS.items() if name in topics]
    parameters = [{name: value_of(name, given[name])} for name in PARAMETER_HELP if given[name]]
    if given["color_topic"]:
        parameters.insert(0, {"use_color": True})
    if given["params_file"]:
        file = Path(given["params_file"]).expanduser()
        if not file.is_file():  # launch_ros would only warn, and run on the defaults
            raise FileNotFoundError(f"params_file: there is no file {file}")
        parameters.insert(0, file)
    if driver.frame_axes != "auto":
        parameters.insert(0, {"frame_axes": driver.frame_axes})

    node = Node(
        package="range_seg_ros",
        executable="range_seg_node",
        namespace=given["namespace"] or None,
        remappings=remappings,
        parameters=parameters,
        output="screen",
    )
    return [node, rviz(given)] if given["rviz"].lower() == "true" else [node]


def value_of(name: str, text: str):
    """launch_ros would refuse a list that mixes integers and decimals."""
    if name in NODE_PARAMETERS and type(NODE_PARAMETERS[name].default) is tuple:
        return list(NODE_PARAMETERS[name].checked(name, read_value(text)))
    return LaunchConfiguration(name)


def rviz(given) -> Action:
    try:
        program = str(Path(get_package_prefix("rviz2"), "lib", "rviz2", "rviz2"))
    except PackageNotFoundError:
        return LogInfo(msg="Going on without RViz, which is not installed. Its package is rviz2.")
    config = str(CONFIG / "range_seg.rviz")
    if given["fixed_frame"]:
        command = [program, "-d", config, "-f", given["fixed_frame"]]
    else:
        command = [sys.executable, "-m", "range_seg_ros.ros.viewer", program, config]
    return Node(
        executable=command[0],
        arguments=command[1:],
        exec_name="rviz2",
        namespace=given["namespace"] or None,
        parameters=[{"use_sim_time": given["use_sim_time"].lower() == "true"}],
    )
