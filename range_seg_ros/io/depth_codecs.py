"""PNG and TIFF bytes to a depth array, with the size checked before any memory is taken."""

import struct

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.limits import check_size

_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG = b"\xff\xd8\xff"
_TIFF_ORDERS = {b"II": "<", b"MM": ">"}
# By TIFF version: where the first directory's address is, its format, and that of an entry count.
_TIFF_LAYOUTS = {42: (4, "I", "H"), 43: (8, "Q", "Q")}
_TIFF_INTEGERS = {3: "H", 4: "I", 16: "Q"}
_TIFF_WIDTH, _TIFF_HEIGHT = 256, 257


def decode_picture(payload: bytes | memoryview) -> NDArray:
    """The pixels of a PNG or TIFF, as stored: any bit depth, any number of channels."""
    import cv2  # slow to import, and raw images do not need it

    try:
        kind, width, height = _stated_size(payload)
    except (struct.error, KeyError, OverflowError):
        raise ValueError("the image's header is corrupt or cut short") from None
    check_size(width, height)
    try:
        picture = cv2.imdecode(np.frombuffer(payload, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        picture = None
    if picture is None:
        raise ValueError(f"the {kind} data is corrupt or cut short")
    return picture


def as_depth(picture: NDArray) -> NDArray:
    """A picture's one channel of depth, or a ValueError if it is only a picture of depth."""
    if picture.dtype.itemsize == 1:
        raise ValueError(
            "the image has 8 bits a pixel, so it is a picture and not depth; "
            "use the camera's 16-bit or floating-point depth"
        )
    if picture.ndim != 3:
        return picture
    # Editors and renderers save grey as three equal channels, perhaps with alpha.
    first = picture[..., :1]
    colours = picture[..., :3]
    if picture.shape[2] not in (1, 3, 4) or not np.array_equal(
        np.broadcast_to(first, colours.shape), colours, equal_nan=True
    ):
        raise ValueError(f"the image has {picture.shape[2]} channels, but depth has one")
    return first[..., 0]


def _stated_size(payload: bytes | memoryview) -> tuple[str, int, int]:
    start = bytes(payload[:8])
    if start == _PNG:
        width, height = struct.unpack_from(">II", payload, 16)
        return "PNG", width, height
    if start[:2] in _TIFF_ORDERS:
        return ("TIFF", *_tiff_size(payload, _TIFF_ORDERS[start[:2]]))
    if start.startswith(_JPEG):
        raise ValueError("the image is a JPEG, which keeps only 8 bits of depth; use PNG or TIFF")
    raise ValueError("the data is not a PNG or TIFF image" if start else "the image is empty")


def _tiff_size(payload: bytes | memoryview, order: str) -> tuple[int, int]:
    def read(code: str, offset: int) -> int:
        return int(struct.unpack_from(order + code, payload, offset)[0])

    pointer, address, counter = _TIFF_LAYOUTS[read("H", 2)]
    directory = read(address, pointer)
    first, wide = directory + struct.calcsize(counter), struct.calcsize(address)
    size: dict[int, int] = {}
    for index in range(read(counter, directory)):
        entry = first + index * (4 + 2 * wide)
        tag = read("H", entry)
        if tag in (_TIFF_WIDTH, _TIFF_HEIGHT):
            size.setdefault(tag, read(_TIFF_INTEGERS[read("H", entry + 2)], entry + 4 + wide))
    return size[_TIFF_WIDTH], size[_TIFF_HEIGHT]
