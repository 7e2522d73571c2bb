"""Which recordings a run has, and the names of their results, settled before any work is done."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path

from range_seg_ros.cli.console import counted
from range_seg_ros.cli.report import Report
from range_seg_ros.io import folders
from range_seg_ros.io.image_files import count_frames

FRAME_NUMBER = re.compile(r"_\d{6,}$")
_FORMATS = ", ".join(folders.IMAGE_SUFFIXES)
_IMAGES = f"depth images ({_FORMATS})"


@dataclass
class Recording:
    """A bag, a file of several frames, or the single images of one folder."""

    name: Path  # of its results, without a suffix
    bag: Path | None = None
    images: list[Path] = field(default_factory=list)
    image_names: list[str] = field(default_factory=list)  # none if the frames are numbered
    count: int = 0  # of the frames in the images
    is_whole_folder: bool = False  # whether the user named their folder, and not the images
    shared_inputs: list[Path] = field(default_factory=list)  # which all recordings read

    def result_path(self, suffix: str, index: int | None = None) -> Path:
        """Where a result of the whole recording goes, or that of one of its frames."""
        name = self.name.name
        if index is not None:
            name = self.image_names[index] if self.image_names else f"{name}_{index:06d}"
        return self.name.with_name(f"{name}.{suffix}")

    def input_files(self) -> list[Path]:
        """The files that its results depend on, where they exist."""
        files = [*self.images, *chain.from_iterable(map(folders.side_inputs, self.images))]
        if self.bag:
            files = list(folders.bag_files(self.bag).values()) if self.bag.is_dir() else [self.bag]
        return files + self.shared_inputs


def plan_recordings(inputs: Sequence[Path], out: Path, report: Report) -> list[Recording]:
    """The recordings in the inputs, named so that no result can land on another."""
    places = _find(inputs, report)
    if _names_clash(places):
        shared = os.path.commonpath([_absolute(path).parent for path in places])
        places = {path: _absolute(path).parent.relative_to(shared) for path in places}
    counts = {path: count_frames(path) for path in places if folders.is_image(path)}
    singles = {path for path, count in counts.items() if count == 1}
    names = _unique_names(places, singles)
    recordings = []
    by_folder = defaultdict(list)
    for path, place in places.items():
        if path in singles:
            by_folder[_absolute(path).parent, place].append(path)
        elif path in counts:
            recordings.append(Recording(out / place / names[path], None, [path], [], counts[path]))
        else:
            recordings.append(Recording(out / place / names[path], bag=path))
    taken = {str(recording.name).casefold() for recording in recordings}
    named = set(map(_absolute, inputs))
    for (folder, place), unordered in by_folder.items():
        images = folders.in_order(unordered)
        name = names[images[0]] if len(images) == 1 else folder.name or "images"
        while str(out / place / name).casefold() in taken:
            name += "_"
        taken.add(str(out / place / name).casefold())
        image_names = [names[image] for image in images]
        is_whole = not named.isdisjoint([folder, *folder.parents])
        recordings.append(
            Recording(out / place / name, None, images, image_names, len(images), is_whole)
        )
    return recordings


def _find(inputs: Sequence[Path], report: Report) -> dict[Path, Path]:
    """Each image and bag, once, with the subfolder of OUT for its results."""
    places: dict[Path, tuple[Path, Path]] = {}
    # `frames/*` brings these along.
    beside = folders.companions(inputs)
    beside |= {
        side for path in filter(folders.is_image, inputs) for side in folders.side_inputs(path)
    }
    for given in inputs:
        path = given.parent if given.name == "metadata.yaml" else given
        if not given.exists():
            raise ValueError(f"{given}: no such file or folder")
        if path in beside and not path.is_dir():
            continue
        if folders.is_image(path) or folders.is_bag(path):
            places.setdefault(_absolute(path), (path, Path()))
        elif path.is_dir():
            for inner in _folder_content(path, report):
                places.setdefault(_absolute(inner), (inner, inner.parent.relative_to(path)))
        else:
            raise ValueError(
                f"{given}: not a depth image ({_FORMATS}) "
                "or a bag (.bag, .db3, .mcap or a ROS 2 bag's folder)"
            )
    _name_passed_over(sorted(p for p in beside if not folders.is_side_file(p)), report)
    return dict(places.values())


def _folder_content(folder: Path, report: Report) -> list[Path]:
    everything = list(folders.walk(folder))
    beside = folders.companions(everything)
    found, passed_over = [], []
    for path in everything:
        if path in beside or folders.is_colour_picture(path):
            passed_over.append(path)
        elif folders.is_image(path) or folders.is_bag(path):
            found.append(path)
        elif folders.is_foreign_depth(path):
            cause = f"only bags and {_IMAGES} are" if path.exists() else "its link leads nowhere"
            report.fail(f"{path}: not read, as {cause}", folder)
        else:
            passed_over.append(path)
    _name_passed_over(passed_over, report)
    found = found or folders.in_order(list(folder.glob("[!.]*.points.pcd")))  # earlier results
    if not found:
        raise ValueError(f"{folder}: holds no {_IMAGES} and no bags")
    return found


def _name_passed_over(paths: list[Path], report: Report) -> None:
    by_kind = defaultdict(list)
    for path in paths:
        is_picture = folders.is_colour_picture(path) or path.suffix.lower() in (".jpg", ".jpeg")
        by_kind["8-bit picture" if is_picture else f"{path.suffix or 'other'} file"].append(path)
    for kind, files in by_kind.items():
        report.warn(
            f"{files[0].parent}: passing over {counted(len(files), kind)}, such as {files[0].name}"
            ", as not depth"
        )


def _names_clash(places: dict[Path, Path]) -> bool:
    """Whether inputs from different folders would give results of one name."""
    homes = defaultdict(set)
    for path, place in places.items():
        homes[str(place / _plain_name(path)).casefold()].add(_absolute(path).parent)
    return any(len(found) > 1 for found in homes.values())


def _unique_names(places: dict[Path, Path], singles: set[Path]) -> dict[Path, str]:
    """A name for each input. Of a.npy and a.png in one folder, the second becomes a_png."""
    names = {}
    taken, numbered = set(), set()  # without case, which some file systems ignore
    for path in sorted(places, key=singles.__contains__):
        name = _plain_name(path)
        while (key := str(places[path] / name).casefold()) in taken or (
            FRAME_NUMBER.sub("", key) in numbered
        ):
            name += f"_{path.suffix[1:]}"
        names[path] = name
        taken.add(key)
        if path not in singles:
            numbered.add(key)
    return names


def _plain_name(path: Path) -> str:
    if path.is_dir():
        return _absolute(path).name
    if folders.is_image(path):
        return folders.frame_name(path)
    return Path(path.name.removesuffix(".zstd").removesuffix(".active")).stem


def _absolute(path: Path) -> Path:
    return Path(os.path.abspath(path))
