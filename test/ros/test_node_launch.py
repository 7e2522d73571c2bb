"""The launch files, run by the real `ros2 launch` after a real colcon build."""

import os
import re
import shlex
import signal
import subprocess
import sys
from importlib.util import find_spec

import pytest
from ament_index_python import get_packages_with_prefixes
from harness import CHECKOUT, START_PATIENCE, as_array, as_points, box_scene, lend_kernels
from rcl_interfaces.srv import GetParameters

from range_seg_ros.ros import READY

pytestmark = pytest.mark.skipif(
    not all(
        map(find_spec, ("launch_ros", "ros2launch", "ros2run", "colcon_ros", "colcon_metadata"))
    ),
    reason="needs a full ROS 2 with colcon; the wheels have no launch",
)

HAS_RVIZ = "AMENT_PREFIX_PATH" in os.environ and "rviz2" in get_packages_with_prefixes()
BUILD = [sys.executable, "-m", "colcon", "build", "--paths", str(CHECKOUT)]
DRIVER_TOPICS = {
    "realsense": "/camera/camera/depth/image_rect_raw",
    "orbbec": "/camera/depth/image_raw",
    "azure_kinect": "/depth/image_raw",
    "zed": "/zed/zed_node/depth/depth_registered",
    "oak": "/oak/stereo/image_raw",
    "gazebo": "/rgbd_camera/depth_image",
}


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tmp_path_factory.mktemp("workspace")
    subprocess.run(BUILD, cwd=folder, check=True)
    lend_kernels(folder / "install")
    return folder


@pytest.fixture
def sourced(rig, workspace):
    """Runs a command line as in a terminal that has sourced the workspace."""

    def run(line):
        setup = shlex.quote(str(workspace / "install" / "local_setup.sh"))
        path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
        inherited = os.environ.get("PYTHONPATH", "")
        return rig.run(["sh", "-c", f". {setup} && exec {line}"], PATH=path, PYTHONPATH=inherited)

    return run


def test_a_driver_is_answered_with_the_given_namespace_file_and_parameters(rig, sourced, tmp_path):
    (tmp_path / "my robot.yaml").write_text(
        "/**:\n  ros__parameters:\n    max_depth: 9.0\n    min_depth: 0.5\n"
    )
    launch = sourced(
        f"ros2 launch range_seg_ros range_seg.launch.py camera:=realsense max_depth:=1.5 "
        f"namespace:={rig.namespace} params_file:='my robot.yaml' use_sim_time:=true"
    )
    launch.wait_for_log(READY, START_PATIENCE)
    (labels,) = rig.outputs("labels")
    depth = box_scene()
    depth[180:, :100] = 0.3
    driver = rig.camera(DRIVER_TOPICS["realsense"]).connect().calibrate()
    answer = as_array(*driver.ask(depth, labels))
    assert answer[100, 140] != 0 and answer[20, 20] == 0 and answer[220, 20] == 0
    assert rig.node.count_subscribers("/clock") == 1
    assert launch.stop(signal.SIGINT) == 0
    assert "process has finished cleanly" in launch.log


def test_every_camera_choice_in_a_file_that_includes_ours(rig, sourced, tmp_path):
    includes = "".join(
        '<group><include file="$(find-pkg-share range_seg_ros)/launch/range_seg.launch.py">'
        f'<arg name="camera" value="{name}"/><arg name="namespace" value="{name}"/>'
        "</include></group>"
        for name in DRIVER_TOPICS
    )
    (tmp_path / "robot.launch.xml").write_text(f"<launch>{includes}</launch>")
    launch = sourced("ros2 launch robot.launch.xml")
    for name, topic in DRIVER_TOPICS.items():
        info = topic.rpartition("/")[0] + "/camera_info"
        said = f"[{name}.range_seg]: Listening to {topic} (reliable) and {info}"
        launch.wait_for_log(said, START_PATIENCE)


def test_a_robot_cells_arguments_reach_the_node(rig, sourced):
    launch = sourced(
        "ros2 launch range_seg_ros range_seg.launch.py camera:=realsense use_color:=true "
        f"namespace:={rig.namespace} target_frame:=base 'workspace:=[0, 0.8, -1, 1, 0, 0.5]'"
    )
    launch.wait_for_log("/camera/camera/color/image_raw, /camera/camera/color/cam", START_PATIENCE)
    request = GetParameters.Request(names=["workspace", "target_frame"])
    workspace, frame = rig.call("range_seg/get_parameters", GetParameters, request).values
    assert list(workspace.double_array_value) == [0, 0.8, -1, 1, 0, 0.5]
    assert frame.string_value == "base"


