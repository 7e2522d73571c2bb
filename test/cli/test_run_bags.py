from importlib import import_module
from pathlib import Path

import cv2
import made_inputs as made
import numpy as np
import pytest
from made_inputs import DEPTH_TOPIC, INFO_TOPIC, camera_info, image, write_bag
from rosbags.highlevel import AnyReader
from run_results import depths, document, files, picture

from range_seg_ros import Camera, Config, Pipeline


def python_results(frames):
    pipeline, camera = Pipeline(Config()), Camera(*made.INTRINSICS)
    return [pipeline.process(made.box_mm(index, index), camera) for index in range(frames)]


def bag_messages(path):
    with AnyReader([Path(path)]) as reader:
        found = {topic: [] for topic in reader.topics}
        for connection, _, data in reader.messages():
            found[connection.topic].append(reader.deserialize(data, connection.msgtype))
    return found


@pytest.mark.parametrize("jobs", [1, 3])
def test_each_bag_gives_what_a_pipeline_of_its_own_gives(range_seg, jobs):
    kinds = ("ros1", "sqlite3", "mcap")
    Path("bags").mkdir()
    for kind in kinds:
        write_bag(Path("bags", kind), made.box_recording(8, made.types_of(kind)), kind)
    assert range_seg(f"run bags -o out --jobs {jobs}").status == 0
    assert len(files()) == 3 * 8 * 4
    for index, result in enumerate(python_results(8)):
        for kind in kinds:
            name = f"out/{kind}_{index:06d}"
            np.testing.assert_array_equal(picture(f"{name}.labels.png"), result.labels)
            assert document(f"{name}.surfaces.json")["stamp_ns"] == round((100 + index / 30) * 1e9)


@pytest.mark.parametrize("option", ["--bag", "--bag-storage mcap"])
def test_the_written_bag_has_the_nodes_topics(range_seg, option):
    write_bag(Path("a"), made.box_recording(3))
    for again in ("", "--overwrite"):
        assert range_seg(f"run a -o out --outputs all --no-files {option} {again}").status == 0
    assert [path.name for path in Path("out").glob("[!.]*")] == ["a.results"]
    found = bag_messages("out/a.results")
    images = ("labels", "boundaries", "preview", "objects", "changes", "edges", "fitted_depth")
    others = ("surfaces", "object_list", "detections", "points", "markers", "camera_info")
    assert set(found) == {f"/range_seg/{name}" for name in (*images, *others)}
    for index, result in enumerate(python_results(3)):
        frame = {topic.rpartition("/")[2]: messages[index] for topic, messages in found.items()}
        markers = frame.pop("markers").markers
        assert any(marker.points for marker in markers)
        assert markers[0].pose.orientation.w == 1
        for message in (*frame.values(), *markers):
            assert vars(message.header.stamp) == vars(made.header(100 + index / 30).stamp)
            assert message.header.frame_id == "optical"
        for name in images:
            assert frame[name].data.tobytes() == getattr(result, name).tobytes()
        assert frame["surfaces"].width == len(result.surfaces)


def test_ros_itself_reads_every_written_message(range_seg):
    deserialize = pytest.importorskip("rclpy.serialization").deserialize_message
    pytest.importorskip("vision_msgs")
    write_bag(Path("a"), made.box_recording(1))
    assert range_seg("run a -o out --outputs all --no-files --bag").status == 0
    with AnyReader([Path("out/a.results")]) as reader:
        assert reader.message_count == 13
        for connection, _, data in reader.messages():
            package, _, name = connection.msgtype.rpartition("/")
            message = deserialize(data, getattr(import_module(package.replace("/", ".")), name))
            last = message.markers[-1] if name == "MarkerArray" else message
            assert (last.header.stamp.sec, last.header.frame_id) == (100, "optical")


@pytest.mark.parametrize("name", ["run #3", "50%20d?", "größe.2027.01"])
def test_a_name_is_only_a_name(range_seg, name):
    write_bag(Path("a"), made.box_recording(2)).rename(name)
    assert (
        range_seg(["run", name, "-o", f"{name} out", "--no-files", "--bag", "--video"]).status == 0
    )
    assert sorted(path.name for path in Path().iterdir()) == [name, f"{name} out"]
    assert Path(f"{name} out/{name}.preview.mp4").exists()
    Path(f"{name} out/{name}.results").rename("plain")
    Path(f"plain/{name}.results.db3").rename("plain.db3")
    assert len(bag_messages("plain.db3")["/range_seg/labels"]) == 2


