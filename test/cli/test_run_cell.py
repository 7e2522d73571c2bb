"""Colour, poses, masks and clouds on the command line."""

import shutil
from contextlib import closing
from dataclasses import astuple
from pathlib import Path

import made_cell as cell
import made_inputs as made
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from rosbags.highlevel import AnyReader
from run_results import depths, document, files, picture

from range_seg_ros.evaluation.rendering import tabletop
from range_seg_ros.evaluation.rendering.frames import orbit
from range_seg_ros.io.bags import Bag
from range_seg_ros.io.organized_clouds import read_pcd

COLOR_TOPIC = "/camera/color/image_raw"
MOUNT, COLOR_PLACE = cell.pose((0, 0, 0.1), (2, 0, 0)), cell.pose((0.05, 0, 0))


def tool_at(seconds):
    return cell.pose((seconds - 100, 0, 1), (0, 0, seconds - 100))


def arm_recording(types):
    """Colour and transforms come after their frame, at other stamps, and static ones last."""
    yield "/tf", cell.transforms([("base", "tool", tool_at(99.98))], 99.98, types)
    yield made.INFO_TOPIC, made.camera_info(types=types)
    for stamp in (100.0, 100.1, 100.2):
        yield made.DEPTH_TOPIC, made.image(made.box_mm(), stamp=stamp, types=types)
        color = made.image(cell.box_picture(COLOR_PLACE), "rgb8", stamp + 0.01, types)
        yield COLOR_TOPIC, made.in_frame(color, "rgb")
        yield "/tf", cell.transforms([("base", "tool", tool_at(stamp + 0.03))], stamp + 0.03, types)
    yield "/camera/color/camera_info", made.camera_info(astuple(cell.LENS)[:4], (640, 360), types)
    fixed = [("tool", "optical", MOUNT), ("optical", "rgb", COLOR_PLACE)]
    yield "/tf_static", cell.transforms(fixed, 0, types)


def messages_of(bag):
    """By the bag's own definitions."""
    found = {}
    with AnyReader([Path(bag)]) as reader:
        for connection, _, data in reader.messages():
            message = reader.deserialize(data, connection.msgtype)
            found.setdefault(connection.topic, []).append(message)
    return found


@pytest.mark.parametrize("kind", ["ros1", "sqlite3", "mcap-message"])
def test_a_bags_frames_get_their_pose_and_colour_and_its_results_stand_alone(range_seg, kind):
    bag = made.write_bag(Path("arm"), arm_recording(made.types_of(kind)), kind)
    run = range_seg(f"run {bag} -o out --target-frame /base -p use_color=true --outputs all --bag")
    assert run.status == 0 and "warning" not in run.err, run.err
    for index, stamp in enumerate((100.0, 100.1, 100.2)):
        head = document(f"out/arm_00000{index}.objects.json")
        assert_allclose(head["pose"], tool_at(stamp) @ MOUNT, atol=1e-5)
        assert_allclose(head["up"], head["pose"][2][:3], atol=1e-5)
        cell.assert_registered(cell.colors_of(read_pcd(Path(f"out/arm_00000{index}.points.pcd"))))

    written = messages_of("out/arm.results")
    assert (len(written["/tf"]), len(written["/tf_static"])) == (4, 1)
    assert written["/tf_static"][0].transforms[1].child_frame_id == "rgb"
    assert "durability: 1" in Path("out/arm.results/metadata.yaml").read_text()
    assert_array_equal(written["/range_seg/camera_info"][2].k, made.camera_info().k)
    assert written["/range_seg/detections"][0].header.frame_id == "base"
    assert written["/range_seg/object_list"][0].header.frame_id == "optical"


def test_what_a_bag_lacks_is_named(range_seg):
    made.write_bag(Path("plain"), made.box_recording(1))
    made.write_bag(Path("arm"), arm_recording(made.ROS2))
    for arguments, words in (
        ("plain --target-frame base", "has no /tf or /tf_static"),
        ("plain -p use_color=true", "no colour topic"),
        ("arm --color-topic /rgb", COLOR_TOPIC),
        ("arm --target-frame bas", "no transform names 'bas'"),
    ):
        run = range_seg(f"run {arguments} -o out")
        assert run.status == 1 and words in run.err and not files()
    made.write_bag(Path("loose"), [m for m in arm_recording(made.ROS2) if m[0] != "/tf_static"])
    run = range_seg(f"run loose -o out --color-topic {COLOR_TOPIC}")
    assert run.status == 0 and run.err.count("from 'optical' to 'rgb'") == 1


