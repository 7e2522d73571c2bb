import io

import numpy as np
import OpenEXR
import pytest
import tifffile
from made_inputs import box_metres, box_mm, encoded

from range_seg_ros.io.image_files import encode_image, read_depth, read_image
from range_seg_ros.io.whole_files import drafted, write_whole


def saved(path, content):
    if isinstance(content, bytes):
        path.write_bytes(content)
    elif path.suffix == ".npz":
        np.savez_compressed(path, **content)
    elif path.suffix == ".exr":
        OpenEXR.File({}, {name: np.float32(c) for name, c in content.items()}).write(str(path))
    elif path.suffix == ".npy":
        np.save(path, content)
    else:
        path.write_bytes(encoded(content, path.suffix))
    return path


def tiff(pixels, **options):
    content = io.BytesIO()
    tifffile.imwrite(content, pixels, **({"photometric": "minisblack"} | options))
    return content.getvalue()


def tiff_that_claims(width, height):
    content = io.BytesIO(tiff(box_mm(), metadata=None))
    with tifffile.TiffFile(content) as file:
        file.pages[0].tags["ImageWidth"].overwrite(width)
        file.pages[0].tags["ImageLength"].overwrite(height)
    return content.getvalue()


def packed_tiff(pixels, bits):
    """As machine-vision cameras save them: `bits` to a pixel, with no padding."""
    spread = np.unpackbits(pixels.astype(">u2")[..., None].view(np.uint8), axis=2)
    rows = np.packbits(spread[..., 16 - bits :].reshape(len(pixels), -1), axis=1)
    content = io.BytesIO(tiff(rows, metadata=None))
    with tifffile.TiffFile(content) as file:
        file.pages[0].tags["ImageWidth"].overwrite(pixels.shape[1])
        file.pages[0].tags["BitsPerSample"].overwrite(bits)
    return content.getvalue()


def pfm(pixels, factor):
    rows = pixels[::-1].astype("<f4" if factor < 0 else ">f4")
    return f"Pf\n320 240\n{factor}\n".encode() + rows.tobytes()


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
        ("a.npy", box_mm()[None, None]),
        ("12.tif", packed_tiff(box_mm(), 12)),
        ("14.tif", packed_tiff(box_mm(), 14)),
        ("zstd.tif", tiff(box_mm(), compression="zstd")),
        ("lzma.tif", tiff(box_mm(), compression="lzma", byteorder=">")),
        ("lzw.tif", tiff(box_mm(), compression="lzw", tile=(64, 64), bigtiff=True)),
        ("half.tif", tiff(box_mm().astype(np.float16))),
        ("predicted.tif", tiff(box_mm().astype(np.float32), compression="zlib", predictor=True)),
        ("planes.tif", tiff(np.stack([box_mm()] * 3), photometric="rgb", planarconfig="separate")),
        ("a.pgm", b"P5\n# a comment\n320 240\n4095\n" + box_mm().astype(">u2").tobytes()),
        ("text.pgm", f"P2 320 240 4095 {' '.join(map(str, box_mm().ravel()))}\n".encode()),
        ("a.pfm", pfm(box_mm(), -1.0)),
        ("big_endian.pfm", pfm(box_mm(), 1.0)),
        ("hint.pfm", pfm(box_mm(), -0.003922)),
        ("a.npz", {"arr_0": box_mm()}),
        ("a.npz", {"image": box_mm(), "K": np.eye(3)}),
        ("a.npz", {"ir": box_mm(1), "depth": box_mm(), "depth_conf": box_mm(2)}),
        ("a.exr", {"Y": box_mm()}),
        ("a.exr", dict.fromkeys("RGB", box_mm()) | {"A": box_mm(1)}),
        ("a.exr", dict.fromkeys("RGB", box_mm(1)) | {"Z": box_mm()}),
        ("a.exr", {"View.Depth.Z": box_mm(), "View.Normal.Z": box_mm(1)}),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_depth_files_are_read_as_stored(tmp_path, name, stored):
    np.testing.assert_array_equal(read_depth(saved(tmp_path / name, stored)), box_mm())


@pytest.mark.parametrize(
    ("name", "stored", "cause"),
    [
        ("a.png", b"", "empty"),
        ("a.png", b"version https://git-lfs.github.com/spec/v1", "not a PNG, TIFF"),
        ("a.png", encoded(box_mm())[:5000], "corrupt or cut short"),
        ("a.png", np.zeros((8, 8, 3), np.uint8), "8 bits"),
        ("a.png", np.dstack([box_mm(seed) for seed in range(3)]), "3 channels"),
        ("a.tiff", tiff_that_claims(20000, 20000), "megapixels"),
        ("a.tiff", tiff(box_mm())[:20], "corrupt or cut short"),
        ("a.tiff", tiff(box_mm())[:9000], "corrupt or cut short"),
        ("a.tiff", tiff(np.stack([box_mm()] * 2), truncate=True), "2 frames"),
        ("a.pgm", b"P5 30000 30000 65535 ", "megapixels"),
        ("a.pfm", pfm(box_mm(), -1.0)[:9000], "corrupt or cut short"),
        ("a.exr", b"v/1\x01", "corrupt or cut short"),
        ("a.exr", {"R": box_mm(), "G": box_mm(1), "B": box_mm(2)}, "3 channels"),
        ("a.npz", b"PK\3\4", "corrupt or cut short"),
        ("a.npz", {"left": box_mm(), "right": box_mm()}, r"which of the arrays \(left, right"),
        ("a.npy", np.array([{"a": 1}]), "not a whole .npy file"),
        ("a.npy", np.zeros((4, 8, 8)), "4 frames"),
        ("a.npy", np.zeros((8, 8), bool), "integers or floats"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, stored, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        read_depth(saved(tmp_path / name, stored))


def test_a_cut_exr_is_refused(tmp_path):
    path = saved(tmp_path / "a.exr", {"Z": box_metres()})
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match="corrupt or cut short"):
        read_depth(path)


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
