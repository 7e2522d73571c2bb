"""Reading and writing image files."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.array_files import LARGEST_IMAGE_FILE, numpy_frames, read_exr
from range_seg_ros.io.depth_codecs import (
    TIFF_STARTS,
    as_depth,
    decode_page,
    decode_picture,
    tiff_pages,
)
from range_seg_ros.io.file_errors import naming
from range_seg_ros.limits import MAX_PIXELS

STACK_SUFFIXES = (".tif", ".tiff", ".npy", ".npz")  # of files that may hold several frames


@contextmanager
def depth_pages(path: Path) -> Iterator[Sequence[Callable[[], NDArray]]]:
    """For each frame in a file, a function that reads its depth, in the file's unit."""
    with _pages(path) as pages:
        yield [partial(lambda read: as_depth(read()), page) for page in pages]


def count_frames(path: Path) -> int:
    """The number of frames in a file. One that cannot be opened counts as one, lost."""
    if path.suffix.lower() not in STACK_SUFFIXES:
        return 1
    try:
        with _pages(path) as pages:
            return len(pages)
    except (ValueError, OSError):
        return 1


def read_depth(path: Path) -> NDArray:
    """The depth in a file of one frame. A ValueError names the file."""
    with naming(path), depth_pages(path) as pages:
        if len(pages) > 1:
            raise ValueError(f"the file holds {len(pages)} frames, where one is expected")
        return pages[0]()


def read_image(path: Path) -> NDArray:
    """A PNG or TIFF of labels or marks, as stored. A ValueError names the file."""
    with naming(path):
        return _read_picture(path)


def encode_image(image: NDArray, suffix: str) -> bytes:
    """The bytes of a .png or .tiff file. Three channels are red, green and blue."""
    import cv2  # slow to import

    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    is_whole, content = cv2.imencode(suffix, image)
    if not is_whole:  # an image of ours fails for no other reason
        raise MemoryError
    return content.tobytes()


@contextmanager
def _pages(path: Path) -> Iterator[Sequence[Callable[[], NDArray]]]:
    with path.open("rb") as file:
        is_tiff = file.read(4) in TIFF_STARTS
    if is_tiff:
        with tiff_pages(path) as pages:
            yield [partial(decode_page, page) for page in pages]
    elif path.suffix.lower() in (".npy", ".npz"):
        frames = numpy_frames(path)
        native = frames.dtype.newbyteorder("=")
        yield [partial(np.array, frame, native, order="C") for frame in frames]
    else:
        yield [partial(read_exr if path.suffix.lower() == ".exr" else _read_picture, path)]


def _read_picture(path: Path) -> NDArray:
    if path.stat().st_size > LARGEST_IMAGE_FILE:
        raise ValueError(f"the file is too large for an image of at most {MAX_PIXELS} pixels")
    return decode_picture(path.read_bytes())
