import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).parents[1] / "ros"))  # for the node's harness
sys.path.append(str(Path(__file__).parents[2] / "examples"))
collect_ignore_glob = [] if find_spec("rclpy") else ["test_*.py"]

DEBIAN_PYTHON = "/usr/bin/python3"
ROS_PACKAGES = ("rcl*", "rmw*", "ros*", "rpyutils", "rcutils", "ament*", "*_msgs", "*_interfaces")


@pytest.fixture
def rig(tmp_path):
    from harness import Rig

    with Rig(tmp_path) as rig:
        yield rig


@pytest.fixture(scope="session")
def cv_bridge_python(tmp_path_factory):
    """A Python that has the real cv_bridge beside rclpy, and the PYTHONPATH that it needs."""
    if find_spec("cv_bridge"):
        return sys.executable, os.environ.get("PYTHONPATH", "")
    # Debian's cv_bridge needs Debian's NumPy and OpenCV, so its Python borrows only our ROS 2.
    links = tmp_path_factory.mktemp("ros_packages")
    site = Path(find_spec("rclpy").origin).parents[1]
    for package in {p for name in (*ROS_PACKAGES, "typing_extensions.py") for p in site.glob(name)}:
        (links / package.name).symlink_to(package)
    check = f"import cv_bridge, sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    if not Path(DEBIAN_PYTHON).exists() or subprocess.call([DEBIAN_PYTHON, "-c", check]):
        pytest.skip("needs python3-cv-bridge, for the Python version that runs the tests")
    return DEBIAN_PYTHON, str(links)


@pytest.fixture
def start_consumer(rig, cv_bridge_python):
    """Starts a script that uses cv_bridge, in the rig's namespace."""
    python, path = cv_bridge_python

    def start(script, *arguments):
        command = [python, str(script), "--ros-args", "-r", f"__ns:={rig.namespace}", *arguments]
        return rig.run(command, PYTHONPATH=path)

    return start
