"""The node in a robot cell: transforms, colour, masks, clouds, object lists and detections."""

from importlib.util import find_spec

import made_cell as cell
import made_inputs as made
import numpy as np
import pytest
from harness import LATCHED, PATIENCE, as_array, as_points, parameters, vectors
from numpy.testing import assert_allclose, assert_array_equal
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.duration import Duration
from rclpy.parameter import Parameter
from rclpy.serialization import deserialize_message
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import CompressedImage, Image, PointCloud2
from std_srvs.srv import Trigger

from range_seg_ros import Pipeline
from range_seg_ros.evaluation.rendering import tabletop
from range_seg_ros.evaluation.rendering.frames import orbit
from range_seg_ros.ros.arguments import with_decimals
from range_seg_ros.ros.messages import message_class

needs_messages = pytest.mark.skipif(
    not (find_spec("tf2_msgs") and find_spec("vision_msgs")),
    reason="needs tf2_msgs and vision_msgs; on the wheels, test/build_messages.py builds them",
)
PATIENT = parameters(max_wait=PATIENCE)


def of_rclpy(message):
    kind = message.__msgtype__
    return deserialize_message(bytes(made.ROS2.serialize_cdr(message, kind)), message_class(kind))


class Sender:
    """A publisher that the node has found, and whose messages are with it when `send` returns."""

    def __init__(self, rig, topic, kind="tf2_msgs/TFMessage", qos=400):
        self.publisher = rig.node.create_publisher(message_class(kind), topic, qos)
        rig.wait_for(self.publisher.get_subscription_count)

    def send(self, *messages):
        for message in messages:
            self.publisher.publish(of_rclpy(message))
        assert self.publisher.wait_for_all_acked(Duration(seconds=PATIENCE))


def xyz(vector):
    return np.array([vector.x, vector.y, vector.z])


def axes(pose):
    return Rotation.from_quat([*xyz(pose.orientation), pose.orientation.w]).as_matrix()


@pytest.fixture(scope="module")
def frame():
    return next(orbit(tabletop(0, ["stack", "can"]), 1, size=(320, 240)))


def test_the_object_list_has_every_number_and_reset_forgets_them(rig, frame):
    rig.start_node()
    outputs, pipeline = rig.outputs("object_list", "surfaces"), Pipeline()
    driver = rig.camera().connect().calibrate(frame.camera)
    for second in (100, 102):
        (things,), (surfaces,) = map(as_points, driver.ask(frame.depth, *outputs, second=second))
        result = pipeline.process(frame.depth, frame.camera, stamp=second)
    assert len(things) >= 2
    for row, thing in zip(things, result.object_list, strict=True):
        assert_allclose([vectors(row), vectors(row, "size_")], [thing.center, thing.size], 1e-5)
        rotation = Rotation.from_quat([*vectors(row, "q"), row["qw"]]).as_matrix()
        assert_allclose(rotation, thing.rotation, atol=1e-5)
        for name in ("label", "pixels", "support", "cut", "score", "age"):
            assert row[name] == pytest.approx(float(getattr(thing, name)))
        for name in ("rests_on", "covered_by"):
            ids = tuple(row[f"{name}_{place}"] for place in range(row[f"{name}_count"]))
            assert ids == getattr(thing, name)
        assert set(surfaces["label"][surfaces["object"] == thing.label]) == set(thing.surfaces)
    roles = ("other", "support", "wall", "object")
    assert [roles[role] for role in surfaces["role"]] == [s.role for s in result.surfaces]
    assert (things["age"] == 2).all()

    assert rig.call("range_seg/reset", Trigger, Trigger.Request()).success
    assert not as_points(driver.ask(frame.depth, *outputs, second=103)[0])["age"].any()
    assert driver.ask(np.zeros_like(frame.depth), *outputs, second=104)[0].width == 0


