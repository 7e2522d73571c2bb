"""Running this package's nodes as processes of their own, on this machine only."""

import os
import subprocess
import sys
from typing import Any

_STOP_TIMEOUT = 10.0  # seconds


def local_only() -> dict[str, str]:
    """The environment variable that keeps ROS traffic off the network."""
    if os.environ.get("ROS_DISTRO") == "humble":
        return {"ROS_LOCALHOST_ONLY": "1"}
    return {"ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}


def command(module: str, *ros_arguments: str) -> list[str]:
    """The command that runs a module of range_seg_ros.ros with this Python."""
    return [sys.executable, "-m", f"{__package__}.{module}", "--ros-args", *ros_arguments]


def stop(process: subprocess.Popen[Any]) -> None:
    """Ask a process to stop, and insist if it does not."""
    process.terminate()
    try:
        process.wait(_STOP_TIMEOUT)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
