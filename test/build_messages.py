"""Builds tf2_msgs, vision_msgs and moveit_msgs into this Python's ROS wheels, which lack them.

`make test` runs it. It needs CMake, a C++ compiler and the extra `messages`, and builds only the
types that the node and the examples use. Beside a real ROS, install the packages themselves.
"""

import os
import re
import subprocess
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from range_seg_ros.io.detections import VISION_FIELDS

PACKAGES = {
    "tf2_msgs": {"TFMessage": ["geometry_msgs/TransformStamped[] transforms"]},
    "vision_msgs": VISION_FIELDS,
    "object_recognition_msgs": {"ObjectType": ["string key", "string db"]},
    "moveit_msgs": {
        "CollisionObject": [
            "std_msgs/Header header",
            "geometry_msgs/Pose pose",
            "string id",
            "object_recognition_msgs/ObjectType type",
            "shape_msgs/SolidPrimitive[] primitives",
            "geometry_msgs/Pose[] primitive_poses",
            "shape_msgs/Mesh[] meshes",
            "geometry_msgs/Pose[] mesh_poses",
            "shape_msgs/Plane[] planes",
            "geometry_msgs/Pose[] plane_poses",
            "string[] subframe_names",
            "geometry_msgs/Pose[] subframe_poses",
            *(f"byte {name}={i}" for i, name in enumerate(("ADD", "REMOVE", "APPEND", "MOVE"))),
            "byte operation",
        ]
    },
}
CMAKE = """cmake_minimum_required(VERSION 3.16)
project({name})
foreach(package ament_cmake rosidl_default_generators {needs})
  find_package(${{package}} REQUIRED)
endforeach()
rosidl_generate_interfaces({name} {files} DEPENDENCIES {needs})
ament_package()
"""
MANIFEST = """<package format="3">
  <name>{name}</name><version>0.0.0</version><description>{name}</description>
  <maintainer email="maintainers@example.org">range_seg_ros</maintainer>
  <license>Apache-2.0</license>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
"""


def make_missing_folders_harmless():
    """The wheels' CMake files name include folders of the machine that built them."""
    for file in Path(sys.prefix).glob("share/*/cmake/*generator_pyExport.cmake"):
        text = file.read_text()
        file.write_text(re.sub(r"(INTERFACE_INCLUDE_DIRECTORIES) .*", r'\1 ""', text))


def build(name, messages, folder):
    (folder / "msg").mkdir()
    for message, fields in messages.items():
        (folder / f"msg/{message}.msg").write_text("\n".join(fields) + "\n")
    files = " ".join(f"msg/{message}.msg" for message in messages)
    needs = " ".join(sorted({"std_msgs", *re.findall(r"(\w+)/", str(messages))}))
    (folder / "CMakeLists.txt").write_text(CMAKE.format(name=name, files=files, needs=needs))
    (folder / "package.xml").write_text(MANIFEST.format(name=name))
    settings = {
        "CMAKE_INSTALL_PREFIX": sys.prefix,
        "CMAKE_PREFIX_PATH": sys.prefix,
        "PYTHON_INSTALL_DIR": os.path.relpath(sysconfig.get_path("platlib"), sys.prefix),
        "Python3_EXECUTABLE": sys.executable,
        "BUILD_TESTING": "OFF",
    }
    configure = ["cmake", "-B", "build", *(f"-D{key}={value}" for key, value in settings.items())]
    for command in (configure, ["cmake", "--build", "build", "--target", "install"]):
        environment = os.environ | {"AMENT_PREFIX_PATH": sys.prefix}
        run = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
        if run.returncode:
            sys.exit(f"{name} could not be built:\n{run.stdout}{run.stderr}")


if __name__ == "__main__":
    make_missing_folders_harmless()
    for name, messages in PACKAGES.items():
        if not find_spec(name):
            with TemporaryDirectory() as folder:
                build(name, messages, Path(folder))
