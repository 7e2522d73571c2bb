"""Writing a recording's results on other threads, while the pipeline goes on."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from typing import Any

from range_seg_ros.cli.plan import Recording
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.output_kinds import BAG_SUFFIX, VIDEO_SUFFIX
from range_seg_ros.io.result_files import encode_file
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.io.whole_files import write_whole
from range_seg_ros.result import Result

Write = Callable[[DepthFrame, Result], Any]


@dataclass(frozen=True)
class Products:
    """What is written for each recording."""

    outputs: tuple[str, ...]  # all that the files, the bag and the video need
    files: tuple[str, ...]  # per frame
    topics: tuple[str, ...]  # of the bag; there is no bag without topics
    bag_storage: str
    video: bool
    threads: int  # that encode the per-frame files


@contextmanager
def result_writer(recording: Recording, products: Products, rate: float) -> Iterator[Write]:
    """Gives a function that queues a frame's results. All are written when the block ends."""
    with naming(recording.name.parent):
        recording.name.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        files = nullcontext(partial(_write_files, recording, products.files))
        lanes = [_open_lane(stack, files, products.threads)]
        # A bag and a video take frames in order, so each has one thread.
        if products.topics:
            from range_seg_ros.io.result_bag import bag_writer

            path = recording.result_path(BAG_SUFFIX)
            lanes.append(_open_lane(stack, bag_writer(path, products.topics, products.bag_storage)))
        if products.video:
            from range_seg_ros.io.result_video import video_writer

            lanes.append(_open_lane(stack, video_writer(recording.result_path(VIDEO_SUFFIX), rate)))
        queued: deque[Future] = deque()

        def queue(frame: DepthFrame, result: Result) -> None:
            queued.extend(lane(frame, result) for lane in lanes)
            # Waiting here bounds the memory, and raises a writer's error.
            while len(queued) > (products.threads + 1) * len(lanes):
                queued.popleft().result()

        yield queue
        for task in queued:
            task.result()


def _open_lane(stack: ExitStack, writer: AbstractContextManager, threads: int = 1) -> Write:
    """Give a writer threads of its own. They open and close it too, as SQLite demands."""
    pool = stack.enter_context(ThreadPoolExecutor(threads, "write"))
    write = pool.submit(writer.__enter__).result()
    stack.push(lambda *error: pool.submit(writer.__exit__, *error).result())
    return partial(pool.submit, write)


def _write_files(
    recording: Recording, files: tuple[str, ...], frame: DepthFrame, result: Result
) -> None:
    for file in files:
        write_whole(recording.result_path(file, frame.index), encode_file(file, frame, result))
