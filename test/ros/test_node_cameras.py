"""Several cameras on one pair of topics, and the frame that RViz is given."""

import shlex
import shutil
from pathlib import Path

import yaml
from harness import CAMERA, CHECKOUT, as_array, as_points, box_scene, vectors
from numpy.testing import assert_array_equal

from range_seg_ros import Camera, Pipeline
from range_seg_ros.ros import processes


def test_each_camera_on_a_topic_gets_its_own_calibration_and_history_or_is_refused(rig):
    node = rig.start_node()
    outputs = rig.outputs("labels", "points")
    cameras = {"left": CAMERA, "right": Camera(450, 450, 150, 110)}
    scenes = {"left": box_scene(), "right": box_scene()[::-1] / 2}
    pipelines = {side: Pipeline() for side in cameras}
    drivers = {side: rig.camera(frame_id=side).connect() for side in cameras}

    drivers["left"].calibrate()
    for _ in range(2):
        drivers["right"].send(scenes["right"], second=1)
    node.wait_for_log("it is in frame 'right', but there is CameraInfo only for 'left'")
    drivers["right"].calibrate(cameras["right"])  # which releases the second of those
    rig.wait_for(lambda: all(outputs))
    pipelines["right"].process(scenes["right"], cameras["right"])

    for side in ["left", "right"] * 2:
        labels, points = drivers[side].ask(scenes[side], *outputs)
        expected = pipelines[side].process(scenes[side], cameras[side])
        assert_array_equal(as_array(labels), expected.labels)
        assert_array_equal(vectors(as_points(points)), expected.points)


def test_the_viewer_is_given_the_images_frame_and_a_view_along_its_axes(rig, tmp_path):
    rig.start_node()
    driver = rig.camera().connect()
    for frame, ahead in (("zed_left_camera_frame_optical", "Z"), ("model/link/sensor", "X")):
        driver.frame_id = frame
        driver.send(box_scene())
        rig.status(lambda _, values: values["frame"] == driver.frame_id)
        command = processes.command("viewer", "-r", f"__ns:={rig.namespace}")
        command[3:3] = shutil.which("echo"), str(CHECKOUT / "config/range_seg.rviz")
        viewer = rig.run(command, TMPDIR=str(tmp_path))
        assert viewer.exit_status() == 0
        _, config, *rest = shlex.split(viewer.log.splitlines()[-1])
        assert rest == ["-f", frame, "--ros-args", "-r", f"__ns:={rig.namespace}"]
        view = yaml.safe_load(Path(config).read_text())["Visualization Manager"]["Views"]["Current"]
        assert view["Focal Point"] == {"X": 0, "Y": 0, "Z": 0, ahead: 1}
