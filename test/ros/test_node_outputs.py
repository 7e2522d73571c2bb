"""What subscribers receive is what the Python interface gives."""

import numpy as np
from harness import CAMERA, as_array, as_points, box_scene, vectors
from numpy.testing import assert_allclose, assert_array_equal
from sensor_msgs.msg import Image
from visualization_msgs.msg import Marker

from range_seg_ros import Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.io.camera_files import read_camera
from range_seg_ros.io.headers import stamp_of
from range_seg_ros.io.image_files import read_depth
from range_seg_ros.io.outputs import OUTPUTS

ENCODINGS = {
    "labels": "16UC1",
    "boundaries": "mono8",
    "preview": "rgb8",
    "objects": "16UC1",
    "edges": "mono8",
    "changes": "mono8",
    "fitted_depth": "32FC1",
}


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
        expected = pipeline.process(depth, camera, stamp=stamp_of(labels) / 1e9)
        assert expected.labels.any() and expected.boundaries.any()
        assert_array_equal(as_array(labels), expected.labels)
        assert_array_equal(as_array(boundaries), expected.boundaries)


def test_every_topic_carries_its_part_of_the_result(rig):
    frame = render(tabletop(0, ["box", "can"]), size=(320, 240))
    # With field checks on, Python work per byte would refuse or crawl.
    rig.start_node(ROS_PYTHON_CHECK_FIELDS="1")
    assert set(OUTPUTS) == {
        *ENCODINGS,
        "surfaces",
        "object_list",
        "detections",
        "points",
        "markers",
    }
    outputs = rig.outputs(*OUTPUTS)
    driver = rig.camera().connect().calibrate(frame.camera)
    got = dict(zip(OUTPUTS, driver.ask(frame.depth, *outputs), strict=True))
    result = Pipeline().process(frame.depth, frame.camera)

    for topic, encoding in ENCODINGS.items():
        assert got[topic].encoding == encoding
        assert_array_equal(as_array(got[topic]), getattr(result, topic))
    points = as_points(got["points"])
    assert_array_equal(points["label"], result.labels)
    assert_array_equal(vectors(points), result.points)
    blue_first = points["rgb"].copy().view(np.uint8).reshape(240, 320, 4)
    assert_array_equal(blue_first[..., 2::-1], result.preview)
    assert not np.isnan(points["rgb"]).any()  # readers that skip NaN look at every field
    # Readers of version 0.1.0's clouds find those fields in their places, and no gaps.
    assert points.dtype == [*((axis, "<f4") for axis in "xyz"), ("label", "<u4"), ("rgb", "<f4")]
    (surfaces,) = as_points(got["surfaces"])
    assert list(surfaces["label"]) == [surface.label for surface in result.surfaces]
    assert_allclose(surfaces["z"], [surface.centroid[2] for surface in result.surfaces], 1e-6)

    clear, *markers = got["markers"].markers
    assert clear.action == Marker.DELETEALL
    assert {marker.ns for marker in markers} == {"outlines", "normals", "objects"}
    assert all(marker.header == got["labels"].header for marker in markers)
    (nothing,) = driver.ask(np.zeros_like(frame.depth), outputs[list(OUTPUTS).index("markers")])
    assert [marker.action for marker in nothing.markers] == [Marker.DELETEALL]


def test_a_frame_with_x_forward_gets_its_coordinates_in_those_axes(rig):
    def turned(optical):
        x, y, z = np.moveaxis(optical, -1, 0)
        return np.stack([z, -x, -y], axis=-1)

    def corners(marker):
        return [[point.x, point.y, point.z] for point in marker.points or [marker.pose.position]]

    frame = render(tabletop(0, ["box", "can"]), size=(320, 240))
    rig.start_node()
    outputs, driver, answers = (
        rig.outputs("labels", "points", "surfaces", "markers"),
        rig.camera(),
        [],
    )
    for driver.frame_id in ("camera_optical_frame", "rgbd_camera/link/rgbd_camera"):
        answers.append(driver.connect().calibrate(frame.camera).ask(frame.depth, *outputs))
    labels, points, surfaces, markers = zip(*answers, strict=True)

    assert_array_equal(*map(as_array, labels))
    for clouds, prefixes in ((points, [""]), (surfaces, ["", "normal_", "center_", "axis_"])):
        optical, forward = map(as_points, clouds)
        for prefix in prefixes:
            assert_array_equal(vectors(forward, prefix), turned(vectors(optical, prefix)))
    assert_array_equal(forward["offset"], optical["offset"])
    for optical, forward in zip(markers[0].markers, markers[1].markers, strict=True):
        assert_allclose(corners(forward), turned(np.array(corners(optical))))


def test_one_camera_info_serves_every_frame_even_one_that_came_first(rig):
    rig.start_node()
    (labels,) = rig.outputs("labels")
    driver = rig.camera().connect()
    headers = [driver.send(box_scene())]
    driver.delivered().calibrate()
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
    rig.node.create_timer(0.1, lambda: driver.send(Image(encoding="bgr8")))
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
