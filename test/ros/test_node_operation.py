"""Parameters, diagnostics, lifecycle and signals."""

import signal
from pathlib import Path

import numpy as np
import pytest
from diagnostic_msgs.msg import DiagnosticStatus
from harness import CHECKOUT, as_array, box_scene, parameters
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import DescribeParameters, GetParameters, SetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import Image

from range_seg_ros import Camera
from range_seg_ros.ros.settings import NODE_PARAMETERS


def set_parameter(rig, name, value):
    request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
    return rig.call("range_seg/set_parameters", SetParameters, request).results[0]


def test_parameters_are_described_changed_and_refused_with_a_reason(rig):
    node = rig.start_node("--params-file", str(CHECKOUT / "config/range_seg.yaml"))
    assert "[WARN]" not in node.log.partition("Ready")[0]
    request = DescribeParameters.Request(names=list(NODE_PARAMETERS))
    described = rig.call("range_seg/describe_parameters", DescribeParameters, request).descriptors
    for descriptor, parameter in zip(described, NODE_PARAMETERS.values(), strict=True):
        ranges = [*descriptor.integer_range, *descriptor.floating_point_range]
        assert descriptor.description.startswith(parameter.help)
        assert [(r.from_value, r.to_value) for r in ranges] == [parameter.limits][: len(ranges)]
        assert bool(ranges) == (type(parameter.default) in (int, float) and bool(parameter.limits))

    (labels,) = rig.outputs("labels")
    driver = rig.camera().connect().calibrate()
    assert as_array(*driver.ask(box_scene(), labels))[20, 20] != 0
    assert set_parameter(rig, "max_depth", 1.5).successful
    near = as_array(*driver.ask(box_scene(), labels))
    assert near[20, 20] == 0 and near[100, 140] != 0

    for name, value, reason in [
        ("max_depth", -1.0, "range"),
        ("max_depth", "far", "must be a number"),
        ("min_depth", 2, "must exceed min_depth"),
        ("image_transport", "theora", "must be one of auto, raw"),
        ("workspace", [0.0, 1.0], "6 numbers"),
        ("autostart", False, "read-only"),
    ]:
        refusal = set_parameter(rig, name, value)
        assert not refusal.successful and reason in refusal.reason
    assert set_parameter(rig, "workspace", [-1, 1, -1, 1, 0, 2]).successful
    assert set_parameter(rig, "depth_scale", 0.5).successful  # brings the wall within max_depth
    assert as_array(*driver.ask(box_scene(), labels))[20, 20] != 0


def test_parameters_as_people_type_them(rig, tmp_path):
    (tmp_path / "typed.yaml").write_bytes(
        b"\xef\xbb\xbf/**:\r\n  ros__parameters:\r\n    max_depth: 3\r\n    rectified: true\r\n"
        b"    depth_scale: 1e-3  # mm\r\n    min_dept: 0.2\r\n"
    )
    (tmp_path / "other.yaml").write_text("range_seg_node:\n  ros__parameters:\n    threads: 2\n")
    node = rig.start_node("--params-file", "typed.yaml", "--params-file", "other.yaml")
    request = GetParameters.Request(names=["max_depth", "depth_scale", "rectified"])
    far, scale, rectified = rig.call("range_seg/get_parameters", GetParameters, request).values
    assert (far.double_value, scale.double_value, rectified.string_value) == (3, 0.001, "true")
    assert "'min_dept': did you mean 'min_depth'?" in node.log
    assert "other.yaml sets threads, but not for this node" in node.log
    assert "typed.yaml sets" not in node.log


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (parameters(max_depth=-2), "max_depth must be from 0 to 1000 m"),
        (["--params-file", "missing.yaml"], "missing.yaml"),
    ],
)
def test_a_bad_start_ends_with_the_reason(rig, arguments, reason):
    node = rig.start_node(*arguments, ready=False)
    assert node.exit_status() == 1
    assert reason in node.log and "Traceback" not in node.log


