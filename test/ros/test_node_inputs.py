"""Input as drivers send it, good and bad."""

import array
import itertools
from dataclasses import replace

import numpy as np
import pytest
from harness import (
    BEST_EFFORT,
    CAMERA,
    CHECKOUT,
    LATCHED,
    START_PATIENCE,
    Rig,
    as_array,
    as_points,
    box_scene,
    compressed_depth,
    vectors,
)
from made_inputs import zstd_image
from numpy.testing import assert_array_equal
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from range_seg_ros import Camera, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop
from range_seg_ros.io.image_files import encode_image
from range_seg_ros.io.outputs import OUTPUTS
from range_seg_ros.ros import READY
from range_seg_ros.ros.camera_messages import depth_message

MILLIMETRES = np.round(box_scene() * 1000).astype(np.uint16)


class Session:
    """One node for many cases. Stamps count down, so that each frame is answered from scratch."""

    def __init__(self, rig):
        self.rig, self.node = rig, rig.start_script(CHECKOUT / "test/ros/watched_node.py")
        self.node.wait_for_log(READY, START_PATIENCE)
        self.all_answers, *self.outputs = rig.outputs("surfaces", "labels", "points")
        self.refused = []
        self.driver = rig.camera().connect()
        self.seconds = itertools.count(10**6, -1)

    def ask(self, frame):
        return self.driver.ask(frame, *self.outputs, second=next(self.seconds))

    def assert_usual_answer(self, frame, depth, camera=CAMERA):
        labels, points = self.ask(frame)
        expected = Pipeline().process(depth, camera)
        assert_array_equal(as_array(labels), expected.labels)
        np.testing.assert_allclose(vectors(as_points(points)), expected.points, atol=1e-6)

    def assert_refused(self, frame, *words):
        self.refused.append(self.driver.send(frame, next(self.seconds)))
        for word in words:
            self.node.wait_for_log(word)


@pytest.fixture(scope="module")
def session(tmp_path_factory):
    with Rig(tmp_path_factory.mktemp("inputs")) as rig:
        session = Session(rig)
        yield session
        session.driver.calibrate()
        last = session.ask(box_scene())[0].header
        rig.wait_for(lambda: any(answer.header == last for answer in session.all_answers))
        assert not [answer for answer in session.all_answers if answer.header in session.refused]
        assert "Traceback" not in session.node.log


def test_encodings_padding_and_byte_order(session):
    session.driver.calibrate()
    session.assert_usual_answer(box_scene(), box_scene())
    session.assert_usual_answer(MILLIMETRES, MILLIMETRES)
    rows = np.full((240, 324), 0xFFFF, ">u2")
    rows[:, :320] = MILLIMETRES
    odd = Image(height=240, width=320, encoding="mono16", step=648, is_bigendian=1)
    odd.data = array.array("B", rows.tobytes())
    session.assert_usual_answer(odd, MILLIMETRES)


def test_binning_gives_the_usual_result_without_a_warning(session):
    earlier = len(session.node.log)
    session.driver.calibrate(Camera(600, 600, 319, 239), (480, 640), binning_x=2, binning_y=2)
    session.assert_usual_answer(box_scene(), box_scene())
    assert "intrinsics" not in session.node.log[earlier:]


def test_a_stream_that_shrinks_has_its_intrinsics_scaled(session):
    large = Camera(1200, 1200, 639.5, 359.5)
    session.driver.calibrate(large, (720, 1280))
    session.ask(np.full((720, 1280), 1500, np.uint16))
    small = box_scene()[:180].copy()
    session.assert_usual_answer(small, small, Camera(300, 300, 159.5, 89.5))
    assert "320x180" in session.node.log and "1280x720" in session.node.log


def test_a_principal_point_far_from_the_centre_is_warned_of_once(session):
    camera, depth = Camera(277, 277, 160, 120), np.full((480, 640), 1500, np.uint16)
    session.driver.calibrate(camera, depth.shape)
    for _ in range(3):
        session.assert_usual_answer(depth, depth, camera)
    assert session.node.log.count("principal point") == 1


def test_either_matrix_will_do_but_one_is_needed(session):
    no_k, no_p = {"k": [0.0] * 9}, {"p": [0.0] * 12}
    for emptied in (no_k, no_p):
        session.driver.calibrate(**emptied)
        session.assert_usual_answer(box_scene(), box_scene())
    session.driver.calibrate(**no_k, **no_p)
    session.assert_refused(box_scene(), "not calibrated")


def test_distortion_is_applied_to_a_topic_that_is_not_rectified(session):
    camera = replace(CAMERA, distortion=(-0.2, 0, 0, 0, 0, 0.1, 0, 0))
    session.driver.calibrate(camera)
    session.assert_usual_answer(box_scene(), box_scene(), camera)


def test_a_wrong_unit_is_warned_of_once(session):
    session.driver.calibrate()
    for _ in range(2):
        session.ask(MILLIMETRES[::2, ::2].astype(np.float32))
    assert session.node.log.count("depth unit") == 1