@needs_messages
@pytest.mark.parametrize("camera_frame", ["optical", "robot/link/camera"])
def test_detections_are_placed_by_late_transforms_at_the_frames_stamp(rig, frame, camera_frame):
    def tool_at(seconds):
        return cell.pose((seconds - 100, 0, 0))

    rig.start_node(*PATIENT, *parameters(target_frame="base"))
    (detections,) = rig.outputs("detections")
    turn = np.eye(4)
    turn[:3, :3] = np.eye(3) if camera_frame == "optical" else cell.X_FORWARD.T
    fixed = cell.transforms([("tool", camera_frame, frame.pose @ turn)], 0)
    Sender(rig, "/tf_static", qos=LATCHED).send(fixed)
    tf = Sender(rig, "/tf")
    driver = rig.camera(frame_id=camera_frame).connect().calibrate(frame.camera)
    for second in (100, 101):
        driver.send(frame.depth, second)
    rig.status(lambda _, values: values["frames received"] == "2")
    assert not detections
    for answers, stamps in ((1, 99.7 + np.arange(300) / 250), (2, [101.3])):
        tf.send(*(cell.transforms([("base", "tool", tool_at(s))], s) for s in stamps))
        rig.wait_for(lambda answers=answers: len(detections) == answers)

    pipeline = Pipeline()
    for second, message in zip((100, 101), detections, strict=True):
        assert (message.header.frame_id, message.header.stamp.sec) == ("base", second)
        pose = tool_at(second) @ frame.pose
        things = pipeline.process(frame.depth, frame.camera, pose=pose, stamp=second).object_list
        assert things and len({each.id for each in message.detections}) == len(message.detections)
        for found, thing in zip(message.detections, things, strict=False):
            (result,) = found.results
            assert (found.id, result.hypothesis.class_id) == (str(thing.label), "object")
            assert result.hypothesis.score == pytest.approx(thing.score, abs=1e-3)
            assert found.header == message.header and result.pose.pose == found.bbox.center
            center = (pose @ [*thing.center, 1])[:3]
            assert_allclose(xyz(found.bbox.center.position), center, atol=1e-3)
            assert_allclose(xyz(found.bbox.size), thing.size, atol=1e-3)
            assert_allclose(axes(found.bbox.center), pose[:3, :3] @ thing.rotation, atol=1e-3)
        table = message.detections[len(things)]
        assert table.results[0].hypothesis.class_id == "support"
        assert_allclose(axes(table.bbox.center)[:, 2], [0, 0, 1], atol=0.01)
        assert table.bbox.center.position.z + table.bbox.size.z / 2 == pytest.approx(0, abs=0.003)


@needs_messages
def test_a_missing_transform_is_named_and_the_node_goes_on_once_it_comes(rig):
    node = rig.start_node(*parameters(target_frame="base"))
    (labels,) = rig.outputs("labels")
    tf = Sender(rig, "/tf_static", qos=LATCHED)
    tf.send(cell.transforms([("base", "tool", np.eye(4)), ("mount", "optical", np.eye(4))]))
    driver = rig.camera().connect()
    driver.stream_until(lambda: "nothing joins 'mount' to 'base'" in node.log, made.box_mm())
    assert not labels
    tf.send(cell.transforms([("tool", "mount", np.eye(4))]))
    driver.stream_until(lambda: labels, made.box_mm())


def test_without_the_message_packages_the_node_starts_and_names_them(rig, tmp_path):
    hiding = "import sys; sys.modules.update(tf2_msgs=None, vision_msgs=None)\n"
    (tmp_path / "node.py").write_text(f"{hiding}from range_seg_ros.ros.main import main\nmain()")
    node = rig.start_script(tmp_path / "node.py", "--ros-args", "-p", "target_frame:=base", "--")
    node.wait_for_log("~/detections needs the package vision_msgs")
    (labels,) = rig.outputs("labels")
    driver = rig.camera().connect()
    driver.stream_until(
        lambda: "target_frame needs the package tf2_msgs" in node.log, made.box_mm()
    )
    change = SetParameters.Request(
        parameters=[Parameter("target_frame", value="").to_parameter_msg()]
    )
    assert rig.call("range_seg/set_parameters", SetParameters, change).results[0].successful
    driver.stream_until(lambda: labels, made.box_mm())


@needs_messages
@pytest.mark.parametrize("transport", ["", "/compressed"])
def test_late_unregistered_colour_reaches_the_cloud(rig, transport):
    place = cell.pose((0.05, 0, 0))
    rig.start_node(*PATIENT, *parameters(use_color="true"), "-r", "color/image:=rgb/image_raw")
    (clouds,) = rig.outputs("points")
    Sender(rig, "/tf_static", qos=LATCHED).send(cell.transforms([("optical", "rgb", place)]))
    kind = CompressedImage if transport else Image
    color = rig.camera(
        f"rgb/image_raw{transport}", info_topic="rgb/camera_info", message_type=kind, frame_id="rgb"
    )
    color.connect().calibrate(cell.LENS, cell.PICTURE_SHAPE)

    def send(picture, second):
        packed = made.compressed(
            "rgb8; jpeg compressed bgr8", made.encoded(picture[..., ::-1], ".jpg")
        )
        color.send(of_rclpy(packed if transport else made.image(picture, "rgb8")), second)

    send(cell.box_picture(place) * 0, 99)
    rig.camera().connect().calibrate().send(made.box_mm(), 100)
    rig.status(lambda _, values: values["frames received"] == "1")
    send(cell.box_picture(place), 100)
    rig.wait_for(lambda: clouds)
    cell.assert_registered(cell.colors_of(as_points(clouds[0])))


