from pathlib import Path

import made_inputs as made
import numpy as np
import pytest
from made_inputs import DEPTH_TOPIC, INFO_TOPIC, camera_info, image, write_bag
from run_results import INTRINSICS, depths, files


@pytest.mark.parametrize(
    ("arguments", "remedy"),
    [
        ("missing.png", "missing.png: no such file"),
        ("notes.txt", "not a depth image"),
        ("empty", "holds no depth images"),
        ("bare.png", "--intrinsics FX FY CX CY or --camera FILE"),
        ("bare.png --intrinsics 0 0 0 0", "not calibrated"),
        ("bare.png --camera nowhere.yaml", "nowhere.yaml: No such file"),
        ("a.depth.png --config nowhere.yaml", "nowhere.yaml: No such file"),
        ("a.depth.png --depth-scale 0", "0.001 for millimetres"),
        ("a.depth.png --outputs lables", "unknown output 'lables'"),
        ("a.depth.png --no-files", "add --bag or --video"),
        ("a.depth.png --jobs 0", "whole number from 1"),
        ("a.depth.png -p max_dept=3", "did you mean 'max_depth'"),
        ("a.depth.png -o caf\udce9 --video", "not valid UTF-8"),
        ("a.depth.png -o notes.txt", "-o takes a folder"),
        ("a.depth.png -o notes.txt/inside", "notes.txt/inside: Not a directory"),
    ],
)
def test_a_mistake_is_answered_with_its_remedy(range_seg, save_frame, arguments, remedy):
    save_frame("a").with_name("bare.png").write_bytes(made.encoded(made.box_mm()))
    Path("notes.txt").touch()
    Path("empty").mkdir()
    run = range_seg(f"run -o out {arguments}")
    assert run.status in (1, 2)
    assert remedy in run.err
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("message", "info", "options", "remedy"),
    [
        (made.compressed("16UC1; jpeg compressed ", b"\xff\xd8\xff"), {}, "", "compressedDepth"),
        (image(np.zeros((8, 8, 3), np.uint8), "rgb8"), {}, "", "16UC1, mono16 or 32FC1"),
        (image(np.zeros((8, 8, 3), np.uint8), "rgb8"), {}, f"--topic {DEPTH_TOPIC}", "not depth"),
        (image(made.box_mm()), {}, "--topic /depth", f"{DEPTH_TOPIC} (16UC1"),
        (image(made.box_mm()), {"k": [0] * 9, "p": [0] * 12}, "", "not calibrated"),
        (image(made.box_mm()), None, "", "no CameraInfo"),
    ],
    ids=["jpeg", "colour", "colour by name", "wrong topic", "uncalibrated", "no info"],
)
def test_an_unusable_bag_fails_with_a_short_message(range_seg, message, info, options, remedy):
    infos = [] if info is None else [(INFO_TOPIC, camera_info(**info))]
    write_bag(Path("a"), infos + [(DEPTH_TOPIC, message)] * 30)
    run = range_seg(f"run a -o out {options}")
    assert run.status == 1
    assert 1 <= run.err.count(remedy) <= 10
    assert not Path("out").exists()


def test_a_wrong_unit_is_pointed_out(range_seg):
    np.save("a.npy", made.box_mm().astype(np.float32))
    run = range_seg(f"run a.npy -o out --quiet {INTRINSICS}")
    assert (run.status, run.out) == (0, "")
    assert "depth unit is probably wrong" in run.err
    assert range_seg(f"run a.npy -o mm --quiet --depth-scale 0.001 {INTRINSICS}").err == ""
    assert depths("mm/a.surfaces.json") == [2.0, 1.2]


def test_a_files_name_cannot_steer_the_terminal(range_seg):
    Path("\x1b[2J.png").touch()
    run = range_seg("run . -o out")
    assert r"\x1b[2J.png" in run.err
    assert "\x1b[2J" not in run.err


def test_a_corrupt_image_costs_only_itself(range_seg, save_frame):
    paths = [save_frame(f"set/{name}") for name in "abc"]
    paths[1].write_bytes(paths[1].read_bytes()[:3000])
    run = range_seg("run set -o out --outputs labels")
    assert run.status == 1
    assert "set/b.depth.png: the PNG data is corrupt" in run.err
    assert files() == ["a.labels.png", "c.labels.png"]
