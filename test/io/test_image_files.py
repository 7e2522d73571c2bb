import struct

import numpy as np
import pytest
from made_inputs import box_metres, box_mm, encoded

from range_seg_ros.io.image_files import encode_image, read_depth, read_image
from range_seg_ros.io.whole_files import drafted, write_whole


def saved(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif path.suffix == ".npy":
        np.save(path, content)
    else:
        path.write_bytes(encoded(content, path.suffix))
    return path


def tiff_header(width, height):
    entries = struct.pack(">HHIIHHII", 256, 4, 1, width, 257, 4, 1, height)
    return b"MM\0*" + struct.pack(">IH", 8, 2) + entries


@pytest.mark.parametrize(
    ("name", "stored"),
    [
        ("a.png", box_mm()),
        ("Tiefe größer.PNG", box_mm()),
        ("grey_as_rgb.png", np.dstack([box_mm()] * 3)),
        ("a.tif", box_mm()),
        ("a.tiff", box_mm().astype(np.float32)),
        ("a.npy", box_mm().astype(">u2")),
        ("a.npy", np.asfortranarray(box_mm(), np.float64)),
        ("a.npy", box_mm()[..., None]),
        ("a.npy", box_mm()[None]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_depth_files_are_read_as_stored(tmp_path, name, stored):
    np.testing.assert_array_equal(read_depth(saved(tmp_path / name, stored)), box_mm())


@pytest.mark.parametrize(
    ("name", "stored", "cause"),
    [
        ("a.png", b"", "empty"),
        ("a.png", b"version https://git-lfs.github.com/spec/v1", "not a PNG or TIFF"),
        ("a.png", encoded(box_mm())[:5000], "corrupt or cut short"),
        ("a.png", np.zeros((8, 8, 3), np.uint8), "8 bits"),
        ("a.png", np.dstack([box_mm(seed) for seed in range(3)]), "3 channels"),
        ("a.tiff", tiff_header(20000, 20000), "megapixels"),
        ("a.tiff", tiff_header(20, 20)[:20], "header is corrupt"),
        ("a.npy", np.array([{"a": 1}]), "not a whole .npy file"),
        ("a.npy", np.zeros((4, 8, 8)), r"shape \(4, 8, 8\)"),
        ("a.npy", np.zeros((8, 8), bool), "integers or floats"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, stored, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        read_depth(saved(tmp_path / name, stored))


def test_a_huge_array_is_refused_unread(tmp_path):
    np.lib.format.open_memmap(tmp_path / "a.npy", "w+", np.float32, (9000, 9000))  # a sparse file
    with pytest.raises(ValueError, match="megapixels"):
        read_depth(tmp_path / "a.npy")


def test_written_images_read_back(tmp_path):
    rgb = np.random.default_rng(0).integers(0, 256, (5, 7, 3), np.uint8)
    for name, pixels, expected in [
        ("labels.png", box_mm(), box_mm()),
        ("mask.png", rgb[..., 0], rgb[..., 0]),
        ("preview.png", rgb, rgb[..., ::-1]),
        ("depth.tiff", box_metres(), box_metres()),
    ]:
        path = tmp_path / name
        write_whole(path, encode_image(pixels, path.suffix))
        assert read_image(path).dtype == pixels.dtype
        np.testing.assert_array_equal(read_image(path), expected)


def test_a_failed_write_leaves_nothing_behind(tmp_path):
    (tmp_path / "taken").mkdir()
    with pytest.raises(ValueError, match="taken"):
        write_whole(tmp_path / "taken", b"content")
    with pytest.raises(KeyboardInterrupt), drafted(tmp_path / "video.mp4") as draft:
        draft.write_bytes(b"half")
        raise KeyboardInterrupt
    assert [path.name for path in tmp_path.iterdir()] == ["taken"]
