"""Reading and writing single images."""

import tokenize
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.depth_codecs import as_depth, decode_picture
from range_seg_ros.io.file_errors import naming
from range_seg_ros.limits import MAX_PIXELS, check_size

_LARGEST_FILE = 16 * MAX_PIXELS + 2**20  # bytes: four uncompressed float channels and a header


def read_depth(path: Path) -> NDArray:
    """The depth in a PNG, TIFF or .npy file, in the file's unit. A ValueError names the file."""
    with naming(path):
        return as_depth(_read_npy(path) if path.suffix.lower() == ".npy" else _read_picture(path))


def read_image(path: Path) -> NDArray:
    """A PNG or TIFF of labels or marks, as stored. A ValueError names the file."""
    with naming(path):
        return _read_picture(path)


def encode_image(image: NDArray, suffix: str) -> bytes:
    """The bytes of a .png or .tiff file. Three channels are red, green and blue."""
    import cv2  # slow to import

    if image.ndim == 3:
        image = cv2.cvtColor(image, cv2.COLOR_RGB2BGR)
    return cv2.imencode(suffix, image)[1].tobytes()


def _read_picture(path: Path) -> NDArray:
    if path.stat().st_size > _LARGEST_FILE:
        raise ValueError(f"the file is too large for an image of at most {MAX_PIXELS} pixels")
    return decode_picture(path.read_bytes())


def _read_npy(path: Path) -> NDArray:
    try:
        mapped = np.lib.format.open_memmap(path, mode="r")  # takes no memory until it is checked
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise ValueError(f"not a whole .npy file of numbers ({error})") from None
    if mapped.ndim == 3 and mapped.shape[0] == 1:
        mapped = mapped[0]
    if mapped.dtype.kind not in "uif" or mapped.shape[2:] not in ((), (1,)) or mapped.ndim < 2:
        raise ValueError(
            f"the array is {mapped.dtype} of shape {mapped.shape}, "
            "but a depth image is a 2-D array of integers or floats"
        )
    check_size(mapped.shape[1], mapped.shape[0])
    return np.array(mapped, mapped.dtype.newbyteorder("="), order="C")
