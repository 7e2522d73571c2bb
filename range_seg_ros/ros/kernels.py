"""Gets every kernel ready before the first frame."""

import time
from collections.abc import Callable

from range_seg_ros import pipeline
from range_seg_ros.io import point_packing, registration, rvl
from range_seg_ros.kernels.cache import COMPILING_ONCE
from range_seg_ros.kernels.children import end_with_parent, running

_STOP_POLL = 0.1  # seconds between looks at whether to give up


def load_kernels(say: Callable[[str], object], stopping: Callable[[], bool] = bool) -> None:
    """`say` is told if they need compiling, which `stopping` ends with an InterruptedError.

    A child process compiles them into the cache, and this one loads them from there. The
    compiler never gives back its memory, which is as much again as the whole node needs.
    """

    def compile_in_child(notice: str) -> None:
        say(notice)
        if notice != COMPILING_ONCE:  # nothing that a child compiles could be kept
            return
        with running(__name__) as child:
            while child.poll() is None:
                if stopping():
                    raise InterruptedError
                time.sleep(_STOP_POLL)

    _warm_up(compile_in_child)


def _warm_up(before_compiling: Callable[[str], object]) -> None:
    pipeline.warm_up(before_compiling)
    rvl.warm_up()
    registration.warm_up()
    point_packing.warm_up()


if __name__ == "__main__":
    end_with_parent()
    _warm_up(lambda _: None)
