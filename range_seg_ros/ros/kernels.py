"""Gets every kernel ready before the first frame."""

import os
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from pathlib import Path

from range_seg_ros import pipeline
from range_seg_ros.io import point_packing, registration, rvl

_STOP_POLL = 0.1  # seconds between looks at whether to give up


def load_kernels(say: Callable[[str], object], stopping: Callable[[], bool] = bool) -> None:
    """`say` is told if they need compiling, which `stopping` ends with an InterruptedError.

    A child process compiles them into the cache, and this one loads them from there. The
    compiler never gives back its memory, which is as much again as the whole node needs.
    """

    def compile_in_child(notice: str) -> None:
        say(notice)
        with subprocess.Popen(
            [sys.executable, "-m", __name__],
            cwd=Path(pipeline.__file__).parents[1],  # so that it imports this very copy
            stdin=subprocess.PIPE,
            start_new_session=True,  # out of reach of the terminal's Ctrl-C
        ) as child:
            while child.poll() is None:
                if stopping():
                    child.kill()
                    raise InterruptedError
                time.sleep(_STOP_POLL)

    _warm_up(compile_in_child)


def _warm_up(before_compiling: Callable[[str], object]) -> None:
    pipeline.warm_up(before_compiling)
    rvl.warm_up()
    registration.warm_up()
    point_packing.warm_up()


def _end_with_parent() -> None:
    os.read(sys.stdin.fileno(), 1)  # returns when the parent's end of the pipe closes
    os._exit(0)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _warm_up(lambda _: None)
