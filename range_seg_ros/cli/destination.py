"""The output folder: who writes there, which run made its results, and what a new run may do.

Each recording leaves a hidden record beside its results. It says what they were made from and
with, so that an interrupted run can be finished and two runs are never mixed.
"""

import fcntl
import hashlib
import json
import os
import re
import shutil
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from range_seg_ros import __version__
from range_seg_ros.cli.console import counted
from range_seg_ros.cli.plan import FRAME_NUMBER, Recording
from range_seg_ros.cli.writers import Products
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.whole_files import is_draft, write_whole

_RECORD_NAME = re.compile(r"\.[0-9a-f]{16}\.run")


@dataclass(frozen=True)
class _Record:
    name: str  # of the recording
    frames: list[str]  # their names; none if they are numbered after the recording
    frame_files: list[str]
    whole_files: list[str]
    topics: list[str]
    bag_storage: str
    inputs: str  # a digest, as is the next
    settings: str
    finished: bool = False

    @property
    def file_name(self) -> str:
        return f".{_digest([self.name, self.frames, self.frame_files, self.whole_files])}.run"

    @property
    def subjects(self) -> set[str]:
        """The names that its results start with. That of numbered frames ends in a slash."""
        return {*(self.frames or [f"{self.name}/"]), *[self.name] * bool(self.whole_files)}

    def save(self, folder: Path) -> None:
        write_whole(folder / self.file_name, json.dumps(asdict(self)).encode())

    def split(self, subjects: set[str]) -> tuple["_Record", "_Record | None"]:
        """Its part that is about these subjects, and the rest if there is any."""
        rest = [frame for frame in self.frames if frame not in subjects]
        if not rest:
            return self, None
        # A folder's bag and video belong to none of its images alone.
        is_ours = self.name in subjects
        ours, theirs = (self.whole_files, []) if is_ours else ([], self.whole_files)
        named = [frame for frame in self.frames if frame in subjects]
        return (
            replace(
                self, frames=named, frame_files=self.frame_files * bool(named), whole_files=ours
            ),
            replace(self, frames=rest, whole_files=theirs),
        )


