"""The node for one camera. Include it in your own launch file, or run it with `camera:=`."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from range_seg_ros.io.stream_parameters import NODE_PARAMETERS

CONFIG = Path(__file__).parent.parent / "config"

# Each driver's depth topic and optical frame, at its default settings.
CAMERAS = {
    "realsense": ("/camera/camera/depth/image_rect_raw", "camera_depth_optical_frame"),
    "orbbec": ("/camera/depth/image_raw", "camera_depth_optical_frame"),
    "azure_kinect": ("/depth/image_raw", "depth_camera_link"),
    "zed": ("/zed/zed_node/depth/depth_registered", "zed_left_camera_optical_frame"),
    "oak": ("/oak/stereo/image_raw", "oak_rgb_camera_optical_frame"),
    "gazebo": ("/rgbd_camera/depth_image", "rgbd_camera/link/rgbd_camera"),
    "other": ("depth/image", "camera_depth_optical_frame"),
}

ARGUMENTS = {
    "namespace": "The node's namespace. Give each camera its own.",
    "depth_topic": "The depth topic, if it is not the camera's default.",
    "camera_info_topic": "The CameraInfo topic, if it is not beside the depth topic.",
    "params_file": "A parameter file, such as a copy of config/range_seg.yaml.",
    "fixed_frame": "RViz's fixed frame, if it is not the camera's default optical frame.",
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


def nodes(context) -> list[Node]:
    given = context.launch_configurations
    default_topic, default_frame = CAMERAS[given["camera"]]
    remappings = [("depth/image", given["depth_topic"] or default_topic)]
    if given["camera_info_topic"]:
        remappings.append(("depth/camera_info", given["camera_info_topic"]))
    parameters = [{name: LaunchConfiguration(name)} for name in PARAMETER_HELP if given[name]]
    if given["params_file"]:
        file = Path(given["params_file"]).expanduser()
        if not file.is_file():  # launch_ros would only warn, and run on the defaults
            raise FileNotFoundError(f"params_file: there is no file {file}")
        parameters.insert(0, file)

    started = [
        Node(
            package="range_seg_ros",
            executable="range_seg_node",
            namespace=given["namespace"] or None,
            remappings=remappings,
            parameters=parameters,
            output="screen",
        )
    ]
    if given["rviz"].lower() == "true":
        frame = given["fixed_frame"] or default_frame
        started.append(
            Node(
                package="rviz2",
                executable="rviz2",
                namespace=given["namespace"] or None,
                arguments=["-d", str(CONFIG / "range_seg.rviz"), "-f", frame],
                parameters=[{"use_sim_time": given["use_sim_time"].lower() == "true"}],
            )
        )
    return started