def test_the_video_shows_every_preview_even_if_the_size_changes(range_seg):
    smaller = DEPTH_TOPIC, image(made.box_mm()[::2, ::2].copy(), stamp=101)
    write_bag(Path("a"), [*made.box_recording(4), smaller])
    assert range_seg("run a -o out --video --no-files").status == 0
    assert files() == ["a.preview.mp4"]
    video = cv2.VideoCapture("out/a.preview.mp4")
    shown = [video.read()[1] for _ in range(6)]
    assert [frame is not None for frame in shown] == [True] * 5 + [False]
    assert np.abs(shown[3][..., ::-1] - python_results(4)[3].preview.astype(int)).mean() < 6


def test_a_stream_that_shrinks_is_rescaled_with_one_warning(range_seg):
    info = camera_info((900, 900, 639.5, 359.5), (1280, 720))
    sizes = [(720, 1280), (180, 320), (180, 320)]
    walls = [(DEPTH_TOPIC, image(np.full(size, 2000, np.uint16))) for size in sizes]
    write_bag(Path("a"), [(INFO_TOPIC, info), *walls])
    run = range_seg("run a -o out --outputs surfaces")
    assert run.status == 0
    assert run.err.count("320x180, its calibration is for 1280x720") == 1
    areas = [document(Path("out", name))["surfaces"][0]["area"] for name in files()]
    np.testing.assert_allclose(areas, 2.84 * 1.6, rtol=0.05)


def test_a_distorted_plane_comes_out_flat_on_its_own_pixels(range_seg):
    d = np.array([-0.2, 0, 0, 0, 0, 0.1, 0, 0])
    seen = (np.dstack(np.meshgrid(np.arange(320), np.arange(240))) - (159.5, 119.5)) / 300
    rays = seen
    for _ in range(50):
        r2 = (rays**2).sum(axis=2, keepdims=True)
        rays = seen * (1 + d[5] * r2) / (1 + d[0] * r2)
    depth = 1.5 / (1 - 0.5 * rays[..., 0])
    depth[made.BOX] = 1.0
    depth += np.random.default_rng(0).normal(0, 0.001, depth.shape)
    frame = DEPTH_TOPIC, image(depth.astype(np.float32), "32FC1")
    write_bag(Path("a"), [(INFO_TOPIC, camera_info(d=d)), frame])
    assert range_seg("run a -o out --outputs default,fitted_depth").status == 0
    plane, box = document("out/a_000000.surfaces.json")["surfaces"]
    assert plane["kind"] == "plane"
    assert plane["rms"] < 0.002
    np.testing.assert_allclose(plane["normal"], np.array([0.5, 0, -1]) / 1.25**0.5, atol=0.002)
    assert (picture("out/a_000000.labels.png")[made.BOX] == box["label"]).mean() > 0.98
    assert np.nanmax(np.abs(picture("out/a_000000.fitted_depth.tiff") - depth)) < 0.01


def test_the_three_spot_transports_give_identical_labels(range_seg, data):
    bags = sorted((data / "bags").glob("spot_*.bag"))
    assert range_seg(["run", *bags, "-o", "out", "--intrinsics", 215, 215, 212, 120]).status == 0
    labels = [picture(Path("out", name)) for name in files(pattern="*.labels.png")]
    assert len(labels) == 3
    assert labels[0].any()
    np.testing.assert_array_equal(labels[1:], labels[:-1])


def test_a_real_realsense_viewer_bag_needs_no_options(range_seg, data):
    assert range_seg(["run", data / "bags/realsense_sdk.bag", "-o", "out"]).status == 0
    assert len(files()) == 2 * 4
    assert document("out/realsense_sdk_000000.surfaces.json")["camera"]["depth_scale"] == 0.001
    assert depths("out/realsense_sdk_000000.surfaces.json")


def test_two_cameras_on_one_topic_keep_their_histories_apart(range_seg):
    messages = []
    for topic, message in made.box_recording(4):
        wall = image(np.full((240, 320), 700, np.uint16)) if topic == DEPTH_TOPIC else message
        messages += [(topic, message), (topic, made.in_frame(wall, "other"))]
    write_bag(Path("a"), messages)
    assert range_seg("run a -o out --outputs labels").status == 0
    for index, result in enumerate(python_results(4)):
        np.testing.assert_array_equal(picture(f"out/a_{2 * index:06d}.labels.png"), result.labels)
