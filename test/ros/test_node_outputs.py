"""What subscribers receive is what the Python interface gives."""

import numpy as np
from harness import CAMERA, as_array, box_scene
from numpy.testing import assert_allclose, assert_array_equal
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker

from range_seg_ros import Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.io.camera_files import read_camera
from range_seg_ros.io.image_files import read_depth
from range_seg_ros.ros.messages import OUTPUTS

ENCODINGS = {
    "labels": "16UC1",
    "boundaries": "mono8",
    "preview": "rgb8",
    "objects": "16UC1",
    "edges": "mono8",
    "fitted_depth": "32FC1",
}


def as_points(cloud):
    """Read by the message's own description of its fields."""
    layout = {
        "names": [field.name for field in cloud.fields],
        "formats": [{6: "<u4", 7: "<f4"}[field.datatype] for field in cloud.fields],
        "offsets": [field.offset for field in cloud.fields],
        "itemsize": cloud.point_step,
    }
    return np.frombuffer(cloud.data, np.dtype(layout)).reshape(cloud.height, cloud.width)


def test_real_frames_get_the_labels_and_masks_of_the_python_interface(rig, data):
    files = sorted((data / "sequence").glob("*.depth.png"))
    camera = read_camera(files[0].with_suffix("").with_suffix(".json"))
    rig.start_node()
    outputs = rig.outputs("labels", "boundaries")
    driver = rig.camera().connect().calibrate(camera, (480, 640))
    pipeline = Pipeline()
    for file in files:
        depth = read_depth(file)
        labels, boundaries = driver.ask(depth, *outputs)
        expected = pipeline.process(depth, camera)
        assert expected.labels.any() and expected.boundaries.any()
        assert_array_equal(as_array(labels), expected.labels)
        assert_array_equal(as_array(boundaries), expected.boundaries)


def test_every_topic_carries_its_part_of_the_result(rig):
    frame = render(tabletop(0, ["box", "can"]), size=(320, 240))
    # Field case 17: with field checks on, Python work per byte would refuse or crawl.
    rig.start_node(ROS_PYTHON_CHECK_FIELDS="1")
    assert set(OUTPUTS) == {*ENCODINGS, "surfaces", "points", "markers"}
    outputs = rig.outputs(*OUTPUTS)
    driver = rig.camera().connect().calibrate(frame.camera)
    got = dict(zip(OUTPUTS, driver.ask(frame.depth, *outputs), strict=True))
    result = Pipeline().process(frame.depth, frame.camera)

    for topic, encoding in ENCODINGS.items():
        assert got[topic].encoding == encoding
        assert_array_equal(as_array(got[topic]), getattr(result, topic))
    points = as_points(got["points"])
    assert_array_equal(points["label"], result.labels)
    assert_array_equal(np.dstack([points[axis] for axis in "xyz"]), result.points)
    (surfaces,) = as_points(got["surfaces"])
    assert list(surfaces["label"]) == [surface.label for surface in result.surfaces]
    assert_allclose(surfaces["z"], [surface.centroid[2] for surface in result.surfaces], 1e-6)

    clear, *markers = got["markers"].markers
    assert clear.action == Marker.DELETEALL
    assert {marker.ns for marker in markers} == {"outlines", "normals", "objects"}
    assert all(marker.header == got["labels"].header for marker in markers)
    (nothing,) = driver.ask(np.zeros_like(frame.depth), outputs[-1])
    assert [marker.action for marker in nothing.markers] == [Marker.DELETEALL]


def test_one_camera_info_serves_every_frame_even_one_that_came_first(rig):
    """Field case 10."""
    rig.start_node()
    (labels,) = rig.outputs("labels")
    driver = rig.camera().connect()
    headers = [driver.send(box_scene())]
    rig.spin(0.2)
    driver.calibrate()
    for _ in range(9):
        rig.wait_for(lambda: len(labels) == len(headers))
        headers.append(driver.send(box_scene()))
    rig.wait_for(lambda: len(labels) == 10)
    assert [message.header for message in labels] == headers


def test_a_stamp_that_goes_backwards_forgets_the_history(rig):
    wall, box = np.full((240, 320), 0.7, np.float32), box_scene()
    fresh = Pipeline().process(box, CAMERA).labels
    rig.start_node()
    (labels,) = rig.outputs("labels")
    driver = rig.camera().connect().calibrate()
    driver.ask(wall, labels, second=10)
    assert not np.array_equal(as_array(*driver.ask(box, labels, second=11)), fresh)
    assert_array_equal(as_array(*driver.ask(box, labels, second=3)), fresh)


def test_nothing_is_computed_without_a_subscriber_but_bad_input_is_reported(rig):
    node = rig.start_node()
    driver = rig.camera().connect().calibrate()
    driver.send(box_scene())
    _, values = rig.status(lambda _, values: values["frames received"] == "1")
    assert values["frames answered"] == "0"
    rig.spin(1.0)
    driver.send(Image(encoding="bgr8"))
    node.wait_for_log("'bgr8'")


def test_two_cameras_in_their_own_namespaces(rig):
    scenes = {"left": box_scene(), "right": box_scene()[::-1].copy()}
    for side in scenes:
        rig.start_node(namespace=f"{rig.namespace}/{side}")
    labels = {side: rig.outputs("labels", node=f"{side}/range_seg")[0] for side in scenes}
    drivers = {side: rig.camera(f"{side}/depth/image").connect().calibrate() for side in scenes}
    for side, driver in drivers.items():
        driver.send(scenes[side])
    rig.wait_for(lambda: all(labels.values()))
    for side, depth in scenes.items():
        assert_array_equal(as_array(*labels[side]), Pipeline().process(depth, CAMERA).labels)
        rig.status(lambda _, values: values["frames answered"] == "1", node=f"{side}/range_seg")
