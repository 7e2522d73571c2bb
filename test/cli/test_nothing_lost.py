import resource
import signal
import time
from pathlib import Path

import cv2
import made_inputs as made
import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from run_results import INTRINSICS, depths, document, files, picture, start


def test_inputs_of_one_name_all_keep_their_results(range_seg):
    names = ["left/a.png", "left/a.npy", "left/A.tiff", "right/a.png", "right/b_000000.png"]
    for index, path in enumerate(map(Path, names)):
        path.parent.mkdir(exist_ok=True)
        wall = np.full((240, 320), 3000 + 1000 * index, np.uint16)
        if path.suffix == ".npy":
            np.save(path, wall)
        else:
            path.write_bytes(made.encoded(wall, path.suffix))
    made.write_bag(Path("right/b"), made.box_recording(1))
    assert (
        range_seg(f"run left right left/a.png -o out --outputs surfaces {INTRINSICS}").status == 0
    )
    assert sorted(depths(Path("out", name))[0] for name in files()) == [2, 3, 4, 5, 6, 7]
    assert len({name.lower() for name in files()}) == 6
    assert document("out/right/a.surfaces.json")["source"] == "right/a.png"


@pytest.mark.parametrize(
    "arguments", ["a.depth.png", "bag", "bag --no-files --bag", "bag --no-files --video"]
)
def test_earlier_results_are_replaced_only_on_request(range_seg, save_frame, arguments):
    save_frame("a")
    made.write_bag(Path("bag"), made.box_recording(2))
    assert range_seg(f"run {arguments} -o out").status == 0
    earlier = Path("out", files()[-1])
    earlier.write_bytes(b"earlier")
    run = range_seg(f"run {arguments} -o out")
    assert run.status == 1
    assert "--overwrite" in run.err
    assert earlier.read_bytes() == b"earlier"
    assert range_seg(f"run {arguments} -o out --overwrite").status == 0
    assert earlier.read_bytes() != b"earlier"


def test_a_cut_bag_keeps_its_frames_and_spares_the_other_inputs(range_seg):
    cut = made.write_bag(Path("cut"), made.box_recording(10, made.ROS1), "ros1")
    cut.write_bytes(cut.read_bytes()[: cut.stat().st_size * 55 // 100])
    made.write_bag(Path("whole"), made.box_recording(2))
    run = range_seg("run cut.bag whole -o out --outputs labels --bag")
    assert run.status == 1
    assert "cut.bag: the bag is cut short" in run.err
    assert len(files(pattern="cut_*")) == 5
    assert len(files(pattern="whole_*")) == 2
    with AnyReader([Path("out/cut.results")]) as written:
        assert written.topics["/range_seg/camera_info"].msgcount * 2 == written.message_count == 10


@pytest.mark.parametrize(
    ("kind", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGHUP, 1)]
)
def test_an_interrupted_run_leaves_only_whole_results(range_seg, kind, jobs):
    frame = made.DEPTH_TOPIC, made.image(made.box_mm())
    for name in "ab":
        made.write_bag(Path(name), [frame] * 600, "mcap-zstd")
    with start(f"run a b -o out -q --bag --video -j {jobs} {INTRINSICS}") as process:
        while not Path("out/a_000003.labels.png").exists() and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(kind)
        assert process.communicate(timeout=60)[1] == "range-seg: interrupted\n"
    assert process.returncode == 130
    assert not list(Path("out").glob(".*.partial"))
    done = len(files(pattern="a_*.labels.png"))
    assert 3 < done < 600
    assert len(files(pattern="a_*")) == 4 * done
    assert all(picture(path) is not None for path in Path("out").glob("*.png"))
    assert cv2.VideoCapture("out/a.preview.mp4").get(cv2.CAP_PROP_FRAME_COUNT) == done
    with AnyReader([Path("out/a.results")]) as written:
        assert written.message_count == 5 * done  # with the CameraInfo


@pytest.mark.parametrize("options", ["--outputs normals", "--no-files --bag", "--no-files --video"])
def test_a_full_disk_is_reported_and_leaves_no_half_file(range_seg, options):
    made.write_bag(Path("a"), made.box_recording(40))
    assert range_seg("run a -o warm --outputs all").status == 0  # so that no kernel is saved below
    limit = 8000  # bytes a file
    with start(
        f"run a -o out -q {options}",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    ) as process:
        errors = process.communicate(timeout=120)[1]
    assert process.returncode == 1
    assert "range-seg: error: out/a" in errors
    assert "--resume" in errors
    assert "Traceback" not in errors
    assert [path.suffix for path in Path("out").iterdir()] == [".run"]
