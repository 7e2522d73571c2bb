from pathlib import Path

import made_inputs as made
import numpy as np
import pytest
import tifffile
from run_results import INTRINSICS, depths, files

from range_seg_ros.io.folders import in_order

RUN = f"run set -o out --outputs surfaces {INTRINSICS}"
WALLS = np.full((5, 240, 320), 1000, np.uint16) + np.arange(0, 500, 100, np.uint16)[:, None, None]


@pytest.fixture
def folder(range_seg):
    Path("set").mkdir()
    return Path("set")


@pytest.mark.parametrize(
    "names",
    [
        "1700000000 1700000000.033333 1700000000.066667 1700000000.1 1700000001.0",
        "t_0.25.depth t_0.5.depth t_0.75.depth t_9.9.depth t_10.0.depth",
        "cam.1.5.125 cam.1.5.5",
        "1700000000.66666667 1700000000.100000000",  # seconds and nanoseconds, unpadded
        "scan1.2 scan1.9 scan1.10 scan1.11 scan2.1",
        "f2 f10 g1",
    ],
)
def test_frames_are_taken_in_order_of_time(names):
    paths = [Path(f"{name}.png") for name in names.split()]
    assert in_order(paths[::-1]) == paths


@pytest.mark.parametrize("name", ["a.tif", "a.npy", "a.npz"])
def test_every_frame_in_a_file_has_results(range_seg, folder, name):
    {"a.tif": tifffile.imwrite, "a.npy": np.save, "a.npz": np.savez}[name](folder / name, WALLS)
    assert range_seg(RUN).status == 0
    assert files() == [f"a_{index:06d}.surfaces.json" for index in range(5)]
    assert [depths(Path("out", file)) for file in files()] == [[1], [1.1], [1.2], [1.3], [1.4]]


@pytest.mark.parametrize("kept", [0.1, 0.3, 0.4, 0.5, 0.79, 0.9])
def test_a_cut_tiff_gives_its_whole_pages_and_an_error(range_seg, folder, kept):
    for wall in WALLS:
        tifffile.imwrite(folder / "a.tif", wall, append=True, metadata=None)
    content = (folder / "a.tif").read_bytes()
    (folder / "a.tif").write_bytes(content[: int(len(content) * kept) + 20])
    run = range_seg(RUN)
    assert run.status == 1
    assert "corrupt or cut short" in run.err
    assert len(files()) == int(5 * kept)


def test_a_tiffs_thumbnail_is_no_frame(range_seg, folder):
    with tifffile.TiffWriter(folder / "a.tif") as tiff:
        tiff.write(np.zeros((24, 32), np.uint8), subfiletype=1)
        tiff.write(WALLS[0])
    assert range_seg(RUN).status == 0
    assert files() == ["a.surfaces.json"]


def test_linked_folders_are_read_and_a_loop_is_not(range_seg, folder, save_frame):
    save_frame("elsewhere/a")
    (folder / "linked").symlink_to("../elsewhere")
    Path("elsewhere/back").symlink_to("../set")
    assert range_seg(RUN).status == 0
    assert files() == ["linked/a.surfaces.json"]


@pytest.mark.parametrize(
    ("name", "status"),
    [("b.pcd", 1), ("b.h5", 1), ("depth_0.bin", 1), ("b.exr", 1), ("b.xyz", 0), ("a.ir.png", 0)],
)
def test_a_file_that_is_not_read_is_named(range_seg, folder, save_frame, name, status):
    save_frame("set/a")
    (folder / name).write_bytes(b"content")
    run = range_seg(RUN)
    assert (run.status, files()) == (status, ["a.surfaces.json"])
    assert name in run.err


def test_a_link_that_leads_nowhere_is_named(range_seg, folder, save_frame):
    save_frame("set/a")
    (folder / "unmounted").symlink_to("../nowhere")
    run = range_seg(RUN)
    assert (run.status, files()) == (1, ["a.surfaces.json"])
    assert "unmounted: not read" in run.err


def test_images_beside_a_bags_file_are_read_too(range_seg, folder, save_frame):
    save_frame("set/a")
    (made.write_bag(Path("b"), made.box_recording(1)) / "b.db3").rename("set/set_0.db3")
    assert range_seg(RUN).status == 0
    assert files() == ["a.surfaces.json", "set_0_000000.surfaces.json"]


def test_a_unit_beside_an_image_is_never_dropped(range_seg, folder, save_frame):
    save_frame("set/a", made.box_mm() * 10)
    run = range_seg(RUN)
    assert "0.0001" in run.err
    (folder / "a.json").write_text('{"depth_scale": 0.0001}')
    assert range_seg(f"{RUN} --overwrite --quiet").err == ""
    assert depths("out/a.surfaces.json") == [2.0, 1.2]
    (folder / "a.json").write_text('{"depth_scale": 0.0001')
    assert range_seg(f"{RUN} --overwrite").status == 1
