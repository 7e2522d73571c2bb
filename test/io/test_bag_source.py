import shutil
import sqlite3
import struct
import tracemalloc
from contextlib import closing

import made_inputs as made
import numpy as np
import pytest
from made_inputs import DEPTH_TOPIC, INFO_TOPIC, box_mm, camera_info, image, write_bag
from mcap.writer import Writer

from range_seg_ros import Camera
from range_seg_ros.io.bag_source import BagSource
from range_seg_ros.io.camera_info import Calibration
from range_seg_ros.io.folders import is_bag
from range_seg_ros.io.sources import SourceOptions

USUAL = Camera(*made.INTRINSICS)
GIVEN = Calibration.from_camera(USUAL)
SMALL = box_mm()[:24, :32]


def read(path, **options):
    """A bag's frames, and the text of every error."""
    items = []
    with closing(BagSource(path, SourceOptions(**options), print)) as source:
        try:
            items.extend(source.frames())
        except ValueError as error:
            items.append(error)
    errors = [item for item in items if isinstance(item, ValueError)]
    return [item for item in items if not isinstance(item, ValueError)], list(map(str, errors))


def chosen_topic(path, wanted=None):
    with closing(BagSource(path, SourceOptions(GIVEN, topic=wanted), print)) as source:
        return source.topic


def storage_file(bag):
    return bag if bag.is_file() else next(bag.glob(f"{bag.name}.*"))


@pytest.mark.parametrize("kind", made.BAG_KINDS + made.PACKED_KINDS)
def test_every_frame_of_every_kind_of_bag_is_read(tmp_path, kind):
    bag = write_bag(tmp_path / "a", made.box_recording(3, made.types_of(kind)), kind)
    for path in (bag, storage_file(bag)):
        frames, errors = read(path)
        assert not errors
        assert [frame.follows for frame in frames] == [False, True, True]
        for index, frame in enumerate(frames):
            assert (frame.camera, frame.frame_id) == (USUAL, "optical")
            assert frame.stamp == round((100 + index / 30) * 1e9)
            np.testing.assert_array_equal(frame.depth, box_mm(index, index))


