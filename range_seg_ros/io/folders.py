"""Finding the depth images and bags among the files that a user names."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from range_seg_ros.io.output_kinds import BAG_SUFFIX, OUTPUT_KINDS

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".npy")
_BAG_SUFFIXES = (".bag", ".bag.active", ".mcap", ".db3")
# NAME.KIND.png is a result, or the truth for one, and not depth.
_NOT_DEPTH = {f".{kind}" for kind in (*OUTPUT_KINDS, "boundary", "support")}
_PNG_BIT_DEPTH = 24  # its place in the file


def natural_order(path: Path) -> list[tuple[str, int]]:
    """A sort key that puts frame2 before frame10."""
    return [(text, int(digits or 0)) for text, digits in re.findall(r"(\D*)(\d*)", path.name)]


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def is_bag(path: Path) -> bool:
    """Whether this is a bag's file, or a folder that is one ROS 2 bag."""
    if not path.is_dir():
        return path.name.endswith(_BAG_SUFFIXES)
    first_parts = [path / f"{path.name}_0{suffix}" for suffix in (".db3", ".mcap")]
    stored = any(path.glob("*.db3*")) or any(path.glob("*.mcap*"))
    # A recorder that was killed leaves its first part, but no metadata.
    return stored and any(file.exists() for file in (path / "metadata.yaml", *first_parts))


def frame_name(image: Path) -> str:
    """NAME, of NAME.depth.png or NAME.png."""
    return image.stem.removesuffix(".depth") or image.stem


def camera_file(image: Path) -> Path:
    """NAME.json, which may give the image's camera."""
    return image.with_name(f"{frame_name(image)}.json")


def without_companions(images: list[Path]) -> list[Path]:
    """The images, less each NAME.KIND.png whose NAME.depth.png is among them."""
    depths = {image.with_name(frame_name(image)) for image in images if _is_named_depth(image)}
    return [
        image
        for image in images
        if _is_named_depth(image)
        or "." not in image.stem.strip(".")
        or image.with_suffix("").with_suffix("") not in depths
    ]


def is_colour_picture(image: Path) -> bool:
    """Whether this is an 8-bit PNG that does not claim to be depth, as colour frames are."""
    if image.suffix.lower() != ".png" or "depth" in image.name.lower():
        return False
    try:
        with image.open("rb") as file:
            start = file.read(_PNG_BIT_DEPTH + 1)
    except OSError:
        return False  # reading it as depth will name the cause
    return start.startswith(b"\x89PNG") and start[_PNG_BIT_DEPTH:] in (b"\1", b"\2", b"\4", b"\x08")


def walk(folder: Path, leave_out: Path) -> Iterator[Path]:
    """The images and bags in a folder and below it, without hidden files and earlier results."""

    def refuse(error: OSError) -> None:
        raise ValueError(f"{error.filename}: {error.strerror}")

    for parent, folders, files in os.walk(folder, onerror=refuse):
        inner = [
            path for path in _visible(parent, folders) if path.resolve() != leave_out.resolve()
        ]
        bags = [path for path in inner if is_bag(path)]
        folders[:] = [path.name for path in inner if path not in bags]
        yield from (bag for bag in bags if bag.suffix != f".{BAG_SUFFIX}")
        for path in _visible(parent, files):
            if is_bag(path) or (is_image(path) and Path(path.stem).suffix not in _NOT_DEPTH):
                yield path


def _visible(parent: str, names: list[str]) -> list[Path]:
    return sorted((Path(parent, name) for name in names if name[0] != "."), key=natural_order)


def _is_named_depth(image: Path) -> bool:
    return image.stem != frame_name(image)
