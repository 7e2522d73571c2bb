import pytest

from range_seg_ros.io.frame_axes import axes_of


@pytest.mark.parametrize(
    ("frame", "auto", "by_name"),
    [
        ("camera_depth_optical_frame", "optical", "optical"),
        ("zed_left_camera_frame_optical", "optical", "optical"),
        ("robot/head/camera_optical", "optical", "optical"),
        ("depth_camera_link", "optical", "x_forward"),  # Azure Kinect's is optical
        ("/fleet/robot_1/depth_camera_link", "optical", "x_forward"),
        ("robot_1/depth", "optical", "x_forward"),
        ("rgbd_camera/link/rgbd_camera", "x_forward", "x_forward"),
        ("robot::base_link::depth_camera", "x_forward", "x_forward"),
    ],
)
def test_a_frames_axes_follow_its_name_unless_they_are_given(frame, auto, by_name):
    assert (axes_of(frame, "auto"), axes_of(frame, "by_name")) == (auto, by_name)
    assert (axes_of(frame, "optical"), axes_of(frame, "x_forward")) == ("optical", "x_forward")
