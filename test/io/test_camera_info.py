import numpy as np
import pytest
from made_inputs import INTRINSICS, ROS1, box_metres, box_mm, camera_info

from range_seg_ros import Camera
from range_seg_ros.io.camera_info import Calibration, CameraFitter, looks_rectified

USUAL = Camera(*INTRINSICS)


def fit(info, depth=None, **options):
    """The camera of a stream's third frame, and all of the stream's warnings."""
    warnings = []
    fitter = CameraFitter(warnings.append)
    depth = box_mm() if depth is None else depth
    cameras = [
        fitter.camera_for(depth, Calibration.from_message(info), **options) for _ in range(3)
    ]
    return cameras[-1], warnings


def wall(width, height):
    return np.full((height, width), 2000, np.uint16)


@pytest.mark.parametrize("rectified", [False, True])
@pytest.mark.parametrize(
    "info",
    [
        camera_info(),
        camera_info(types=ROS1),
        camera_info(k=[0] * 9),
        camera_info(p=[0] * 12),
        camera_info(size=(0, 0)),
        camera_info((600, 600, 319, 239), (640, 480), binning=(2, 2)),
        camera_info((300, 300, 319.5, 239.5), (640, 480), roi=(160, 120, 320, 240)),
        camera_info((600, 600, 639, 479), (1280, 960), binning=(2, 2), roi=(320, 240, 640, 480)),
    ],
    ids=["plain", "ros1", "no k", "no p", "no size", "binning", "roi", "binning and roi"],
)
def test_the_ways_of_stating_one_camera_agree_without_a_warning(info, rectified):
    assert fit(info, rectified=rectified) == (USUAL, [])


def test_an_uncalibrated_camera_is_refused():
    with pytest.raises(ValueError, match="not calibrated"):
        Calibration.from_message(camera_info(k=[0] * 9, p=[0] * 12))


def test_raw_images_use_k_and_d_and_rectified_ones_use_p():
    info = camera_info(
        d=[-0.2, 0, 0, 0, 0, 0.1, 0, 0], p=[280, 0, 161, 0, 0, 281, 121, 0, 0, 0, 1, 0]
    )
    assert fit(info)[0] == Camera(*INTRINSICS, distortion=(-0.2, 0, 0, 0, 0, 0.1))
    assert fit(info, rectified=True)[0] == Camera(280, 281, 161, 121)


@pytest.mark.parametrize("d", [[0.1, 0.2, 0.3, 0.4], [0.1, 0.2, 0, 0, 0.3, 0.4, 0, 0]])
def test_fisheye_coefficients_in_the_usual_order_and_in_orbbecs(d):
    camera, _ = fit(camera_info(d=d, distortion_model="equidistant"))
    assert (camera.fisheye, camera.distortion) == (True, (0.1, 0.2, 0.3, 0.4))


def test_a_smaller_image_gets_scaled_intrinsics_and_one_warning_with_both_sizes():
    camera, warnings = fit(camera_info((900, 900, 639.5, 359.5), (1280, 720)), wall(320, 180))
    assert camera == Camera(225, 225, 159.5, 89.5)
    assert len(warnings) == 1
    assert "320x180" in warnings[0]
    assert "1280x720" in warnings[0]


def test_an_image_of_another_shape_is_refused():
    with pytest.raises(ValueError, match=r"320x240.*1280x720"):
        fit(camera_info((900, 900, 639.5, 359.5), (1280, 720)))


def test_a_principal_point_far_from_the_centre_is_used_with_one_warning():
    camera, warnings = fit(camera_info((277, 277, 160, 120), (640, 480)), wall(640, 480))
    assert camera == Camera(277, 277, 160, 120)
    assert len(warnings) == 1
    assert "far from the centre" in warnings[0]


@pytest.mark.parametrize(
    ("depth", "scale", "count"),
    [
        (box_mm().astype(np.float32), None, 1),
        (box_mm().astype(np.float32), 0.001, 0),
        (box_metres().astype(np.uint16), None, 1),
        (box_mm(), 1.0, 1),
        (box_mm(), None, 0),
        (box_mm() * 10, None, 1),  # 0.1 mm
        (box_mm() * 3, None, 1),  # the same, from a camera 36 cm from the box
        (box_mm() * 10, 0.0001, 0),
        (box_mm() * 10, 0.001, 0),
        (box_metres(), None, 0),
        (np.full((240, 320), np.nan, np.float32), None, 0),
    ],
)
def test_an_implausible_unit_is_pointed_out_once(depth, scale, count):
    _, warnings = fit(camera_info(), depth, depth_scale=scale)
    assert ["depth unit" in warning for warning in warnings] == [True] * count


def test_the_unit_is_judged_by_the_first_frame_that_has_depth():
    warnings = []
    fitter, calibration = CameraFitter(warnings.append), Calibration.from_camera(USUAL)
    fitter.camera_for(np.zeros((240, 320), np.float32), calibration)
    fitter.camera_for(box_mm().astype(np.float32), calibration)
    assert len(warnings) == 1


def test_topic_names_tell_rectified_images():
    assert looks_rectified("/camera/camera/depth/image_rect_raw")
    assert not looks_rectified("/direct/depth/image_raw")
