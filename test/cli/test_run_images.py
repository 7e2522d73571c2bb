from pathlib import Path

import made_inputs as made
import numpy as np
import pytest
from run_results import INTRINSICS, depths, document, files, picture

from range_seg_ros import Camera, Config, Pipeline
from range_seg_ros.evaluation.rendering import render, tabletop

USUAL = Camera(*made.INTRINSICS)


def test_an_image_gives_the_four_usual_files(range_seg, save_frame):
    save_frame("box")
    run = range_seg("run box.depth.png -o out")
    assert run.status == 0
    assert files() == [
        "box.boundaries.png",
        "box.labels.png",
        "box.preview.png",
        "box.surfaces.json",
    ]
    assert depths("out/box.surfaces.json") == [2.0, 1.2]
    assert "1/1" in run.err
    assert "% of the time" in run.out


def test_every_output_holds_what_python_gives(range_seg, save_frame):
    scene = render(tabletop(0, ["box", "can"]), size=(320, 240))
    camera = scene.camera
    save_frame("a", scene.depth, fx=camera.fx, fy=camera.fy, cx=camera.cx, cy=camera.cy)
    assert range_seg("run a.depth.png -o out --outputs all").status == 0
    result = Pipeline(Config()).process(scene.depth, camera)

    for name in ("labels.png", "boundaries.png", "objects.png", "edges.png", "fitted_depth.tiff"):
        expected = getattr(result, name.partition(".")[0])
        assert picture(f"out/a.{name}").dtype == expected.dtype
        np.testing.assert_array_equal(picture(f"out/a.{name}"), expected)
    np.testing.assert_array_equal(picture("out/a.preview.png")[..., ::-1], result.preview)
    np.testing.assert_array_equal(np.load("out/a.normals.npy"), result.normals)

    header, _, body = Path("out/a.points.pcd").read_bytes().partition(b"DATA binary\n")
    assert b"WIDTH 320\nHEIGHT 240\n" in header
    cloud = np.frombuffer(body, [("xyz", "<f4", 3), ("label", "<u4")]).reshape(240, 320)
    np.testing.assert_array_equal(cloud["xyz"], result.points)
    np.testing.assert_array_equal(cloud["label"], result.labels)

    planes = [surface for surface in result.surfaces if surface.outline is not None]
    for name, expected in [("surfaces", result.surfaces), ("objects", result.object_list)]:
        written = document(f"out/a.{name}.json")
        assert written["format_version"] == 1
        assert len(written[name]) == len(expected) >= 2
        for row, item in zip(written[name], expected, strict=True):
            for key, value in row.items():
                if value is None or key in ("kind", "role"):
                    assert value == getattr(item, key)
                elif key == "covariance":
                    np.testing.assert_allclose(value, item.covariance, rtol=1e-3)
                else:
                    np.testing.assert_allclose(value, getattr(item, key), atol=1e-6)
    outlines = document("out/a.outlines.json")["outlines"]
    assert [row["label"] for row in outlines] == [plane.label for plane in planes] != []
    np.testing.assert_allclose(outlines[0]["exterior"], planes[0].outline.exterior, atol=1e-6)


@pytest.mark.parametrize("shape", [(1, 1), (3, 50), (240, 320)])
def test_a_frame_without_depth_gives_empty_results(range_seg, save_frame, shape):
    save_frame("a", np.zeros(shape, np.uint16))
    assert range_seg("run a.depth.png -o out --outputs all --bag").status == 0
    assert depths("out/a.surfaces.json") == []
    assert not picture("out/a.labels.png").any()


def test_png_tiff_and_npy_agree(range_seg):
    Path("a.png").write_bytes(made.encoded(made.box_mm()))
    Path("b.tiff").write_bytes(made.encoded(made.box_metres(), ".tiff"))
    np.save("c.npy", made.box_metres())
    assert range_seg(f"run a.png b.tiff c.npy -o out {INTRINSICS}").status == 0
    assert [depths(f"out/{name}.surfaces.json") for name in "abc"] == [[2.0, 1.2]] * 3


def test_only_the_depth_in_a_folder_is_read(range_seg, save_frame):
    save_frame("set/a")
    save_frame("set/deeper/b")
    for name in ("a.surfaces.png", "a.objects.png", "a.ir.png", "._a.depth.png", "old.labels.png"):
        Path("set", name).write_bytes(made.encoded(made.box_mm()))
    Path("set/rgb.png").write_bytes(made.encoded(np.zeros((8, 8, 3), np.uint8)))
    for _ in range(2):  # the second run has the first one's results inside its input
        run = range_seg("run set -o set/out --outputs labels --overwrite")
        assert run.status == 0
        assert "passing over 1 8-bit picture, such as rgb.png" in run.err
        assert files("set/out") == ["a.labels.png", "deeper/b.labels.png"]
    assert (
        range_seg(["run", *Path("set").glob("a.*"), "-o", "out", "--outputs", "labels"]).status == 0
    )
    assert files() == ["a.labels.png"]


@pytest.mark.parametrize("sequence", [False, True])
def test_images_share_a_history_only_as_a_sequence(range_seg, save_frame, sequence):
    wall = np.full((240, 320), 700, np.uint16)
    frames = {"f9": made.box_mm(), "f10": wall, "f11": made.box_mm(1)}
    for name, depth in frames.items():
        save_frame(f"set/{name}", depth)
    assert range_seg("run set -o out" + " --sequence" * sequence).status == 0
    shared = Pipeline(Config())
    for name, depth in frames.items():
        expected = (shared if sequence else Pipeline(Config())).process(depth, USUAL)
        np.testing.assert_array_equal(picture(f"out/{name}.labels.png"), expected.labels)
    wall_is_new = picture("out/f10.labels.png")[9, 9] not in picture("out/f9.labels.png")
    assert wall_is_new == sequence


@pytest.mark.parametrize(
    ("options", "wall"),
    [
        ("", 1.0),
        (INTRINSICS, 1.0),
        ("--camera camera.yaml", 4.0),
        ("--camera camera.yaml -p depth_scale=0.003", 6.0),
        ("--camera camera.yaml -p depth_scale=0.003 --depth-scale 0.004", 8.0),
    ],
)
def test_the_most_explicit_depth_scale_wins(range_seg, save_frame, options, wall):
    save_frame("a", depth_scale=0.0005)
    Path("camera.yaml").write_text("{fx: 300, fy: 300, cx: 159.5, cy: 119.5, depth_scale: 0.002}")
    assert range_seg(f"run a.depth.png -o out {options}").status == 0
    assert depths("out/a.surfaces.json")[0] == wall


def test_every_reference_camera_runs_on_defaults(range_seg, data):
    run = range_seg(["run", data / "cameras", "-o", "out", "--outputs", "labels"])
    assert run.status == 0
    assert "warning" not in run.err
    assert len(files()) == len(list((data / "cameras").glob("*.depth.png"))) > 0
