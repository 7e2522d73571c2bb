"""One storage file of a bag: by its index if it has one, else front to back."""

import os
import shutil
import sqlite3
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import ExitStack, closing
from pathlib import Path, PosixPath
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from rosbags import rosbag1, rosbag2

from range_seg_ros.io.cut_bags import Record, salvage
from range_seg_ros.io.zstandard import zstd


class BagPath(PosixPath):
    """A path to hand to rosbags, which formats it into an SQLite URI without escaping # ? or %."""

    def __format__(self, spec: str) -> str:
        return quote(os.fsencode(self))


class BagPart:
    """An open file, which `stack` closes. `damage` is why some of it cannot be read, if so."""

    def __init__(self, file: Path, stack: ExitStack) -> None:
        self.name = file.name
        self.damage = ""
        self.counts: Counter[tuple[str, str]] = Counter()  # by topic and type
        self.duration = 0.0  # seconds
        self._file = self._plain_file(file, stack)
        self._is_ros1 = self._file.suffix not in (".db3", ".mcap")
        self._reader: Any = None
        try:
            opener: Any = (rosbag1 if self._is_ros1 else rosbag2).Reader
            self._reader = stack.enter_context(opener(BagPath(self._file)))
        except PermissionError:
            raise
        except Exception as error:  # damaged bytes surface as errors of every kind
            self._count_without_index(error)
        else:
            self.duration = self._reader.duration / 1e9
            for connection in self._reader.connections:
                self.counts[connection.topic, connection.msgtype] += connection.msgcount

    def records(self, topics: Collection[str]) -> Iterator[Record]:
        """The serialized messages of these topics, up to any damage."""
        if not any(topic in topics for topic, _ in self.counts):
            return
        try:
            if not self._reader:
                yield from (record for record in salvage(self._file) if record.topic in topics)
            else:
                wanted = [c for c in self._reader.connections if c.topic in topics]
                for connection, time, data in self._reader.messages(wanted):
                    yield Record(connection.topic, connection.msgtype, time, data, self._is_ros1)
        except Exception as error:
            self._note_damage(error)

    def _count_without_index(self, refusal: Exception) -> None:
        times = []
        try:
            for record in salvage(self._file):
                self.counts[record.topic, record.type] += 1
                times.append(record.time)
            # Only MCAP marks its end. rosbags refuses whole ones too, if they hold ROS 1 messages.
            if self._file.suffix != ".mcap":
                self._note_damage(refusal)
        except PermissionError:
            raise
        except Exception:
            self._note_damage(refusal)
        self.duration = (max(times, default=0) - min(times, default=0)) / 1e9

    def _plain_file(self, file: Path, stack: ExitStack) -> Path:
        """The file, or a temporary copy if it is packed or has messages left in its journal."""
        journal = file.with_name(f"{file.name}-wal")
        if file.suffix != ".zstd" and not (journal.exists() and journal.stat().st_size):
            return file
        folder = Path(stack.enter_context(TemporaryDirectory(prefix="range-seg-")))
        copy = folder / file.name.removesuffix(".zstd")
        try:
            if file.suffix == ".zstd":
                with zstd.open(file) as packed, copy.open("wb") as plain:
                    while block := packed.read1():  # unlike read, it keeps all before a cut
                        plain.write(block)
            else:
                shutil.copyfile(file, copy)
                shutil.copyfile(journal, folder / journal.name)
                with closing(sqlite3.connect(copy)) as database:
                    database.execute("PRAGMA wal_checkpoint")
        except (EOFError, zstd.ZstdError, sqlite3.Error) as error:
            self._note_damage(error)
        except OSError as error:
            raise ValueError(
                f"{file.name} cannot be unpacked into {folder.parent} ({error.strerror}); "
                "TMPDIR names the folder for that"
            ) from None
        return copy

    def _note_damage(self, error: Exception) -> None:
        self.damage = self.damage or str(error).rstrip(".") or type(error).__name__
