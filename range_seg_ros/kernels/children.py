"""Processes that compile kernels into the cache, and never outlive the one that wants them."""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def running(module: str) -> Iterator["subprocess.Popen[bytes]"]:
    """The module must call `end_with_parent`."""
    with subprocess.Popen(
        [sys.executable, "-m", module],
        cwd=Path(__file__).parents[2],  # so that it imports this very copy
        stdin=subprocess.PIPE,
        start_new_session=True,  # out of reach of the terminal's Ctrl-C
    ) as child:
        try:
            yield child
        finally:
            child.kill()


def end_with_parent() -> None:
    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