def test_a_realsense_viewers_bag_places_its_colour_camera_by_its_own_topics(range_seg):
    messages = []
    for stream, image, info, place in (
        ("0/Depth_0", made.image(made.box_mm()), made.camera_info(), np.eye(4)),
        (
            "1/Color_0",
            made.image(cell.box_picture(COLOR_PLACE), "rgb8"),
            made.camera_info(astuple(cell.LENS)[:4], (640, 360)),
            COLOR_PLACE,
        ),
    ):
        motion = cell.transforms([("", "", np.linalg.inv(place))]).transforms[0].transform
        parts = {"tf/0": motion, "info/camera_info": info, "image/data": image}
        messages += [(f"/device_0/sensor_{stream}/{name}", part) for name, part in parts.items()]
    made.write_bag(Path("sdk"), messages)
    assert range_seg("run sdk -o out -p use_color=true --outputs points").status == 0
    cell.assert_registered(cell.colors_of(read_pcd(Path("out/sdk_000000.points.pcd"))))


def test_a_bags_stamps_give_ages_and_a_pose_file_places_the_workspace(range_seg, save_frame):
    frame = next(orbit(tabletop(0, ["box", "can"]), 1, size=(320, 240)))
    intrinsics = astuple(frame.camera)[:4]
    images = [(made.DEPTH_TOPIC, made.image(frame.depth, stamp=stamp)) for stamp in (7, 9.5)]
    made.write_bag(Path("slow"), [(made.INFO_TOPIC, made.camera_info(intrinsics)), *images])
    assert range_seg("run slow -o out --outputs objects").status == 0
    things = document("out/slow_000001.objects.json")["objects"]
    assert [thing["age"] for thing in things] == [2.5, 2.5]

    save_frame("a", frame.depth, **dict(zip(("fx", "fy", "cx", "cy"), intrinsics, strict=True)))
    Path("a.pose.txt").write_text(
        f"\ufeff# camera to world\r\n{frame.pose[:3].tolist()}\r\n", "utf-8"
    )
    x, y, _, _ = frame.pose @ [*things[1]["center"], 1]
    workspace = f"workspace=[{x - 0.03}, {x + 0.03}, {y - 0.03}, {y + 0.03}, -5, 5]"
    run = range_seg(
        ["run", "a.depth.png", "-o", "out", "--outputs=objects", "--bag", "-p", workspace]
    )
    assert run.status == 0, run.err
    (kept,) = document("out/a.objects.json")["objects"]
    assert_allclose(kept["center"], things[1]["center"], atol=0.01)
    ((link,),) = (message.transforms for message in messages_of("out/a.results")["/tf"])
    assert (link.header.frame_id, link.child_frame_id) == ("world", "depth_optical_frame")
    assert_allclose(astuple(link.transform.translation)[:3], frame.pose[:3, 3])


def test_colour_beside_an_image_is_used_unless_it_is_unwanted_or_unfit(range_seg, save_frame):
    save_frame("in/a")
    Path("in/a.color.png").write_bytes(made.encoded(cell.box_colors()[..., ::-1]))
    command = "run in -o out --outputs points --overwrite"
    assert range_seg(command).status == 0
    assert_array_equal(cell.colors_of(read_pcd(Path("out/a.points.pcd"))), cell.box_colors())
    assert range_seg(f"{command} --no-color").status == 0
    assert "rgb" not in read_pcd(Path("out/a.points.pcd")).dtype.names
    Path("in/a.color.png").write_bytes(made.encoded(cell.box_colors()[::2]))
    run = range_seg(command)
    assert run.status == 0 and "a.color.png: the image is 320x120" in run.err
    Path("in/a.pose.txt").write_text("1 2 3")
    run = range_seg(command)
    assert run.status == 1 and "a.pose.txt: a pose is" in run.err
    assert range_seg(f"{command} --no-pose").status == 0


