"""Plays a ROS 2 bag into the node. It also takes the arguments of range_seg.launch.py."""

from pathlib import Path

from launch import LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    ExecuteProcess,
    IncludeLaunchDescription,
    OpaqueFunction,
    RegisterEventHandler,
)
from launch.event_handlers import OnProcessIO
from launch.launch_description_sources import PythonLaunchDescriptionSource
from range_seg_ros.ros import READY

DISCOVERY_DELAY = "2"  # seconds for the node and the player to find each other's topics


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription(
        [
            DeclareLaunchArgument("bag", description="The bag's folder, or its MCAP file."),
            DeclareLaunchArgument("rate", default_value="1.0", description="Playing speed."),
            DeclareLaunchArgument(
                "loop",
                default_value="false",
                choices=["true", "false", "True", "False"],
                description="Start again at the end.",
            ),
            OpaqueFunction(function=player),
            IncludeLaunchDescription(
                PythonLaunchDescriptionSource(str(Path(__file__).parent / "range_seg.launch.py")),
                launch_arguments=[("use_sim_time", "true")],
            ),
        ]
    )


def player(context) -> list[RegisterEventHandler]:
    given = context.launch_configurations
    bag = Path(given["bag"]).expanduser()
    if not bag.exists():
        raise FileNotFoundError(f"bag: there is no bag at {bag}")
    command = ["ros2", "bag", "play", str(bag.absolute()), "--rate", given["rate"]]
    command += ["--delay", DISCOVERY_DELAY, "--clock"]
    if given["loop"].lower() == "true":
        command.append("--loop")
    unplayed = [ExecuteProcess(cmd=command, output="screen")]

    # A node's first start compiles for longer than many bags last.
    def play_when_ready(event) -> ExecuteProcess | None:
        return unplayed.pop() if unplayed and READY.encode() in event.text else None

    return [RegisterEventHandler(OnProcessIO(on_stdout=play_when_ready, on_stderr=play_when_ready))]
