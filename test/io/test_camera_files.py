import pytest

from range_seg_ros import Camera
from range_seg_ros.io.camera_files import read_calibration, read_camera

JSON = '{"fx": 300, "fy": 301, "cx": 159.5, "cy": 119.5}'
PLAIN = "fx: 300\nfy: 301\ncx: 159.5\ncy: 119.5\n"
ROS = """\
image_width: 320
image_height: 240
camera_name: depth
camera_matrix:
  rows: 3
  cols: 3
  data: [300., 0, 159.5,
         0, 301, 119.5, 0, 0, 1]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [0, 0, 0, 0, 0]
projection_matrix:
  rows: 3
  cols: 4
  data: [290, 0, 160, 0, 0, 291, 120, 0, 0, 0, 1, 0]
"""
ECHOED = """\
header: {stamp: {sec: 0, nanosec: 0}, frame_id: optical}
height: 240
width: 320
distortion_model: plumb_bob
d: []
k:
- 300.0
- 0.0
- 159.5
- 0.0
- 301.0
- 119.5
- 0.0
- 0.0
- 1.0
binning_x: 0
roi: {x_offset: 0, y_offset: 0, height: 0, width: 0, do_rectify: false}
---
"""
OPENCV = """\
%YAML:1.0
---
camera_matrix: !!opencv-matrix
   rows: 3
   cols: 3
   dt: d
   data: [ 3.0e+02, 0., 159.5, 0., 301., 119.5, 0., 0., 1. ]
"""


def saved(folder, content):
    path = folder / "camera.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.mark.parametrize(
    "content",
    [
        JSON,
        PLAIN,
        ROS,
        ECHOED,
        ECHOED * 2,
        OPENCV,
        "\ufeff" + ROS.replace("\n", "\r\n"),
        PLAIN.upper(),
        PLAIN.replace("300", "3e2"),
        PLAIN.replace("300", '"300"'),
        JSON.replace(", ", ",\n\t").replace("}", ",\n}"),
        JSON.replace(" ", ""),
        JSON.replace("cx", "ppx").replace("cy", "ppy"),
        '{"K": [[300, 0, 159.5], [0, 301, 119.5], [0, 0, 1]]}',
        '{"intrinsic_matrix": [300, 0, 0, 0, 301, 0, 159.5, 119.5, 1]}',
    ],
)
def test_a_camera_as_people_and_tools_write_it(tmp_path, content):
    assert read_camera(saved(tmp_path, content)) == Camera(300, 301, 159.5, 119.5)


def test_everything_in_a_ros_calibration_is_kept(tmp_path):
    text = ROS.replace("[0, 0, 0, 0, 0]", "[-0.2, 1e-3, 0, 0, 0]") + "depth_scale: 2e-4\n"
    calibration = read_calibration(saved(tmp_path, text))
    assert calibration.raw == Camera(300, 301, 159.5, 119.5, 0.0002, (-0.2, 0.001))
    assert calibration.rectified == Camera(290, 291, 160, 120, 0.0002)
    assert calibration.size == (320, 240)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "fx, fy, cx, cy not found"),
        (PLAIN.replace("fy: 301\n", ""), "fy not found"),
        (PLAIN.replace("159.5", "159,5"), "cx holds '159,5'"),
        (PLAIN.replace(": ", ":"), "a space after each colon"),
        (PLAIN + "fx: 600\n", "line 5: 'fx' is given twice"),
        (PLAIN + "depth_scal: 0.0002\n", "did you mean 'depth_scale'"),
        (PLAIN + "depth_scale: -1\n", "metres per unit"),
        (PLAIN.replace("300", "0"), "not calibrated"),
        (JSON.replace(", ", ", // px\n"), "comments with #"),
        (PLAIN.encode("utf-16"), "save it as UTF-8"),
        (ROS.replace("  rows", "\trows"), "line 5 .* spaces, not tabs"),
        (ROS.replace("0, 301,", "301,"), "camera_matrix has 8 numbers"),
        ("a: &a [1]\nb: [" + "*a, " * 99 + "]", "aliases"),
        ("[" * 9999, "not valid YAML"),
        ("#" * 2**19, "larger than"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, content, cause):
    with pytest.raises(ValueError, match=f"camera.yaml: .*{cause}"):
        read_camera(saved(tmp_path, content))


@pytest.mark.parametrize("model", ["equidistnat", "double_sphere"])
def test_an_unknown_lens_model_is_not_taken_for_the_usual_one(tmp_path, model):
    content = f"{{fx: 1, fy: 1, cx: 1, cy: 1, d: [0.1, 0, 0, 0], distortion_model: {model}}}"
    with pytest.raises(ValueError, match=f"unknown distortion_model '{model}'"):
        read_camera(saved(tmp_path, content))