def test_the_manuals_example_of_two_cameras(sourced, tmp_path):
    example = re.search(r"```xml\n(.*?)```", (CHECKOUT / "docs/cameras.md").read_text(), re.DOTALL)
    (tmp_path / "robot.launch.xml").write_text(example[1])
    launch = sourced("ros2 launch robot.launch.xml")
    launch.wait_for_log("[wrist.range_seg]: Listening to /wrist/depth/image_rect", START_PATIENCE)
    launch.wait_for_log("[head.range_seg]: Listening to /zed/zed_node/depth/", START_PATIENCE)


def test_gazebos_frame_has_x_forward_unless_it_is_named_optical(rig, sourced):
    launch = sourced(
        f"ros2 launch range_seg_ros range_seg.launch.py camera:=gazebo namespace:={rig.namespace}"
    )
    launch.wait_for_log(READY, START_PATIENCE)
    (points,) = rig.outputs("points")
    driver = rig.camera(DRIVER_TOPICS["gazebo"]).connect()
    for driver.frame_id, forward in (("camera_link", "x"), ("camera_link_optical", "z")):
        (cloud,) = driver.calibrate().ask(box_scene(), points)
        assert as_points(cloud)[forward] == pytest.approx(box_scene(), abs=1e-5)


@pytest.mark.skipif(HAS_RVIZ, reason="needs a ROS 2 without RViz")
def test_the_launch_goes_on_without_rviz_and_says_so(sourced):
    launch = sourced("ros2 launch range_seg_ros range_seg.launch.py rviz:=true")
    launch.wait_for_log("Going on without RViz", START_PATIENCE)
    launch.wait_for_log(READY, START_PATIENCE)


def test_the_demo_launch_file_gives_previews(rig, sourced):
    launch = sourced(f"ros2 launch range_seg_ros demo.launch.py namespace:={rig.namespace}")
    launch.wait_for_log(READY, START_PATIENCE)
    (previews,) = rig.outputs("preview")
    rig.wait_for(lambda: previews)
    assert previews[0].header.frame_id == "demo_camera_optical_frame"
    assert launch.stop(signal.SIGINT) == 0 and "Traceback" not in launch.log


@pytest.mark.skipif(not find_spec("rosbag2_py"), reason="needs rosbag2")
def test_a_bag_is_played_once_the_node_is_ready(rig, sourced, tmp_path):
    recorder = sourced("ros2 bag record -o recorded /cam/depth /cam/camera_info")
    driver = rig.camera("/cam/depth").connect()
    for _ in range(10):
        driver.calibrate().send(box_scene())
    recorder.stop(signal.SIGINT)
    driver.close()
    launch = sourced(
        "ros2 launch range_seg_ros bag.launch.py bag:=recorded depth_topic:=/cam/depth loop:=true "
        f"namespace:={rig.namespace}"
    )
    launch.wait_for_log(READY, START_PATIENCE)
    (labels,) = rig.outputs("labels")
    rig.wait_for(lambda: len(labels) > 10)


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("range_seg.launch.py camera:=kinect", "azure_kinect"),
        ("range_seg.launch.py params_file:=missing.yaml", "there is no file missing.yaml"),
        ("bag.launch.py bag:=missing", "there is no bag at missing"),
    ],
)
def test_a_wrong_argument_stops_the_launch_with_the_reason(sourced, arguments, reason):
    launch = sourced(f"ros2 launch range_seg_ros {arguments}")
    assert launch.exit_status() != 0 and reason in launch.log


def test_both_executables_run_from_the_workspace(sourced):
    for line in ("range-seg --help", "ros2 run range_seg_ros range-seg --help"):
        command = sourced(line)
        assert command.exit_status() == 0 and "eval" in command.log
    node = sourced("ros2 run range_seg_ros range_seg_node --ros-args -p threads:=0")
    assert node.exit_status() == 1 and "threads must be from 1 to 2" in node.log


def test_it_also_builds_with_links_to_the_sources(tmp_path):
    subprocess.run([*BUILD, "--symlink-install"], cwd=tmp_path, check=True)
    assert (tmp_path / "install/range_seg_ros/lib/range_seg_ros/range_seg_node").is_file()
