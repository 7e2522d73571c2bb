"""Finding the depth images and bags among the files that a user names."""

import re
from collections.abc import Collection, Iterator
from decimal import Decimal
from pathlib import Path

from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.output_kinds import BAG_SUFFIX, OUTPUT_KINDS

IMAGE_SUFFIXES = (".png", ".tif", ".tiff", ".npy", ".npz", ".exr", ".pfm", ".pgm", ".pcd")
_STORAGE_SUFFIXES = (".mcap", ".db3", ".mcap.zstd", ".db3.zstd")
_BAG_SUFFIXES = (".bag", ".bag.active", *_STORAGE_SUFFIXES)
_NUMBERED_PART = re.compile(r"(.*)_(\d+)\.(db3|mcap)(\.zstd)?")
# NAME.KIND.png is a result, the truth for one or the colour image, and not depth.
_NOT_DEPTH = {f".{kind}" for kind in (*OUTPUT_KINDS, "boundary", "support", "color")}
_NOTES = (".json", ".yaml", ".yml", ".txt", ".md", ".db3-wal", ".db3-shm", ".db3-journal")
# Files that hold depth frames in a form that we do not read.
_FOREIGN = (".h5", ".hdf5", ".mat", ".dpt", ".raw", ".oni", ".svo", ".svo2", ".zdf")
_PNG_BIT_DEPTH = 24  # its place in the file
_DECIMAL = r"\d+\.(\d+)(?![.\d]*\d)"


def natural_order(path: Path, decimals: bool = False) -> list[tuple[str, Decimal]]:
    """A sort key that puts frame2 before frame10 and, with `decimals`, 1.25 before 1.5."""
    number = rf"{_DECIMAL}|\d*" if decimals else r"\d*"
    pieces = re.finditer(rf"(\D*)({number})", path.name)
    return [(piece[1], Decimal(piece[2] or 0)) for piece in pieces]


def in_order(paths: Collection[Path]) -> list[Path]:
    """The files in natural order, and in order of time if they are named after it."""
    fractions = [found for path in paths for found in re.findall(_DECIMAL, path.name)]
    long = [fraction for fraction in fractions if len(fraction) > 1]
    # 1.9 and 1.10 count on, as unpadded nanoseconds do. No counter is written as 1.05.
    counters = any(f[-1] == "0" for f in long) and not any(f[0] == "0" for f in long)
    return sorted(paths, key=lambda path: natural_order(path, not counters))


def is_image(path: Path) -> bool:
    return path.suffix.lower() in IMAGE_SUFFIXES and not path.is_dir()


def is_bag(path: Path) -> bool:
    """Whether this is a bag's file, or a folder that is one ROS 2 bag."""
    if not path.is_dir():
        return path.name.lower().endswith(_BAG_SUFFIXES)
    if (path / "metadata.yaml").exists():
        return bool(bag_files(path))
    # A recorder that was killed leaves its numbered files, from the first on, and no metadata.
    parts = [_NUMBERED_PART.fullmatch(p.name) for p in _visible(path) if not is_side_file(p)]
    return len({part and part[1] for part in parts}) == 1 and any(p and p[2] == "0" for p in parts)


def bag_files(folder: Path) -> dict[str, Path]:
    """The storage files of a ROS 2 bag, in order, by their names when unpacked."""
    files: dict[str, Path] = {}
    for path in _visible(folder):
        # A packed file beside its plain one is unfinished, and sorts after it.
        if path.name.endswith(_STORAGE_SUFFIXES):
            files.setdefault(path.name.removesuffix(".zstd"), path)
    return files


def frame_name(image: Path) -> str:
    """NAME, of NAME.depth.png or NAME.png."""
    return image.stem.removesuffix(".depth") or image.stem


def camera_file(image: Path) -> Path:
    """NAME.json, which may give the image's camera."""
    return image.with_name(f"{frame_name(image)}.json")


def color_files(image: Path) -> list[Path]:
    """The files that may hold the image's colour, the preferred one first."""
    return [image.with_name(f"{frame_name(image)}.color.{kind}") for kind in ("png", "jpg", "jpeg")]


def pose_file(image: Path) -> Path:
    return image.with_name(f"{frame_name(image)}.pose.txt")


def side_inputs(image: Path) -> list[Path]:
    """The files beside an image that are read with it, where they exist."""
    return [camera_file(image), *color_files(image), pose_file(image)]


def is_side_file(path: Path) -> bool:
    """Whether a file's name shows that it is no frame: a camera, a note, a result or a truth."""
    name = path.name.lower()
    is_kind = Path(path.stem).suffix in _NOT_DEPTH and not name.endswith(_BAG_SUFFIXES)
    return is_kind or name.endswith(_NOTES)


def companions(paths: Collection[Path]) -> set[Path]:
    """Each NAME.KIND.png whose NAME.depth.png is among the paths, unless KIND says depth too."""
    depths = {path.with_name(frame_name(path)) for path in paths if path.stem != frame_name(path)}
    return {
        path
        for path in paths
        if (kind := Path(path.stem).suffix)
        and "depth" not in kind.lower()
        and not is_bag(path)
        and path.with_name(path.stem.removesuffix(kind)) in depths
    }


def is_foreign_depth(path: Path) -> bool:
    """Whether a file that is neither an image nor a bag of ours has frames by the look of it."""
    return path.suffix.lower() in _FOREIGN or "depth" in path.name.lower() or not path.exists()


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


def walk(folder: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files and bags in a folder and below it, through links, without side or hidden files."""
    if folder.resolve() in above:  # a link that leads back
        return
    for path in _visible(folder):
        if not path.is_dir():
            if not is_side_file(path):
                yield path
        elif not is_bag(path):
            yield from walk(path, (*above, folder.resolve()))
        elif path.suffix != f".{BAG_SUFFIX}":
            yield path


def _visible(folder: Path) -> list[Path]:
    with naming(folder):
        return sorted((path for path in folder.iterdir() if path.name[0] != "."), key=natural_order)