@pytest.mark.parametrize("name", ["a.color.jpg", "a.pose.txt", "arm.png"])
def test_resume_notices_a_changed_side_input(range_seg, save_frame, name):
    save_frame("a")
    Path("arm.png").write_bytes(made.encoded(np.zeros((240, 320), np.uint8)))
    command = "run a.depth.png -o out --mask arm.png --resume"
    assert range_seg(command).status == range_seg(command).status == 0
    Path(name).write_bytes(made.encoded(np.ones((240, 320), np.uint8)))
    assert "since changed input" in range_seg(command).err


def test_a_mask_from_a_file_or_a_topic_leaves_its_pixels_out(range_seg):
    mask = (made.box_mm() < 1500).astype(np.uint8)
    Path("mask.png").write_bytes(made.encoded(mask))
    made.write_bag(Path("a"), [*made.box_recording(1), ("/arm", made.image(mask, "mono8"))])
    for option in ("--mask mask.png", "--mask-topic arm"):
        assert range_seg(f"run a -o out --overwrite {option}").status == 0
        assert depths("out/a_000000.surfaces.json") == [2.0]


def test_changes_show_what_has_come(range_seg):
    wall = np.where(made.box_mm() < 1500, made.box_mm() + 800, made.box_mm())
    frames = [wall] * 30 + [made.box_mm()] * 3
    images = [(made.DEPTH_TOPIC, made.image(f, stamp=1 + i / 10)) for i, f in enumerate(frames)]
    made.write_bag(Path("a"), [(made.INFO_TOPIC, made.camera_info()), *images])
    assert range_seg("run a -o out --outputs changes").status == 0
    assert not picture("out/a_000029.changes.png").any()
    assert ((picture("out/a_000032.changes.png") == 1) == (made.box_mm() < 1500)).mean() > 0.98


def test_clouds_from_a_bag_and_our_own_files_give_the_images_results(range_seg, save_frame):
    save_frame("a")
    points = cell.records(cell.box_points(cell.X_FORWARD), cell.box_colors())
    made.write_bag(Path("b"), [("/scan", cell.cloud(points[:1])), ("/points", cell.cloud(points))])
    assert range_seg("run a.depth.png b -o first --outputs surfaces,points --bag").status == 0
    head = document("first/b_000000.surfaces.json")
    assert depths("first/b_000000.surfaces.json") == [2.0, 1.2]
    assert_array_equal(head["optical_to_frame"], cell.X_FORWARD)
    (cloud,) = messages_of("first/b.results")["/range_seg/points"]
    assert_allclose(cloud.data.view("<f4")[::5], points["x"].ravel(), 1e-6)

    assert range_seg("run first -o second").status == 0
    assert depths("second/a.points.surfaces.json") == [2.0, 1.2]
    run = range_seg("run b --topic /scan -o third")
    assert run.status == 1 and "not organized" in run.err


def test_the_cloud_that_the_first_release_wrote_is_read(range_seg):
    stored = Path(__file__).parents[1] / "io/stored/0.1.0"
    shutil.copy(stored / "table.points.pcd", ".")
    assert range_seg("run table.points.pcd -o out").status == 0
    old, new = document(stored / "table.surfaces.json"), document("out/table.points.surfaces.json")
    for name in ("fx", "fy", "cx", "cy"):
        assert new["camera"][name] == pytest.approx(old["camera"][name], abs=1e-3)
    assert_allclose(new["surfaces"][0]["normal"], old["surfaces"][0]["normal"], atol=0.01)


def test_overwriting_one_image_leaves_the_others_of_its_folder(range_seg, save_frame):
    for name in "abc":
        save_frame(f"in/{name}")
    assert range_seg("run in -o out --bag").status == 0
    others = [name for name in files() if not name.startswith("b.")]
    command = "run in/b.depth.png -o out -p max_depth=1.5 --outputs surfaces --overwrite"
    assert range_seg(command).status == 0
    assert files() == sorted([*others, "b.surfaces.json"])
    assert [depths(f"out/{name}.surfaces.json") for name in "ab"] == [[2.0, 1.2], [1.2]]
    with closing(Bag(Path("out/in.results"), pytest.fail)) as bag:
        assert bag.topics["/range_seg/labels"].messages == 3
    # The two runs are still told apart, and the first one's other results are still known.
    assert range_seg("run in -o out --bag --resume").status == 1
    assert range_seg("run in -o out --outputs labels -p max_depth=9 --overwrite").status == 0
    assert files() == ["a.labels.png", "b.labels.png", "c.labels.png"]
