"""Which recordings a run has, and the names of their results, settled before any work is done."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from range_seg_ros.cli.console import counted
from range_seg_ros.io import folders

_FRAME_NUMBER = re.compile(r"_\d{6,}$")


@dataclass
class Recording:
    """A bag, or the images of one folder."""

    name: Path  # of its results, without a suffix
    bag: Path | None = None
    images: list[Path] = field(default_factory=list)
    image_names: list[str] = field(default_factory=list)

    def result_path(self, suffix: str, index: int | None = None) -> Path:
        """Where a result of the whole recording goes, or that of one of its frames."""
        name = self.name.name
        if index is not None:
            name = f"{name}_{index:06d}" if self.bag else self.image_names[index]
        return self.name.with_name(f"{name}.{suffix}")


def plan_recordings(
    inputs: Sequence[Path], out: Path, warn: Callable[[str], Any]
) -> list[Recording]:
    """The recordings in the inputs, named so that no result can land on another."""
    places = _find(inputs, out, warn)
    if _names_clash(places):
        shared = os.path.commonpath([_absolute(path).parent for path in places])
        places = {path: _absolute(path).parent.relative_to(shared) for path in places}
    names = _unique_names(places)
    recordings = [
        Recording(out / places[path] / names[path], bag=path)
        for path in places
        if not folders.is_image(path)
    ]
    by_folder = defaultdict(list)
    for image in sorted(filter(folders.is_image, places), key=folders.natural_order):
        by_folder[_absolute(image).parent, places[image]].append(image)
    taken = {str(recording.name).casefold() for recording in recordings}
    for (folder, place), images in by_folder.items():
        name = names[images[0]] if len(images) == 1 else folder.name or "images"
        while str(out / place / name).casefold() in taken:
            name += "_"
        taken.add(str(out / place / name).casefold())
        recordings.append(Recording(out / place / name, None, images, [names[i] for i in images]))
    return recordings


def earlier_results(
    recordings: Sequence[Recording], frame_files: Sequence[str], whole_files: Sequence[str]
) -> list[Path]:
    """The files that the run would replace."""
    found = [recording.result_path(suffix) for recording in recordings for suffix in whole_files]
    for recording in recordings:
        for suffix in frame_files:
            found += (recording.result_path(suffix, i) for i in range(len(recording.images)))
    # A bag's frames are not counted yet, so look at what is there.
    bags = {recording.name for recording in recordings if recording.bag}
    for folder in filter(Path.is_dir, {name.parent for name in bags}):
        for path in folder.iterdir():
            name, *kind = path.name.rsplit(".", 2)
            bag, numbered = _FRAME_NUMBER.subn("", name)
            if numbered and ".".join(kind) in frame_files and folder / bag in bags:
                found.append(path)
    return sorted(filter(os.path.lexists, found))


def _find(inputs: Sequence[Path], out: Path, warn: Callable[[str], Any]) -> dict[Path, Path]:
    """Each image and bag, once, with the subfolder of OUT for its results."""
    places: dict[Path, tuple[Path, Path]] = {}
    camera_files = {folders.camera_file(path) for path in inputs if folders.is_image(path)}
    for given in inputs:
        path = given.parent if given.name == "metadata.yaml" else given
        if not given.exists():
            raise ValueError(f"{given}: no such file or folder")
        if folders.is_image(path) or folders.is_bag(path):
            places.setdefault(_absolute(path), (path, Path()))
        elif path.is_dir():
            for inner in _folder_content(path, out, warn):
                places.setdefault(_absolute(inner), (inner, inner.parent.relative_to(path)))
        elif path not in camera_files:  # as `frames/*` brings along
            raise ValueError(
                f"{given}: not a depth image (16-bit PNG, TIFF or .npy) "
                "or a bag (.bag, .db3, .mcap or a ROS 2 bag's folder)"
            )
    found = dict(places.values())
    return {path: found[path] for path in folders.without_companions(list(found))}


def _folder_content(folder: Path, out: Path, warn: Callable[[str], Any]) -> list[Path]:
    found = folders.without_companions(list(folders.walk(folder, leave_out=out)))
    pictures = set(filter(folders.is_colour_picture, found))
    if pictures:
        count = counted(len(pictures), "8-bit picture")
        warn(f"{folder}: passing over {count}, such as {min(pictures).name}; depth has 16 bits")
    if len(pictures) == len(found):
        raise ValueError(f"{folder}: holds no depth images (16-bit PNG, TIFF or .npy) and no bags")
    return [path for path in found if path not in pictures]


def _names_clash(places: dict[Path, Path]) -> bool:
    """Whether inputs from different folders would give results of one name."""
    homes = defaultdict(set)
    for path, place in places.items():
        homes[str(place / _plain_name(path)).casefold()].add(_absolute(path).parent)
    return any(len(found) > 1 for found in homes.values())


def _unique_names(places: dict[Path, Path]) -> dict[Path, str]:
    """A name for each input. Of a.npy and a.png in one folder, the second becomes a_png."""
    names = {}
    taken, bags = set(), set()  # without case, which some file systems ignore
    for path in sorted(places, key=folders.is_image):
        name = _plain_name(path)
        while (key := str(places[path] / name).casefold()) in taken or (
            _FRAME_NUMBER.sub("", key) in bags
        ):
            name += f"_{path.suffix[1:]}"
        names[path] = name
        taken.add(key)
        if not folders.is_image(path):
            bags.add(key)
    return names


def _plain_name(path: Path) -> str:
    if path.is_dir():
        return _absolute(path).name
    return folders.frame_name(path) if folders.is_image(path) else path.stem.removesuffix(".bag")


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
