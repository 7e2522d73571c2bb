"""Writing so that a file appears under its name whole, or not at all."""

import os
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from range_seg_ros.io.file_errors import naming

_DRAFT_NAME = re.compile(r"\.(\w{8}|[0-9a-f]{16})\.partial")


def is_draft(path: Path) -> bool:
    """Whether this is an unfinished file of ours, such as a killed process leaves."""
    return bool(_DRAFT_NAME.fullmatch(path.name))


def write_whole(path: Path, content: bytes) -> None:
    """Write a file. A ValueError names it."""
    draft = path.with_name(f".{os.urandom(8).hex()}.partial")
    with naming(path):
        try:
            draft.write_bytes(content)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """A hidden place for a library to build a file or a folder in, which then moves to `path`."""
    with naming(path):
        if re.search("[\\ud800-\\udfff]", str(path.resolve())):  # OpenCV crashes on such a name
            raise ValueError("the path is not valid UTF-8, which bags and videos need; rename it")
        hidden = Path(tempfile.mkdtemp(".partial", ".", path.parent))
    try:
        draft = hidden / path.name
        yield draft
        with naming(path):
            if draft.is_dir() and path.is_dir():
                path.rename(hidden / "replaced")
            if draft.exists():
                draft.replace(path)
    finally:
        shutil.rmtree(hidden, ignore_errors=True)