def test_silent_topics_are_named_beside_those_that_exist(rig):
    # With simulated time and no /clock, ROS time stands still. The reports must not.
    node = rig.start_node(*parameters(use_sim_time=True))
    rig.camera("front/depth/image_raw")
    rig.camera("front/color/image_raw")
    status, _ = rig.status(lambda status, _: "front/depth" in status.message)
    assert status.level == DiagnosticStatus.ERROR
    assert f"No depth images on {rig.namespace}/depth/image." in status.message
    assert f"exist: {rig.namespace}/front/depth/image_raw. Remap" in status.message
    node.wait_for_log(status.message)

    driver = rig.camera(info_topic="elsewhere/camera_info")
    rig.node.create_timer(0.1, lambda: driver.send(box_scene()))
    node.wait_for_log(f"No CameraInfo on {rig.namespace}/depth/camera_info.")
    node.wait_for_log(f"{rig.namespace}/elsewhere/camera_info")


def test_every_frame_of_a_burst_is_answered_dropped_or_refused_and_the_last_is_answered(rig):
    depth = np.full((48, 64), 1500, np.uint16)
    node = rig.start_node()
    (labels,) = rig.outputs("labels")
    driver = rig.camera(qos=50).connect().calibrate(Camera(60, 60, 31.5, 23.5), depth.shape)
    driver.ask(depth, labels)
    last = [driver.send(depth) for _ in range(8)][-1]
    rig.wait_for(lambda: labels[-1].header == last)
    driver.send(Image(encoding="rgb8"))
    status, values = rig.status(lambda _, values: values["frames refused"] == "1")
    assert int(values["frames answered"]) + int(values["frames dropped"]) == 9
    assert "rgb8" in values["last refusal"]
    node.wait_for_log("rgb8")

    def running(status, _):
        driver.send(depth)  # one for each report, so that there is no backlog
        return status.message == "Running"

    status, values = rig.status(running)
    assert status.level == DiagnosticStatus.OK
    assert float(values["output rate (Hz)"]) > 0 and float(values["mean latency (ms)"]) > 0


def test_a_lifecycle_manager_switches_the_node_and_one_camera_info_lasts(rig):
    def change(transition):
        request = ChangeState.Request(transition=Transition(id=transition))
        assert rig.call("range_seg/change_state", ChangeState, request).success

    node = rig.start_node(*parameters(autostart=False), ready=False)
    state = rig.call("range_seg/get_state", GetState, GetState.Request())
    assert state.current_state.label == "unconfigured"
    driver = rig.camera()
    for first in (True, False):
        change(Transition.TRANSITION_CONFIGURE)
        (labels,) = rig.outputs("labels")
        assert driver.images.get_subscription_count() == 0
        for again in (False, True):
            change(Transition.TRANSITION_ACTIVATE)
            driver.connect()
            if first and not again:
                driver.calibrate()
            assert as_array(*driver.ask(box_scene(), labels)).any()
            change(Transition.TRANSITION_DEACTIVATE)
            rig.wait_for(lambda: driver.images.get_subscription_count() == 0)
        change(Transition.TRANSITION_CLEANUP)
        rig.wait_for(lambda: rig.node.count_publishers(f"{rig.namespace}/range_seg/labels") == 0)
    assert node.stop() == 0 and "Traceback" not in node.log


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=["SIGINT", "SIGTERM"])
@pytest.mark.parametrize("busy", [False, True], ids=["idle", "busy"])
def test_a_signal_ends_the_node_cleanly(rig, how, busy):
    node = rig.start_node()
    if busy:
        noise = np.random.default_rng(0).integers(500, 3000, (960, 1280), np.uint16)
        outputs = rig.outputs("labels", "objects")
        driver = rig.camera().connect().calibrate()
        driver.ask(noise, *outputs)
        driver.send(noise)
        driver.delivered()
    node.popen.send_signal(how)  # twice, as from a terminal and from `ros2 launch`
    assert node.stop(how) == 0
    assert "Traceback" not in node.log and "[ERROR]" not in node.log


def has_ended(pid):
    try:
        return "zombie" in Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return True


def test_a_signal_ends_the_first_compilation(rig, tmp_path):
    node = rig.start_node(ready=False, NUMBA_CACHE_DIR=str(tmp_path / "empty"))
    node.wait_for_log("ompiling")
    lists = list(Path(f"/proc/{node.popen.pid}/task").glob("*/children"))
    rig.wait_for(lambda: any(children.read_text() for children in lists))
    (compiler,) = "".join(children.read_text() for children in lists).split()
    assert node.stop(signal.SIGINT) == 0
    rig.wait_for(lambda: has_ended(compiler))
    assert "Traceback" not in node.log
