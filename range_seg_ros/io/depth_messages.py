"""Depth arrays from Image and CompressedImage messages, whether rclpy's or a bag's."""

import struct
import zlib
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.depth_codecs import TIFF_STARTS, as_depth, decode_picture
from range_seg_ros.io.rvl import decode_rvl
from range_seg_ros.io.zstandard import ZSTD_MAGIC, zstd
from range_seg_ros.limits import check_size

# The last three break REP 118, but cv_bridge makes them of NumPy's usual types.
_PIXEL_TYPES = {
    "16UC1": "u2",
    "mono16": "u2",
    "32FC1": "f4",
    "64FC1": "f8",
    "16SC1": "i2",
    "32SC1": "i4",
}
_DEPTH_HEADER = struct.Struct("<iff")  # a format code, then A and B of z = A / (q - B)
_ZSTD_HEADER = struct.Struct("<IIBII")  # height, width, is_bigendian, step, the encoding's length
_MOST_PADDING = 4096  # bytes a row
_PICTURE_STARTS = (b"\x89PNG", b"\xff\xd8\xff", *TIFF_STARTS)


def decode_depth(message: Any) -> NDArray:
    """The depth in an Image or a CompressedImage, in the sender's unit.

    The array may be a view of the message. A message that cannot be used raises ValueError.
    """
    if not hasattr(message, "format"):
        return _decode_raw(message)
    return (
        _decode_raw(unpack_zstd(message))
        if message.format == "zstd"
        else _decode_compressed(message)
    )


def declared_encoding(message: Any) -> str:
    """The pixel encoding that a message names; some compressed ones name none."""
    if not hasattr(message, "format"):
        return str(message.encoding)
    if message.format == "zstd":
        return str(_packed_image(message).encoding) if len(message.data) > _ZSTD_HEADER.size else ""
    first, separator, _ = str(message.format).partition(";")
    return first.strip() if separator or first.strip() in _PIXEL_TYPES else ""


def is_depth_encoding(encoding: str) -> bool:
    return encoding in _PIXEL_TYPES


def _check_encoding(encoding: str) -> None:
    if not is_depth_encoding(encoding):
        raise ValueError(
            f"the encoding is {encoding!r}, which is not depth; "
            "use the camera's depth topic, which carries 16UC1, mono16 or 32FC1"
        )


def _decode_raw(message: Any) -> NDArray:
    _check_encoding(message.encoding)
    pixel = np.dtype((">" if message.is_bigendian else "<") + _PIXEL_TYPES[message.encoding])
    return pixel_rows(message, pixel).astype(pixel.newbyteorder("="), copy=False)


def pixel_rows(message: Any, pixel: np.dtype) -> NDArray:
    """A view of an Image's data, or a ValueError if its sizes do not agree."""
    width, height, step = int(message.width), int(message.height), int(message.step)
    check_size(width, height)
    if step < width * pixel.itemsize:
        raise ValueError(
            f"step is {step} bytes, but a row of {width} {message.encoding} pixels takes "
            f"{width * pixel.itemsize}; the publisher must set step to the length of a row"
        )
    if len(message.data) < step * height:
        raise ValueError(
            f"data has {len(message.data)} bytes, but {height} rows with a step of {step} take "
            f"{step * height}; the publisher sent a cut image or a wrong size"
        )
    return np.ndarray((height, width), pixel, message.data, strides=(step, pixel.itemsize))


def _packed_image(message: Any) -> SimpleNamespace:
    """The fields of the Image inside a message of the zstd transport, its data still packed."""
    payload = memoryview(message.data)
    height, width, is_bigendian, step, length = _ZSTD_HEADER.unpack_from(payload)
    rest = payload[_ZSTD_HEADER.size :]
    return SimpleNamespace(
        height=height,
        width=width,
        is_bigendian=is_bigendian,
        step=step,
        encoding=bytes(rest[:length][:32]).decode(errors="replace"),
        data=rest[length:],
    )


def unpack_zstd(message: Any) -> SimpleNamespace:
    """The fields of the Image inside a message of the zstd transport."""
    if len(message.data) <= _ZSTD_HEADER.size:
        raise ValueError(f"the zstd image is cut short: it has {len(message.data)} bytes")
    image = _packed_image(message)
    check_size(image.width, image.height)
    if image.step > 8 * image.width + _MOST_PADDING:
        raise ValueError(f"the zstd image is corrupt: its step is {image.step} bytes")
    # Despite its name, the transport packs with gzip in all but its newest versions.
    is_zstd = bytes(image.data[:4]) == ZSTD_MAGIC
    unpacker = zstd.ZstdDecompressor() if is_zstd else zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        image.data = unpacker.decompress(image.data, image.step * image.height + 1)
    except (zstd.ZstdError, zlib.error) as error:
        raise ValueError(f"the zstd image is corrupt ({error})") from None
    if not unpacker.eof:
        raise ValueError("the zstd image is cut short, or holds more than its header says")
    return image


def _decode_compressed(message: Any) -> NDArray:
    encoding, payload = declared_encoding(message), memoryview(message.data)
    words = str(message.format).replace(";", " ").split()
    if encoding:
        _check_encoding(encoding)
    if "jpeg" in words or "jpg" in words:
        raise ValueError(
            f"the format is {message.format!r}, and JPEG keeps only 8 bits of depth; "
            "use the topic's compressedDepth transport instead of compressed"
        )
    # Old senders name no transport, so the payload has to tell whether a header comes first.
    if bytes(payload[:4]).startswith(_PICTURE_STARTS):
        return as_depth(decode_picture(payload))
    if len(payload) <= _DEPTH_HEADER.size:
        raise ValueError(f"the compressed image is cut short: it has {len(payload)} bytes")
    body = payload[_DEPTH_HEADER.size :]
    values = decode_rvl(body) if "rvl" in words else as_depth(decode_picture(body))
    if encoding != "32FC1":
        return values
    _, a, b = _DEPTH_HEADER.unpack_from(payload)
    return _from_inverse_steps(values, a, b)


def _from_inverse_steps(steps: NDArray, a: float, b: float) -> NDArray[np.float32]:
    if not (0 < a < np.inf and np.isfinite(b)):
        raise ValueError(f"the compressedDepth header is corrupt: its scale is {a:g}, {b:g}")
    with np.errstate(all="ignore"):
        metres = np.float32(a) / (steps.astype(np.float32) - np.float32(b))
    # The sender casts without a check, so that -Inf ("too near") arrives as B, wrapped to 16 bits.
    metres[(steps == 0) | (steps == int(b) % 2**16)] = np.nan
    return metres
