from dataclasses import replace

import made_cell as cell
import made_inputs as made
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from range_seg_ros import Pipeline
from range_seg_ros.io.organized_clouds import CloudViewer, cloud_points, read_pcd
from range_seg_ros.sensing.rays import pixel_rays

SHAPE = (240, 320)
V, U = np.indices(SHAPE)
ACROSS, DOWN = (U - 159.5) / 300, (V - 119.5) / 300
WIDE = replace(cell.CAMERA, fx=180, fy=181)
RAYS = {
    "pinhole": pixel_rays(replace(cell.CAMERA, fy=310, cx=100), SHAPE),
    "distorted": pixel_rays(replace(cell.CAMERA, distortion=(-0.2, 0.05, 0.002, -0.001)), SHAPE),
    "fisheye": pixel_rays(replace(WIDE, distortion=(0.02,), fisheye=True), SHAPE),
    "scanning": (np.tan(1.5 * ACROSS), np.tan(DOWN) / np.cos(1.5 * ACROSS)),
    "mirrored": (-ACROSS, DOWN),
}
TURNS = {
    "optical": np.eye(3),
    "x_forward": cell.X_FORWARD,
    "y_up": np.diag([1.0, -1, -1]),
    "tilted": cell.pose(turn=(0.1, 0.05, 0))[:3, :3],
    "any": cell.pose(turn=(2, 0.5, -1))[:3, :3],
}


@pytest.mark.parametrize("turn", TURNS)
@pytest.mark.parametrize("rays", RAYS)
def test_the_points_come_back_whatever_the_lens_and_the_axes(rays, turn):
    points = cell.box_points(TURNS[turn], RAYS[rays])
    points[:20, :50], points[200:210] = np.nan, 0
    viewer = CloudViewer()
    view = viewer.view(cell.records(points))
    result = Pipeline().process(view.depth, view.camera)
    points[200:210] = np.nan
    assert_allclose(result.points @ view.turn.T, points, atol=0.004)
    if rays == "pinhole" or (rays == "distorted" and turn not in ("tilted", "any")):
        assert not view.camera.ray_table and bool(view.camera.distortion) == (rays == "distorted")
    for surface, distance in zip(result.surfaces[:2], (2.0, 1.2), strict=True):
        assert surface.offset == pytest.approx(distance, abs=0.003)
        assert_allclose(view.turn @ surface.normal, -TURNS[turn][:, 2], atol=0.003)
    assert viewer.view(cell.records(points * 1.1)).camera is view.camera


def test_a_cloud_rounded_to_millimetres_is_still_a_pinholes():
    view = CloudViewer().view(cell.records((cell.box_points() / 4).round(3)))
    assert not (view.camera.distortion or view.camera.ray_table)
    assert view.camera.fx == pytest.approx(300, abs=0.1)
    assert_array_equal(view.turn, np.eye(3))


def test_the_camera_is_found_after_an_empty_cloud_and_again_when_it_changes():
    viewer = CloudViewer()
    assert np.isnan(viewer.view(cell.records(cell.box_points() * np.nan)).depth).all()
    assert viewer.view(cell.records(cell.box_points())).camera == cell.CAMERA
    assert viewer.view(cell.records(cell.box_points(rays=RAYS["pinhole"]))).camera.cx == 100


def test_clouds_of_no_one_camera_are_refused():
    angle = U / 320 * 2 * np.pi
    for points in (
        cell.box_points() + np.float32([0.5, 0.2, 0.1]),
        np.dstack([np.cos(angle), np.sin(angle), DOWN]),
        np.random.default_rng(0).permutation(cell.box_points().reshape(-1, 3)).reshape(*SHAPE, 3),
        np.ones((*SHAPE, 3)),
    ):
        with pytest.raises(ValueError, match="rays of one camera"):
            CloudViewer().view(cell.records(points))


def test_random_values_give_a_view_or_a_value_error():
    random = np.random.default_rng(0)
    for _ in range(60):
        values = random.choice([0, 1, -1, 0.3, np.nan, np.inf, 1e38, 1e-40], random.integers(1, 4))
        points = random.choice(values, (*random.integers(2, 12, 2), 3))
        try:
            assert CloudViewer().view(cell.records(points)).depth.shape == points.shape[:2]
        except ValueError as error:
            assert "rays of one camera" in str(error)


def test_a_message_gives_its_colour_and_a_faulty_one_its_fault():
    points = cell.records(cell.box_points(), cell.box_colors())
    message = cell.cloud(points)
    view = CloudViewer().view(cloud_points(message))
    assert_array_equal(view.color, cell.box_colors())
    assert_array_equal(view.depth, made.box_metres())
    for faulty, words in (
        (cell.cloud(points.reshape(1, -1)), "not organized: it is a list of 76800 points"),
        (replace(message, data=message.data[:-1]), "cut cloud"),
        (replace(message, point_step=8), "corrupt"),
        (replace(message, fields=message.fields[1:]), "no fields x, y and z"),
    ):
        with pytest.raises(ValueError, match=words):
            CloudViewer().view(cloud_points(faulty))


def test_a_text_file_as_pcl_writes_it(tmp_path):
    points, path = cell.box_points()[::8, ::8], tmp_path / "a.pcd"
    points[0, 0] = np.nan
    head = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z rgb\nSIZE 4 4 4 4\nTYPE F F F U\nCOUNT 1 1 1 1\n"
        "WIDTH 40\nHEIGHT 30\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 1200\nDATA ascii\n"
    )
    text = head + "".join(f"{x} {y} {z} {0xFF102030}\n" for x, y, z in points.reshape(-1, 3))
    for content in (text, text.replace("\n", "\r\n")):
        path.write_bytes(content.encode())
        view = CloudViewer().view(read_pcd(path))
        assert_array_equal(view.depth, points[..., 2])
        assert (view.color == (0x10, 0x20, 0x30)).all()
    for content, words in (
        (text[:5000], "cut short"),
        (text[:30], "header"),
        (text.replace("40\nHEIGHT 30", "1200\nHEIGHT 1"), "not organized"),
    ):
        path.write_text(content)
        with pytest.raises(ValueError, match=words):
            read_pcd(path)
