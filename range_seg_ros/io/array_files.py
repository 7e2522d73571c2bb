"""Depth in NumPy's and OpenEXR's files, which may hold other arrays beside it."""

import re
import tokenize
import zipfile
from collections.abc import Collection
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.io.depth_codecs import decoding
from range_seg_ros.limits import MAX_PIXELS, check_size

LARGEST_IMAGE_FILE = 16 * MAX_PIXELS + 2**20  # bytes: four float channels and a header

_DEPTH_NAME = re.compile(r"depth|^z$", re.IGNORECASE)
_CHANNELS = (1, 3, 4)  # the lengths of a last axis that is not a width
_SMALLEST_SIDE = 5  # of an image among other arrays; poses and camera matrices are smaller


def numpy_frames(path: Path) -> NDArray:
    """The frames in a .npy or .npz file, along the first axis. A .npy stays on the disk."""
    if path.suffix.lower() == ".npz":
        array = _read_npz(path)
    else:
        try:
            array = np.lib.format.open_memmap(path, mode="r")
        except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
            raise ValueError(f"not a whole .npy file of numbers ({error})") from None
    is_stack = array.ndim > 3 or (array.ndim == 3 and array.shape[2] not in _CHANNELS)
    frames = array if is_stack else array[np.newaxis]
    if frames.ndim == 4 and frames.shape[1] == 1:  # as neural networks give them
        frames = frames[:, 0]
    if frames.ndim < 3 or frames.ndim > 4 or not len(frames):
        raise ValueError(f"the array has the shape {array.shape}, which is not that of images")
    check_size(frames.shape[2], frames.shape[1])
    if frames.shape[3:] and frames.shape[3] not in _CHANNELS:
        raise ValueError(f"the image has {frames.shape[3]} channels, but depth has one")
    return frames


def read_exr(path: Path) -> NDArray:
    """The channel that is named as depth, else all colour channels."""
    import OpenEXR

    with decoding("EXR"):
        headers = [part.header for part in OpenEXR.File(str(path), header_only=True).parts]
    for header in headers:
        first, last = header["dataWindow"]
        check_size(*(int(last[axis]) - int(first[axis]) + 1 for axis in (0, 1)))
        if not np.array_equal(header["dataWindow"], header["displayWindow"]):
            raise ValueError("the EXR's data window is not its display window; save it uncropped")
    with decoding("EXR"):
        parts = OpenEXR.File(str(path), separate_channels=True).parts
        if len(parts) < len(headers):  # the library passes over a part that it cannot read
            raise ValueError("a part is missing")
        layers: dict[str, NDArray] = {
            name: channel.pixels for part in parts for name, channel in part.channels.items()
        }
    names = [name for name in layers if _DEPTH_NAME.search(name)] or list(layers)
    names = [name for name in names if name.rpartition(".")[2] != "A"]
    if len(names) == 3 and {name.rpartition(".")[2] for name in names} == set("RGB"):
        return np.dstack([layers[name] for name in names])
    return layers[_only(names, "channels")]


def _read_npz(path: Path) -> NDArray:
    with decoding(".npz"), zipfile.ZipFile(path) as archive:
        sizes = {item.filename.removesuffix(".npy"): item.file_size for item in archive.filelist}
    names = [name for name in sizes if _DEPTH_NAME.search(name)] or list(sizes)
    if sum(sizes[name] for name in names) > LARGEST_IMAGE_FILE:
        raise ValueError("the arrays are too large to unpack at once; save the depth as .npy")
    with decoding(".npz"), np.load(path) as arrays:
        found = {name: np.asarray(arrays[name]) for name in names}
    images = [name for name in names if sum(n >= _SMALLEST_SIDE for n in found[name].shape) > 1]
    return found[_only(images or names, "arrays")]


def _only(names: Collection[str], noun: str) -> str:
    if len(names) == 1:
        return next(iter(names))
    if "depth" in names:
        return "depth"
    raise ValueError(
        f"it is not clear which of the {noun} ({', '.join(names)}) is the depth; "
        "keep one, or name it depth"
    )