@pytest.mark.parametrize("kind", made.BAG_KINDS)
def test_a_cut_bag_gives_the_frames_before_the_cut_and_an_error(tmp_path, kind):
    bag = write_bag(tmp_path / "cut", made.box_recording(20, made.types_of(kind)), kind)
    content = storage_file(bag).read_bytes()
    storage_file(bag).write_bytes(content[: len(content) * 2 // 3])
    frames, errors = read(bag)
    assert 7 <= len(frames) <= 14
    for index, frame in enumerate(frames):
        np.testing.assert_array_equal(frame.depth, box_mm(index, index))
    assert len(errors) == 1
    assert errors[0].startswith(f"{bag}: the bag is cut short")


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3"])
def test_a_file_that_is_no_bag_is_named(tmp_path, name):
    (tmp_path / name).write_bytes(b"\xff not a bag" * 500)
    with pytest.raises(ValueError, match=f"{name}: .*no message can be read"):
        read(tmp_path / name)


def test_a_corrupt_frame_costs_only_itself(tmp_path):
    payload = made.depth_header() + made.rvl(box_mm())
    messages = [
        (f"{DEPTH_TOPIC}/compressedDepth", made.compressed("16UC1; compressedDepth rvl", data))
        for data in (payload[: len(payload) // 2], payload)
    ]
    frames, errors = read(write_bag(tmp_path / "a", [(INFO_TOPIC, camera_info()), *messages]))
    assert [frame.index for frame in frames] == [1]
    assert len(errors) == 1
    assert "frame 0 of" in errors[0]


def test_each_frame_has_the_latest_camera_info_or_else_the_first(tmp_path):
    frame = DEPTH_TOPIC, image(box_mm())
    infos = [(INFO_TOPIC, camera_info((f, f, 159.5, 119.5))) for f in (300, 0, 400)]
    messages = [frame, infos[0], frame, infos[1], frame, infos[2], frame]
    frames, errors = read(write_bag(tmp_path / "a", messages))
    assert [frame.camera.fx for frame in frames] == [300, 300, 400]
    assert len(errors) == 1
    assert "not calibrated" in errors[0]


def test_given_intrinsics_follow_a_change_of_size(tmp_path):
    messages = [(DEPTH_TOPIC, image(box_mm()[::step, ::step].copy())) for step in (1, 2)]
    frames, _ = read(write_bag(tmp_path / "a", messages), calibration=GIVEN)
    assert [frame.camera for frame in frames] == [USUAL, Camera(150, 150, 79.5, 59.5)]


def test_a_stamp_that_goes_backwards_starts_anew(tmp_path):
    messages = [(DEPTH_TOPIC, image(SMALL, stamp=stamp)) for stamp in (5, 6, 1, 2)]
    frames, _ = read(write_bag(tmp_path / "a", messages), calibration=GIVEN)
    assert [frame.follows for frame in frames] == [False, True, False, True]


def test_depth_is_found_among_a_cameras_other_images(tmp_path):
    jpeg = made.compressed("16UC1; jpeg compressed ", made.encoded(SMALL.astype(np.uint8), ".jpg"))
    png = made.compressed("16UC1; compressedDepth", made.depth_header() + made.encoded(SMALL))
    messages = [
        ("/oak/rgb/image_raw", image(np.zeros((8, 8, 3), np.uint8), "rgb8")),
        ("/oak/ir/image_raw", image(SMALL, "mono16")),
        ("/range_seg/fitted_depth", image(SMALL.astype(np.float32), "32FC1")),
        ("/oak/stereo/image_raw/compressed", jpeg),
        ("/oak/stereo/image_raw/compressedDepth", png),
    ]
    bag = write_bag(tmp_path / "a", messages)
    for wanted in (None, "oak/stereo/image_raw"):
        assert chosen_topic(bag, wanted) == "/oak/stereo/image_raw/compressedDepth"
    assert chosen_topic(bag, "/oak/ir/image_raw") == "/oak/ir/image_raw"


@pytest.mark.parametrize(
    ("wanted", "cause"), [(None, "several depth topics"), ("/depth", "no image topic /depth")]
)
def test_an_unclear_topic_lists_the_candidates(tmp_path, wanted, cause):
    bag = write_bag(
        tmp_path / "a", [(f"/{side}/depth", image(SMALL)) for side in ("left", "right")]
    )
    with pytest.raises(ValueError, match=rf"(?s){cause}.*/left/depth \(16UC1.*/right/depth"):
        chosen_topic(bag, wanted)


def test_another_cameras_info_is_offered_but_not_taken(tmp_path):
    other = "/camera/color/camera_info"
    bag = write_bag(tmp_path / "a", [(other, camera_info()), (DEPTH_TOPIC, image(box_mm()))])
    with pytest.raises(ValueError, match=rf"(?s)--intrinsics.*--info-topic.*{other}"):
        read(bag)
    assert read(bag, info_topic=other)[0][0].camera == USUAL


@pytest.mark.parametrize("trailer", [b"", struct.pack("<f", 0.00025)])
def test_a_realsense_viewer_bag_brings_its_unit(tmp_path, trailer):
    sensor = "/device_0/sensor_0"
    messages = [
        (f"{sensor}/option/Depth Units/value", made.ROS1.types["std_msgs/msg/Float32"](0.00025)),
        (f"{sensor}/Depth_0/info/camera_info", camera_info(types=made.ROS1, p=[0] * 12)),
        (f"{sensor}/Infrared_1/image/data", image(SMALL, "mono16", types=made.ROS1)),
        (f"{sensor}/Depth_0/image/data", image(box_mm() * 4, "mono16", types=made.ROS1)),
    ]
    bag = write_bag(
        tmp_path / "a", messages, "ros1-lz4", lambda t, data: data + trailer * t.endswith("data")
    )
    (frame,), _ = read(bag)
    assert frame.camera == Camera(*made.INTRINSICS, depth_scale=0.00025)
    np.testing.assert_array_equal(frame.depth, box_mm() * 4)
    assert read(bag, depth_scale=0.001)[0][0].camera.depth_scale == 0.001


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap"])
def test_a_long_bag_is_streamed(tmp_path, kind):
    frame = image(box_mm(), types=made.types_of(kind))
    bag = write_bag(tmp_path / "a", [(DEPTH_TOPIC, frame)] * 400, kind)  # 61 MB
    with closing(BagSource(bag, SourceOptions(GIVEN), print)) as source:
        tracemalloc.start()
        count = sum(1 for _ in source.frames())
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    assert count == 400
    assert peak < 10e6


def killed_recording(folder, kinds):
    """Four frames in a file of each kind, with no metadata, in a folder that has been renamed."""
    messages, bag = list(made.box_recording(4 * len(kinds))), folder / "renamed"
    bag.mkdir()
    for number, kind in enumerate(kinds):
        part = messages[4 * number + bool(number) : 4 * number + 5]
        file = storage_file(write_bag(folder / f"part{number}", part, kind))
        file.rename(bag / f"a_{number}{''.join(file.suffixes)}")
    return bag


@pytest.mark.parametrize(
    "kinds",
    [
        ("mcap-file", "mcap-file", "mcap"),
        ("sqlite3-file", "sqlite3-file", "sqlite3"),
        ("sqlite3-message",) * 3,
        ("mcap-message",) * 11,
    ],
)
def test_a_killed_recording_gives_every_frame_of_every_file(tmp_path, kinds, capsys):
    bag = killed_recording(tmp_path, kinds)
    assert is_bag(bag)
    frames, errors = read(bag)
    assert (len(frames), errors) == (4 * len(kinds), [])
    assert "metadata.yaml is missing" in capsys.readouterr().out
    for index, frame in enumerate(frames):
        np.testing.assert_array_equal(frame.depth, box_mm(index, index))


@pytest.mark.parametrize("kind", ["mcap", "mcap-file", "sqlite3", "sqlite3-file"])
@pytest.mark.parametrize(("kept", "least"), [(0, 8), (0.7, 9)])
def test_a_damaged_file_is_named_and_costs_no_other(tmp_path, kind, kept, least):
    (middle,) = killed_recording(tmp_path, [kind] * 3).glob("a_1.*")
    middle.write_bytes(middle.read_bytes()[: int(middle.stat().st_size * kept)])
    frames, (error,) = read(middle.parent)
    assert least <= len(frames) < 12
    np.testing.assert_array_equal(frames[-1].depth, box_mm(11, 11))
    assert middle.name in error
    middle.unlink()
    frames, (error,) = read(middle.parent)
    assert len(frames) == 8
    assert "between numbers 0 and 2 is missing" in error


def test_a_file_that_was_being_packed_is_read_once(tmp_path):
    bag = killed_recording(tmp_path, ["mcap"])
    (bag / "a_0.mcap.zstd").write_bytes(b"\x28\xb5")
    frames, errors = read(bag)
    assert (len(frames), errors) == (4, [])


def test_a_file_that_the_metadata_does_not_list_is_named(tmp_path):
    bag = write_bag(tmp_path / "a", made.box_recording(2))
    shutil.copy(storage_file(bag), bag / "more.db3")
    frames, (error,) = read(bag)
    assert len(frames) == 2
    assert "more.db3 is not read" in error


def test_frames_that_are_still_in_sqlites_journal_are_read(tmp_path):
    bag = killed_recording(tmp_path, ["sqlite3"])
    with closing(sqlite3.connect(bag / "a_0.db3", isolation_level=None)) as recorder:
        recorder.execute("PRAGMA journal_mode = WAL")
        recorder.execute(
            "INSERT INTO messages (topic_id, timestamp, data) "
            "SELECT topic_id, timestamp + 1000000000, data FROM messages"
        )
        killed = shutil.copytree(bag, tmp_path / "killed")
    assert is_bag(killed)
    frames, errors = read(killed)
    assert (len(frames), errors) == (8, [])


def test_an_mcap_of_ros_1_messages_is_read(tmp_path):
    with (tmp_path / "a.mcap").open("wb") as file:
        writer = Writer(file)
        writer.start("ros1")
        for topic, message in made.box_recording(1, made.ROS1):
            kind = message.__msgtype__
            schema = writer.register_schema(kind.replace("/msg", ""), "ros1msg", b"")
            data = bytes(made.ROS1.serialize_ros1(message, kind))
            writer.add_message(writer.register_channel(topic, "ros1", schema), 1, data, 1)
        writer.finish()
    (frame,), errors = read(tmp_path / "a.mcap")
    assert (frame.camera, errors) == (USUAL, [])


@pytest.mark.parametrize("transport", ["", "/compressedDepth"])
@pytest.mark.parametrize(("text", "unit"), [("0.000100", 0.0001), ("0.000000", None)])
def test_a_realsense_db3_brings_its_camera_and_unit(tmp_path, transport, text, unit):
    sensor, string = "/device_0/sensor_1", made.ROS2.types["std_msgs/msg/String"]
    png = made.compressed("16UC1; compressedDepth png", bytes(12) + made.encoded(box_mm()))
    messages = [
        (f"{sensor}/Depth_0/camera_info", string("width=320;height=240")),
        (f"{sensor}/option/Depth_Units/value", string(text)),
        (
            f"{sensor}/Depth_0/image/data{transport}",
            png if transport else image(box_mm(), "mono16"),
        ),
        (f"{sensor}/Depth_0/image/camera_info", camera_info()),
    ]
    frames, errors = read(storage_file(write_bag(tmp_path / "a", messages)))
    assert [frame.camera.depth_scale for frame in frames] == ([unit] if unit else [])
    assert ["--depth-scale" in error for error in errors] == ([] if unit else [True])


@pytest.mark.parametrize("with_raw", [False, True])
def test_the_zstd_transport_is_a_form_of_its_camera(tmp_path, with_raw):
    messages = [(INFO_TOPIC, camera_info()), (f"{DEPTH_TOPIC}/zstd", made.zstd_image(box_mm()))]
    messages += [("/camera/color/image_raw/zstd", made.zstd_image(SMALL.astype("u1"), "mono8"))]
    messages += [(DEPTH_TOPIC, image(box_mm()))] * with_raw
    (frame,), errors = read(write_bag(tmp_path / "a", messages))
    assert (frame.camera, errors) == (USUAL, [])
    np.testing.assert_array_equal(frame.depth, box_mm())


@pytest.mark.parametrize("other", ["/oak/stereo/image_raw", "/tof/range", "/ir_camera/depth/image"])
def test_a_second_camera_is_listed_whatever_its_name(tmp_path, other):
    bag = write_bag(tmp_path / "a", [(DEPTH_TOPIC, image(SMALL)), (other, image(SMALL))])
    with pytest.raises(ValueError, match=rf"(?s)several depth topics.*{DEPTH_TOPIC}.*{other}"):
        chosen_topic(bag)


def on_one_topic(folder, frame_ids, focal_lengths):
    """Frames of these cameras, and after the first one a CameraInfo for each focal length."""
    first, *rest = [(DEPTH_TOPIC, made.in_frame(image(box_mm()), name)) for name in frame_ids]
    infos = [
        (INFO_TOPIC, made.in_frame(camera_info((f, f, 159.5, 119.5)), name))
        for name, f in focal_lengths.items()
    ]
    return read(write_bag(folder / "a", [first, *infos, *rest]))


def test_each_frame_has_the_calibration_of_its_own_frame_id(tmp_path):
    frames, errors = on_one_topic(tmp_path, "baab", {"a": 300, "/b": 400})
    assert ([frame.camera.fx for frame in frames], errors) == ([400, 300, 300, 400], [])
    assert [frame.follows for frame in frames] == [False, False, True, True]


def test_a_frame_of_an_uncalibrated_second_camera_is_refused(tmp_path):
    frames, errors = on_one_topic(tmp_path, "bab", {"a": 300})
    assert [frame.index for frame in frames] == [1]
    assert ["frame_id is 'b'" in error for error in errors] == [True, True]


def test_a_lone_camera_may_name_its_two_topics_frames_differently(tmp_path, capsys):
    frames, errors = on_one_topic(tmp_path, "aa", {"link": 300})
    assert (len(frames), errors) == (2, [])
    assert capsys.readouterr().out.count("one camera") == 1
