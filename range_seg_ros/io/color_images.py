"""Colour pictures and masks, from messages and from files."""

import struct
from typing import Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.depth_codecs import TIFF_STARTS, decode_picture, decoding
from range_seg_ros.io.depth_messages import declared_encoding, pixel_rows, unpack_zstd
from range_seg_ros.limits import check_size

# Each encoding's bytes a pixel, and OpenCV's conversion. It names Bayer patterns by another corner.
_ENCODINGS = {
    "rgb8": (3, ""),
    "rgba8": (4, "RGBA2RGB"),
    **dict.fromkeys(("bgr8", "8UC3"), (3, "BGR2RGB")),
    **dict.fromkeys(("bgra8", "8UC4"), (4, "BGRA2RGB")),
    **dict.fromkeys(("mono8", "8UC1"), (1, "GRAY2RGB")),
    **dict.fromkeys(("yuv422", "uyvy"), (2, "YUV2RGB_UYVY")),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), (2, "YUV2RGB_YUY2")),
    "bayer_rggb8": (1, "BayerBG2RGB"),
    "bayer_bggr8": (1, "BayerRG2RGB"),
    "bayer_gbrg8": (1, "BayerGR2RGB"),
    "bayer_grbg8": (1, "BayerGB2RGB"),
}
_JPEG_START = b"\xff\xd8"
_JPEG_FRAMES = set(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}  # the markers that hold the size
_MID_GREY = 127


def is_color_encoding(encoding: str) -> bool:
    return encoding in _ENCODINGS and _ENCODINGS[encoding][1] != "GRAY2RGB"


def decode_color(message: Any) -> NDArray[np.uint8]:
    """H x W x 3 RGB from an Image or a CompressedImage. It may be a view of the message."""
    encoding = declared_encoding(message)
    if not hasattr(message, "format") or message.format == "zstd":
        if encoding not in _ENCODINGS:
            raise ValueError(
                f"the encoding is {encoding!r}; use a topic with 8-bit colour, such as rgb8"
            )
        image = unpack_zstd(message) if hasattr(message, "format") else message
        channels, conversion = _ENCODINGS[encoding]
        return _converted(pixel_rows(image, np.dtype((np.uint8, (channels,)))), conversion)
    if encoding.startswith("bayer") and encoding in _ENCODINGS:  # packed as a grey picture
        return _converted(decode_color_picture(message.data)[..., 0], _ENCODINGS[encoding][1])
    picture = decode_color_picture(message.data)
    return _converted(picture, "BGR2RGB") if message.format.endswith("compressed rgb8") else picture


def decode_color_picture(content: Any) -> NDArray[np.uint8]:
    """H x W x 3 RGB from the bytes of a JPEG, PNG or TIFF."""
    import cv2  # slow to import

    payload = memoryview(content)
    if payload[:2] != _JPEG_START:
        if not bytes(payload[:4]).startswith((b"\x89PNG", *TIFF_STARTS)):
            raise ValueError("the picture is corrupt, or is not a JPEG, PNG or TIFF")
        picture = decode_picture(payload)
        if picture.dtype == np.uint16:
            picture = (picture >> 8).astype(np.uint8)
        if picture.dtype != np.uint8:
            raise ValueError(f"the picture holds {picture.dtype}; save it as 8-bit colour")
        return _converted(picture, "GRAY2RGB" if picture.ndim == 2 else "BGRA2RGB")
    with decoding("JPEG"):
        at = len(_JPEG_START)
        while (marker := payload[at + 1]) not in _JPEG_FRAMES:
            at += 1 if marker == 0xFF else 2 + struct.unpack_from(">H", payload, at + 2)[0]
        height, width = struct.unpack_from(">HH", payload, at + 5)
    check_size(width, height)
    flags = cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION  # depth is stored as it was taken
    decoded = cv2.imdecode(np.frombuffer(payload, np.uint8), flags)
    if decoded is None:
        raise ValueError("the JPEG data is corrupt or cut short")
    return _converted(decoded, "BGR2RGB")


def decode_mask(message: Any) -> NDArray:
    """Not 0 where pixels are to be ignored."""
    if hasattr(message, "format"):
        if message.format != "zstd":
            return decode_mask_picture(message.data)
        message = unpack_zstd(message)
    if message.encoding not in ("mono8", "8UC1"):
        raise ValueError(f"the mask's encoding is {message.encoding!r}; publish it as mono8")
    return pixel_rows(message, np.dtype(np.uint8))


def decode_mask_picture(content: Any) -> NDArray[np.bool_]:
    """From the bytes of a picture that is black or transparent where pixels are to be kept."""
    if bytes(content[:2]) == _JPEG_START:
        return decode_color_picture(content).max(axis=2) > _MID_GREY
    marked = np.atleast_3d(decode_picture(memoryview(content))) != 0
    return marked[..., :3].any(axis=2) & marked[..., 3:].all(axis=2)


def _converted(pixels: NDArray, conversion: str) -> NDArray[np.uint8]:
    if not conversion:
        return pixels
    import cv2

    with decoding("colour"):
        return np.asarray(cv2.cvtColor(pixels, getattr(cv2, f"COLOR_{conversion}")))
