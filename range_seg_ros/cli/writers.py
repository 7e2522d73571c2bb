"""Writing a recording's results on other threads, while the pipeline goes on."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial

from range_seg_ros.cli.plan import Recording
from range_seg_ros.io.output_kinds import BAG_SUFFIX, VIDEO_SUFFIX
from range_seg_ros.io.result_files import encode_file
from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.io.whole_files import write_whole
from range_seg_ros.result import Result

Write = Callable[[DepthFrame, Result, list[str]], None]  # the list names the files to write


@dataclass(frozen=True)
class Products:
    """What is written for each recording."""

    outputs: tuple[str, ...]  # all that the files, the bag and the video need
    files: tuple[str, ...]  # per frame
    whole_files: tuple[str, ...]  # per recording: the bag and the video
    topics: tuple[str, ...]  # of the bag
    bag_storage: str
    threads: int  # that encode the per-frame files


@contextmanager
def result_writer(recording: Recording, products: Products, rate: float) -> Iterator[Write]:
    """Gives a function that queues a frame's results. All are written when the block ends."""
    with ExitStack() as stack:
        file_lane = _open_lane(
            stack, nullcontext(partial(_write_files, recording)), products.threads
        )
        lanes = []
        # A bag and a video take frames in order, so each has one thread.
        if BAG_SUFFIX in products.whole_files:
            from range_seg_ros.io.result_bag import bag_writer

            path = recording.result_path(BAG_SUFFIX)
            writer = bag_writer(path, products.topics, products.bag_storage, recording.bag)
            lanes.append(_open_lane(stack, writer))
        if VIDEO_SUFFIX in products.whole_files:
            from range_seg_ros.io.result_video import video_writer

            lanes.append(_open_lane(stack, video_writer(recording.result_path(VIDEO_SUFFIX), rate)))
        queued: deque[Future] = deque()

        def queue(frame: DepthFrame, result: Result, files: list[str]) -> None:
            queued.append(file_lane(frame, result, files))
            queued.extend(lane(frame, result) for lane in lanes)
            # Waiting here bounds the memory, and raises a writer's error.
            while len(queued) > (products.threads + 1) * (len(lanes) + 1):
                queued.popleft().result()

        yield queue
        for task in queued:
            task.result()


def _open_lane(stack: ExitStack, writer: AbstractContextManager, threads: int = 1) -> Callable:
    """Give a writer threads of its own. They open and close it too, as SQLite demands."""
    pool = stack.enter_context(ThreadPoolExecutor(threads, "write"))
    write = pool.submit(writer.__enter__).result()
    stack.push(lambda *error: pool.submit(writer.__exit__, *error).result())
    return partial(pool.submit, write)


def _write_files(recording: Recording, frame: DepthFrame, result: Result, files: list[str]) -> None:
    for file in files:
        write_whole(recording.result_path(file, frame.index), encode_file(file, frame, result))
