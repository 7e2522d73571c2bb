import struct
from dataclasses import replace

import made_cell as cell
import made_inputs as made
import numpy as np
import pytest

from range_seg_ros.io.color_images import decode_color, decode_color_picture
from range_seg_ros.io.headers import stamp_of
from range_seg_ros.io.pairing import Pairing
from range_seg_ros.io.registration import registered
from range_seg_ros.sensing.rays import pixel_rays

RGB = cell.box_colors()
BGR, ALPHA = RGB[..., ::-1], np.full((240, 320, 1), 255, np.uint8)


def mosaic(pattern):
    image = np.empty((240, 320), np.uint8)
    for (v, u), letter in zip(np.ndindex(2, 2), pattern, strict=True):
        image[v::2, u::2] = RGB[v::2, u::2, "rgb".index(letter)]
    return image


MESSAGES = {
    "rgb8": made.image(RGB, "rgb8", padding=5),
    "bgr8": made.image(BGR, "bgr8"),
    "rgba8": made.image(np.dstack([RGB, ALPHA]), "rgba8"),
    "bgra8": made.image(np.dstack([BGR, ALPHA]), "bgra8"),
    "zstd": made.zstd_image(RGB, "rgb8"),
    "jpeg": made.compressed("rgb8; jpeg compressed bgr8", made.encoded(BGR, ".jpg")),
    "bare jpeg": made.compressed("jpeg", made.encoded(BGR, ".jpg")),
    "png": made.compressed("bgr8; png compressed bgr8", made.encoded(BGR)),
    **{p: made.image(mosaic(p), f"bayer_{p}8") for p in ("rggb", "bggr", "gbrg", "grbg")},
}


@pytest.mark.parametrize("form", MESSAGES)
def test_every_form_of_colour_comes_out_as_rgb(form):
    color = decode_color(MESSAGES[form])
    np.testing.assert_allclose(color[[100, 10], [140, 10]], [cell.RED, cell.BLUE], atol=3)


def test_what_is_not_colour_is_refused():
    jpeg = made.encoded(BGR, ".jpg")
    at = jpeg.index(b"\xff\xc0") + 5
    with pytest.raises(ValueError, match="megapixels"):
        decode_color_picture(jpeg[:at] + struct.pack(">HH", 30000, 30000) + jpeg[at + 4 :])
    with pytest.raises(ValueError, match="cut short"):
        decode_color_picture(jpeg[:50])
    with pytest.raises(ValueError, match="'16UC1'; use a topic with 8-bit colour"):
        decode_color(made.image(made.box_mm()))


@pytest.mark.parametrize("baseline", [0.015, 0.08, -0.08])
@pytest.mark.parametrize(
    "lens",
    [
        cell.LENS,
        replace(cell.LENS, distortion=(0.4, -0.3, 0.002, -0.001, 0.05, 0.1)),
        replace(cell.LENS, distortion=(0.05, -0.01), fisheye=True),
    ],
)
def test_colour_lands_on_the_depths_pixels_also_where_the_box_hides_the_wall(baseline, lens):
    place = cell.pose((baseline, 0.001, 0.003), (0.004, -0.01, 0.01))
    picture = cell.box_picture(place, pixel_rays(lens, cell.PICTURE_SHAPE))
    for depth in (made.box_mm(), made.box_metres()):
        depth[190:200, 50:60] = 0
        color = registered(picture, lens, depth, cell.CAMERA, np.linalg.inv(place))
        cell.assert_registered(color)


def test_any_depth_and_motion_stay_inside_the_picture():
    random = np.random.default_rng(0)
    picture = np.full((30, 40, 3), 7, np.uint8)
    for _ in range(50):
        depth = random.choice([0, -1, np.nan, np.inf, 1e-40, 1e300, 0.5, 2], (9, 13))
        motion = cell.pose(*random.normal(size=(2, 3)) * random.choice([0.01, 1]))
        lens = replace(cell.CAMERA, cx=170, cy=130, distortion=random.normal(size=8))
        color = registered(picture, lens, depth, cell.CAMERA, motion)
        assert ((color == 7) | ((color >= 38) & (color <= 218))).all()


def test_beyond_the_picture_a_step_in_depth_is_a_step_in_colour():
    depth, picture = made.box_mm(), np.zeros((*cell.PICTURE_SHAPE, 3), np.uint8)
    depth[:10, :100] -= 30
    color = registered(picture, cell.LENS, depth, cell.CAMERA, np.eye(4)).astype(int)
    wall, more_wall, thing = (color[:10, u : u + 50].mean(axis=(0, 1)) for u in (100, 200, 0))
    assert np.abs(wall - more_wall).max() < 3 and np.abs(wall - thing).max() > 50


def at(seconds):
    return made.compressed("", b"", stamp=seconds)


def test_the_nearest_image_is_waited_for_and_no_longer():
    pairing = Pairing()
    for seconds in (10.0, 10.1):
        pairing.add(at(seconds))
    assert not pairing.awaits(stamp_of(at(10.14)))
    late = stamp_of(at(10.16))
    assert pairing.awaits(late)
    pairing.add(at(10.2))
    assert not pairing.awaits(late)
    message, is_near = pairing.nearest(late)
    assert is_near and stamp_of(message) == stamp_of(at(10.2))


def test_a_stream_that_has_stopped_is_waited_for_once_and_again_when_it_is_back():
    pairing = Pairing()
    pairing.add(at(10))
    assert pairing.awaits(stamp_of(at(20))) and not pairing.nearest(stamp_of(at(20)))[1]
    pairing.add(at(11))  # by another clock
    assert not pairing.awaits(stamp_of(at(21)))
    pairing.add(at(20))
    assert pairing.awaits(stamp_of(at(21)))


@pytest.mark.parametrize(("encoding", "order"), [("yuv422", "uy vy"), ("yuv422_yuy2", "yu yv")])
def test_yuv_is_read_in_its_order(encoding, order):
    values = {"y": 81, "u": 90, "v": 240}  # red, by BT.601
    pixels = np.array([[[values[c] for c in pixel] for pixel in order.split()]], np.uint8)
    color = decode_color(made.image(pixels, encoding))
    np.testing.assert_allclose(color[0], [[255, 0, 0]] * 2, atol=2)