class _Folder:
    """What is in one folder before the run, by subject."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.subjects: set[str] = set()  # of the new run
        self.records: dict[str, list[_Record]] = defaultdict(list)
        self._files: dict[tuple[str, str], list[Path]] = defaultdict(list)
        for file in path.iterdir() if path.is_dir() else ():
            if is_draft(file):  # no other run is alive to finish it
                _remove(file)
            elif _RECORD_NAME.fullmatch(file.name):
                with suppress(ValueError, TypeError):  # its results then count as of unknown origin
                    record = _Record(**json.loads(file.read_bytes()))
                    for subject in record.subjects:
                        self.records[subject].append(record)
            else:
                for dots in (1, 2):
                    name, *kind = file.name.rsplit(".", dots)
                    for subject in {name, FRAME_NUMBER.sub("/", name)}:
                        self._files[subject, ".".join(kind)].append(file)

    def records_of(self, record: _Record) -> list[_Record]:
        """The earlier ones that share a subject with it."""
        return list({id(r): r for s in record.subjects for r in self.records.get(s, ())}.values())

    def results_of(self, record: _Record) -> set[Path]:
        subjects = record.frames or [f"{record.name}/"]
        keys = [(subject, kind) for subject in subjects for kind in record.frame_files]
        keys += [(record.name, kind) for kind in record.whole_files]
        return {file for key in keys for file in self._files.get(key, ())}


class Destination:
    """Settles what becomes of earlier results, or raises ValueError, before any work is done."""

    def __init__(
        self,
        recordings: Sequence[Recording],
        products: Products,
        settings: object,
        overwrite: bool,
        resume: bool,
    ) -> None:
        self._records: dict[Path, _Record] = {}
        self._outdated: dict[Path, set[Path]] = {}
        self._kept: dict[Path, set[Path]] = {}
        self._remainders: dict[Path, list[_Record]] = {}  # of earlier runs, about other inputs
        self._removed: set[Path] = set()
        self._lock = threading.Lock()
        folders = {path: _Folder(path) for path in {r.name.parent for r in recordings}}
        for recording in recordings:
            record = self._records[recording.name] = _record(recording, products, settings)
            folder = folders[recording.name.parent]
            folder.subjects |= record.subjects
            if recording.is_whole_folder:  # images that have since left it are its own too
                folder.subjects.update(*(earlier.frames for earlier in folder.records_of(record)))
        for name, record in self._records.items():
            self._settle(name, record, folders[name.parent], overwrite, resume)

    def has(self, recording: Recording, suffix: str, index: int | None = None) -> bool:
        """Whether an interrupted run has left this result whole."""
        return recording.result_path(suffix, index) in self._kept[recording.name]

    def begin(self, recording: Recording) -> int:
        """Make way for a recording's first result. Gives the number of results removed."""
        folder = recording.name.parent
        with naming(folder), self._lock:
            folder.mkdir(parents=True, exist_ok=True)
            # Once only: another recording may since have written a result of that name.
            outdated = self._outdated[recording.name] - self._removed
            self._removed |= outdated
            for record in self._remainders[recording.name]:
                record.save(folder)
            for path in sorted(outdated, reverse=True):  # the hidden records go last
                _remove(path)
            self._save(recording, finished=False)
        return sum(not _RECORD_NAME.fullmatch(path.name) for path in outdated)

    def finish(self, recording: Recording) -> None:
        self._save(recording, finished=True)

    def _save(self, recording: Recording, finished: bool) -> None:
        replace(self._records[recording.name], finished=finished).save(recording.name.parent)

    def _settle(
        self, name: Path, ours: _Record, folder: _Folder, overwrite: bool, resume: bool
    ) -> None:
        earlier = folder.records_of(ours)
        same = next((r for r in earlier if replace(r, finished=False) == ours), None)
        # More outputs of the same input and settings belong with those that are there.
        others = [r for r in earlier if (r.inputs, r.settings) != (ours.inputs, ours.settings)]
        parts = [record.split(folder.subjects) for record in others]
        in_the_way = folder.results_of(ours).union(*(folder.results_of(part) for part, _ in parts))
        self._remainders[name] = [rest for _, rest in parts if rest]
        self._kept[name] = set()
        self._outdated[name] = {folder.path / record.file_name for record in others}
        if resume and same:
            # A power cut can leave a file empty. A stop closes the bag and the video early.
            whole = {name.with_name(f"{name.name}.{kind}") for kind in ours.whole_files}
            unfinished = set() if same.finished else whole
            self._kept[name] = {
                path
                for path in folder.results_of(ours) - unfinished
                if path.is_dir() or (path.exists() and path.stat().st_size)
            }
        elif overwrite:
            self._outdated[name] |= in_the_way
        elif in_the_way:
            more = f" (and {counted(len(in_the_way) - 1, 'other result')})" * (len(in_the_way) > 1)
            remedy = "give another folder with -o, or add --overwrite"
            if same and not same.finished:
                remedy = f"add --resume to finish that run, or {remedy}"
            elif resume or others:
                remedy = f"it was made {_difference(ours, others, bool(earlier))}; {remedy}"
            raise ValueError(f"{min(in_the_way)} already exists{more}; {remedy}")


@contextmanager
def sole_writer(out: Path, say: Callable[[str], Any]) -> Iterator[None]:
    """Wait until no other run writes to a folder, and keep others waiting. Dying frees it too."""
    if out.exists() and not out.is_dir():
        raise ValueError(f"{out} is a file; -o takes a folder for the results")
    new = [folder for folder in (out, *out.parents) if not folder.exists()]
    while True:
        out.mkdir(parents=True, exist_ok=True)
        handle = os.open(out, os.O_RDONLY)
        try:
            try:
                fcntl.flock(handle, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                say(f"another run is writing to {out}; waiting for it to end")
                fcntl.flock(handle, fcntl.LOCK_EX)
            if out.exists() and os.path.samestat(os.fstat(handle), out.stat()):
                try:
                    yield
                    return
                finally:
                    with suppress(OSError):  # a run without results leaves no empty folder
                        for folder in new:
                            folder.rmdir()
        finally:
            os.close(handle)


def _record(recording: Recording, products: Products, settings: object) -> _Record:
    states = [
        (str(file), state.st_size, state.st_mtime_ns)
        for file in recording.input_files()
        if file.exists() and (state := file.stat())
    ]
    return _Record(
        recording.name.name,
        recording.image_names,
        list(products.files),
        list(products.whole_files),
        list(products.topics),
        products.bag_storage,
        _digest(states),
        _digest([__version__, settings]),
    )


def _difference(ours: _Record, others: list[_Record], has_records: bool) -> str:
    if any(record.settings != ours.settings for record in others):
        return "with other settings or another version"
    if others:
        return "from other or since changed input"
    return "with other output options" if has_records else "by a run that left no record"


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
