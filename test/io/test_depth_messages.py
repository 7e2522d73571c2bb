import gzip
import struct
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from made_inputs import (
    box_metres,
    box_mm,
    compressed,
    depth_header,
    encoded,
    image,
    rvl,
    zstd_image,
)

from range_seg_ros.io.depth_messages import decode_depth
from range_seg_ros.io.zstandard import zstd

RVL = "16UC1; compressedDepth rvl"
small_frames = arrays(
    np.uint16, array_shapes(min_dims=2, max_dims=2), elements=st.just(0) | st.integers(0, 65535)
)


@pytest.mark.parametrize("padding", [0, 8, 3])
@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize("encoding", ["16UC1", "mono16", "32FC1"])
def test_padding_and_byte_order_do_not_change_the_depth(encoding, big_endian, padding):
    depth = box_metres() if encoding == "32FC1" else box_mm()
    decoded = decode_depth(image(depth, encoding, padding=padding, big_endian=big_endian))
    assert decoded.dtype == depth.dtype
    np.testing.assert_array_equal(decoded, depth)


def test_a_plain_image_is_not_copied():
    message = image(box_mm())
    assert np.shares_memory(decode_depth(message), message.data)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"encoding": "rgb8"}, "'rgb8', which is not depth; use the camera's depth topic"),
        ({"encoding": "mono8"}, "not depth"),
        ({"step": 639}, "step is 639 bytes"),
        ({"height": 241}, "data has 153600 bytes"),
        ({"width": 0}, "0x240"),
        ({"width": 2**31, "height": 2**31}, "megapixels"),
    ],
)
def test_a_malformed_image_is_refused_with_the_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        decode_depth(replace(image(box_mm()), **change))


@pytest.mark.parametrize(
    ("form", "encode"),
    [
        ("16UC1; compressedDepth", lambda depth: depth_header(np.nan, np.inf) + encoded(depth)),
        ("16UC1; compressedDepth png", lambda depth: depth_header() + encoded(depth)),
        ("16UC1", lambda depth: depth_header() + encoded(depth)),
        ("", lambda depth: depth_header() + encoded(depth)),
        (RVL, lambda depth: depth_header() + rvl(depth)),
        ("16UC1; png compressed ", encoded),
        ("png", encoded),
        ("mono16; tiff compressed ", lambda depth: encoded(depth, ".tiff")),
    ],
)
def test_every_lossless_transport_gives_the_same_array(form, encode):
    depth = box_mm()
    depth[:20] = 0
    np.testing.assert_array_equal(decode_depth(compressed(form, encode(depth))), depth)


@pytest.mark.parametrize(("codec", "encode"), [("png", encoded), ("rvl", rvl)])
def test_compressed_floats_are_inverse_depth(codec, encode):
    steps = np.array([[0, 1011, 4041, 9091]], np.uint16)
    message = compressed(
        f"32FC1; compressedDepth {codec}", depth_header(10100, -1009) + encode(steps)
    )
    np.testing.assert_allclose(decode_depth(message), [[np.nan, 5, 2, 1]], rtol=1e-6)


@pytest.mark.parametrize(
    ("size", "words", "pixels"),
    [((3, 2), "22f38a1200000015", [0, 1000, 1001, 0, 0, 998]), ((640, 480), "10b98888", 0)],
)
def test_rvl_matches_the_reference_encoder(size, words, pixels):
    payload = struct.pack("<II", *size) + bytes.fromhex(words)
    decoded = decode_depth(compressed(RVL, depth_header() + payload))
    assert decoded.shape == size[::-1]
    np.testing.assert_array_equal(decoded.ravel(), pixels)
    assert rvl(decoded) == payload


@settings(derandomize=True, deadline=None, max_examples=200)
@given(small_frames)
def test_rvl_is_lossless(depth):
    np.testing.assert_array_equal(decode_depth(compressed(RVL, depth_header() + rvl(depth))), depth)


def huge_png():
    return encoded(box_mm())[:16] + struct.pack(">II", 30000, 30000) + encoded(box_mm())[24:]


@pytest.mark.parametrize(
    ("form", "payload", "cause"),
    [
        ("16UC1; jpeg compressed ", encoded(np.zeros((8, 8), np.uint8), ".jpg"), "compressedDepth"),
        ("rgb8; png compressed bgr8", encoded(np.zeros((8, 8, 3), np.uint8)), "not depth"),
        ("png", encoded(np.zeros((8, 8), np.uint8)), "8 bits"),
        (RVL, depth_header() + rvl(box_mm())[:20000], "ends early"),
        (RVL, depth_header() + struct.pack("<II", 2, 2) + bytes.fromhex("10b98888"), "overruns"),
        (RVL, depth_header() + struct.pack("<II", 30000, 30000) + bytes(8), "megapixels"),
        ("16UC1; compressedDepth", depth_header() + huge_png(), "megapixels"),
        ("16UC1; compressedDepth", depth_header() + encoded(box_mm())[:9000], "corrupt or cut"),
        ("16UC1; compressedDepth", b"", "cut short"),
        ("32FC1; compressedDepth", depth_header() + encoded(box_mm()), "header is corrupt"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_compressed_image_is_refused_with_the_cause(form, payload, cause):
    with pytest.raises(ValueError, match=cause):
        decode_depth(compressed(form, payload))


@pytest.mark.parametrize("pack", [gzip.compress, zstd.compress])
@pytest.mark.parametrize("layout", [{}, {"padding": 8, "big_endian": True}])
@pytest.mark.parametrize(("depth", "encoding"), [(box_mm(), "16UC1"), (box_metres(), "32FC1")])
def test_the_zstd_transport_is_lossless_and_refused_when_cut(depth, encoding, layout, pack):
    message = zstd_image(depth, encoding, pack, **layout)
    np.testing.assert_array_equal(decode_depth(message), depth)
    for length in (0, 17, 22, 30, len(message.data) // 2, len(message.data) - 1):
        with pytest.raises(ValueError, match="cut short"):
            decode_depth(replace(message, data=message.data[:length]))


@pytest.mark.parametrize(("quantization", "depth_max"), [(100, 10), (100, 7), (50, 30), (150, 4)])
def test_too_near_in_compressed_floats_is_no_depth(quantization, depth_max):
    a = np.float32(quantization * (quantization + 1))
    b = np.float32(1 - a / depth_max)
    steps = (a / np.float32([[-np.inf, 2, 0.5]]) + b).astype(np.int32).astype(np.uint16)
    message = compressed("32FC1; compressedDepth", depth_header(a, b) + encoded(steps))
    np.testing.assert_allclose(decode_depth(message), [[np.nan, 2, 0.5]], rtol=1e-3)
