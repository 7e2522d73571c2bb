"""An image's bytes to a depth array, with the size checked before any memory is taken.

The libraries are imported on first use: they are slow to load, and raw images need none of them.
"""

import io
import re
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.file_errors import is_out_of_memory
from range_seg_ros.limits import check_size

TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PNG = b"\x89PNG\r\n\x1a\n"
_JPEG = b"\xff\xd8\xff"
_GAP = rb"(?:\s|#[^\n]*\n)+"
# The kind, the width, the height, and the largest value or, in a PFM, a factor.
_NETPBM = re.compile(rb"P([25fF])%b(\d+)%b(\d+)%b[-+]?(\S+)" % ((_GAP,) * 3))
_LONGEST_HEADER = 1024  # bytes
_MOST_CHANNELS = 4
_THUMBNAIL_OR_MASK = 0b101  # in a TIFF page's subfile type


def decode_picture(payload: bytes | memoryview) -> NDArray:
    """The pixels of a PNG, PGM, PFM or TIFF, as stored: any bit depth, any number of channels."""
    start = bytes(payload[:_LONGEST_HEADER])
    if start.startswith(TIFF_STARTS):
        with tiff_pages(io.BytesIO(payload)) as pages:
            if len(pages) > 1:
                raise ValueError(f"the TIFF has {len(pages)} pages, where one image is expected")
            return decode_page(pages[0])
    if start.startswith(_PNG):
        kind = "PNG"
        with decoding(kind):
            size = struct.unpack_from(">II", start, 16)
    elif header := _NETPBM.match(start):
        kind, size = "PFM" if header[1] in b"fF" else "PGM", (int(header[2]), int(header[3]))
        if kind == "PFM":  # OpenCV would divide by the factor, which writers use as a viewing hint
            payload = start[: header.start(4)] + b"1" + payload[header.end(4) :]
    elif start.startswith(_JPEG):
        raise ValueError("the image is a JPEG, which keeps only 8 bits of depth; use PNG or TIFF")
    else:
        raise ValueError("it is not a PNG, TIFF, PGM or PFM" if start else "the image is empty")
    check_size(*size)
    import cv2

    with decoding(kind):
        picture = cv2.imdecode(np.frombuffer(payload, np.uint8), cv2.IMREAD_UNCHANGED)
    if picture is None:
        raise ValueError(f"the {kind} data is corrupt or cut short")
    return picture


@contextmanager
def decoding(kind: str) -> Iterator[None]:
    """Around a library's call: damaged bytes surface as errors of every type."""
    try:
        yield
    except Exception as error:
        if is_out_of_memory(error) or isinstance(error, ImportError | PermissionError):
            raise
        raise ValueError(
            f"the {kind} data is corrupt or cut short ({str(error).strip()})"
        ) from None


@contextmanager
def tiff_pages(source: Any) -> Iterator[list[Any]]:
    """A TIFF's pages without its thumbnails and masks, then None if any after them are lost."""
    import tifffile

    tifffile.logger().disabled = True  # it would only log what is raised here
    with decoding("TIFF"):
        tiff = tifffile.TiffFile(source)
    with tiff:
        pages: list[Any] = []
        is_whole = False
        with suppress(ValueError), decoding("TIFF"):
            for page in tiff.pages:
                if not page.subfiletype & _THUMBNAIL_OR_MASK:  # type: ignore[union-attr]
                    pages.append(page)
            tiff.filehandle.seek(tiff.pages.next_page_offset or 0)
            is_whole = tiff.filehandle.read(tiff.tiff.offsetsize) == bytes(tiff.tiff.offsetsize)
            # ImageJ saves a long stack as one page with all other frames after it.
            is_whole &= len(pages) > 1 or not tiff.series[0].is_truncated
        yield pages if is_whole and pages else [*pages, None]


def decode_page(page: Any) -> NDArray:
    if page is None:
        raise ValueError("the TIFF data is corrupt or cut short, or its pages have no headers")
    with decoding("TIFF"):
        width, height = int(page.imagewidth), int(page.imagelength)
        channels = int(page.size) // max(width * height, 1)
    check_size(width, height)
    if channels > _MOST_CHANNELS:
        raise ValueError(f"the image has {channels} channels, but depth has one")
    if page.tilewidth:
        check_size(page.tilewidth, page.tilelength)
    with decoding("TIFF"):
        pixels = page.asarray(maxworkers=1)
        return np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels


def as_depth(picture: NDArray) -> NDArray:
    """A picture's one channel of depth, or a ValueError if it is only a picture of depth."""
    if picture.dtype.kind not in "uif" or picture.ndim not in (2, 3):
        raise ValueError(
            f"the array is {picture.dtype} of shape {picture.shape}, "
            "but a depth image is a 2-D array of integers or floats"
        )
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