def test_malformed_images_are_refused_and_the_next_is_answered(session):
    session.driver.calibrate()
    colour = Image(height=2, width=2, encoding="rgb8", step=6, data=bytes(12))
    session.assert_refused(colour, "'rgb8'", "use the camera's depth topic")
    cut = depth_message(MILLIMETRES, Header())
    del cut.data[1000:]
    session.assert_refused(cut, "1000 bytes")
    session.assert_refused(Image(height=10**5, width=10**5, encoding="16UC1"), "megapixels")
    session.assert_refused(Image(encoding="%s {0}"), "'%s {0}'")
    session.assert_usual_answer(MILLIMETRES, MILLIMETRES)


def test_random_messages_never_stop_the_node(session):
    random = np.random.default_rng(1)
    session.driver.calibrate()
    for _ in range(60):
        height, width = (int(side) for side in random.choice([0, 1, 2, 3, 24, 32], 2))
        encoding = str(random.choice(["16UC1", "32FC1", "mono16", "64FC1", ""]))
        step = width * int(random.choice([1, 2, 4, 8]))
        data = random.bytes(height * step)
        image = Image(height=height, width=width, encoding=encoding, step=step, data=data)
        session.driver.send(image, next(session.seconds))
        session.driver.delivered()
    session.assert_usual_answer(MILLIMETRES, MILLIMETRES)
    assert "internal error" not in session.node.log


def test_no_frame_waits_for_a_kernel(session):
    outputs = session.rig.outputs(*OUTPUTS)
    session.driver.calibrate()
    for sensor in ("ideal", "stereo", "tof"):
        depth = render(tabletop(0, ["mug", "ball", "stack"]), sensor, (320, 240)).depth
        for frame in (depth, depth / np.float32(1000)):
            session.driver.ask(frame, *outputs, second=next(session.seconds))
    before, _, since = session.node.log.partition(READY)
    assert "[cache]" in before and "[cache]" not in since


def test_compressed_topics_are_found_and_jpeg_is_refused(rig):
    expected = Pipeline().process(MILLIMETRES, CAMERA).labels
    node = rig.start_node()
    (labels,) = rig.outputs("labels")
    options = {"message_type": CompressedImage, "info_topic": "depth/camera_info"}

    driver = rig.camera("depth/image/compressed", **options).connect().calibrate()
    jpeg = encode_image(np.zeros((240, 320), np.uint8), ".jpg")
    driver.send(CompressedImage(format="16UC1; jpeg compressed ", data=jpeg))
    node.wait_for_log("JPEG keeps only 8 bits of depth; use the topic's compressedDepth")
    png = CompressedImage(format="16UC1; png compressed ", data=encode_image(MILLIMETRES, ".png"))
    assert_array_equal(as_array(*driver.ask(png, labels)), expected)

    driver = rig.camera("depth/image/zstd", **options).connect()
    packed = CompressedImage(format="zstd", data=zstd_image(MILLIMETRES).data.tobytes())
    assert_array_equal(as_array(*driver.ask(packed, labels, second=2)), expected)

    driver = rig.camera("depth/image/compressedDepth", **options).connect()
    (answer,) = driver.ask(compressed_depth(MILLIMETRES), labels, second=1)
    assert_array_equal(as_array(answer), expected)


def test_quality_of_service_follows_cameras_that_come_and_go(rig):
    camera, depth = Camera(60, 60, 31.5, 23.5), np.full((48, 64), 1500, np.uint16)
    node = rig.start_node()
    (labels,) = rig.outputs("labels")
    numbers = itertools.count()
    for qos, name in ((BEST_EFFORT, "best effort"), (10, "reliable"), (BEST_EFFORT, "best effort")):
        driver = rig.camera(qos=qos, info_qos=qos, frame_id=f"camera_{next(numbers)}")
        rig.wait_for(lambda name=name: name in node.log.rpartition("Listening")[2])

        def answered(frame_id=driver.frame_id):
            return sum(message.header.frame_id == frame_id for message in labels) >= 3

        driver.stream_until(answered, depth, camera)
        driver.close()


def test_depth_in_tenths_of_a_millimetre_gets_a_message_that_names_the_unit(rig):
    node = rig.start_node()
    rig.camera().connect().calibrate().send(MILLIMETRES * 10)
    node.wait_for_log("if the camera counts in 0.1 mm, set the depth scale to 0.0001")


def test_a_camera_info_latched_before_the_start_is_found_beside_a_remapped_image(rig):
    driver = rig.camera("cam/depth/image_rect_raw", info_qos=LATCHED)
    driver.calibrate(replace(CAMERA, distortion=(-0.2,)))
    rig.start_node("-r", "depth/image:=cam/depth/image_rect_raw")
    (points,) = rig.outputs("points")
    rig.node.create_timer(0.1, lambda: driver.send(box_scene()))
    rig.wait_for(lambda: points)
    corner = np.frombuffer(points[0].data, np.float32, 3)
    assert corner[0] / corner[2] == pytest.approx(-159.5 / 300)  # "rect": no distortion