def test_when_registered_colour_stops_the_node_says_so_and_goes_on(rig):
    node = rig.start_node(*parameters(use_color="true"))
    outputs = rig.outputs("points", "preview")
    Sender(rig, "color/image", "sensor_msgs/Image").send(made.image(cell.box_colors(), "rgb8"))
    driver = rig.camera().connect().calibrate()
    points, _ = driver.ask(made.box_mm(), *outputs, second=100)
    assert_array_equal(cell.colors_of(as_points(points)), cell.box_colors())
    points, preview = driver.ask(made.box_mm(), *outputs, second=101)
    assert_array_equal(cell.colors_of(as_points(points)), as_array(preview))
    driver.stream_until(lambda: "Going on without colour" in node.log, made.box_mm())


def test_a_frame_waits_for_its_own_mask(rig):
    rig.start_node(*PATIENT)
    (labels,) = rig.outputs("labels")
    masks, on_box = Sender(rig, "mask", "sensor_msgs/Image"), made.box_mm() < 1500
    masks.send(made.image(np.uint8(~on_box), "mono8", stamp=99.9))
    rig.camera().connect().calibrate().send(made.box_mm(), 100)
    rig.status(lambda _, values: values["frames received"] == "1")
    masks.send(made.image(np.uint8(on_box) * 255, "mono8", stamp=100))
    rig.wait_for(lambda: labels)
    assert not as_array(labels[0])[on_box].any() and as_array(labels[0])[10, 10]


def test_a_cloud_with_x_forward_comes_back_in_its_axes_and_a_list_of_points_is_refused(rig):
    node = rig.start_node()
    (clouds,) = rig.outputs("points")
    driver = rig.camera("depth/points", message_type=PointCloud2).connect()
    sent = cell.records(cell.box_points(cell.X_FORWARD), cell.box_colors())
    points = as_points(*driver.ask(of_rclpy(cell.cloud(sent)), clouds))
    assert_allclose(vectors(points), vectors(sent), atol=1e-5)
    assert_array_equal(cell.colors_of(points), cell.box_colors())
    assert 0 != points["label"][100, 140] != points["label"][10, 10] != 0
    driver.send(of_rclpy(cell.cloud(sent.reshape(1, -1))))
    node.wait_for_log("the cloud is not organized")


@pytest.mark.parametrize("form", ["argument", "file"])
def test_a_workspace_may_mix_integers_and_decimals(rig, tmp_path, frame, form):
    typed = "[-1, 1, -1, 1, 0, 0.1]"
    (tmp_path / "cell.yaml").write_text(f"/**:\n  ros__parameters:\n    workspace: {typed}\n")
    rig.start_node(
        *(["--params-file", "cell.yaml"] if form == "file" else parameters(workspace=typed))
    )
    reply = rig.call(
        "range_seg/get_parameters", GetParameters, GetParameters.Request(names=["workspace"])
    )
    assert list(reply.values[0].double_array_value) == [-1, 1, -1, 1, 0, 0.1]
    (things,) = rig.outputs("object_list")
    driver = rig.camera().connect().calibrate(frame.camera)
    assert driver.ask(frame.depth, things)[0].width == 0
    for wide in ([-1, 1, -1, 1, 0, 5], "[-1, 1, -1, 1, 0, 5.5]"):
        change = SetParameters.Request(
            parameters=[Parameter("workspace", value=wide).to_parameter_msg()]
        )
        assert rig.call("range_seg/set_parameters", SetParameters, change).results[0].successful
        assert driver.ask(frame.depth, things)[0].width > 0


def test_only_our_lists_get_decimals(tmp_path):
    text = "threads: 2\nworkspace:  # m\n  - 1  # x\n\n  - -2\n  - 1e-3\n  - 0.25\nother: [1, 2]\n"
    (file := tmp_path / "a.yaml").write_text(text)
    with with_decimals(["node", "--params-file", str(file), "-p", "threads:=2"]) as arguments:
        with open(arguments[2]) as copy:
            assert copy.read() == text.replace("- 1 ", "- 1.0 ").replace("-2", "-2.0")
        assert arguments[3:] == ["-p", "threads:=2"]
