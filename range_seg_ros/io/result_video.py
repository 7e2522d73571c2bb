"""A video of a recording's previews."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from range_seg_ros.io.sources import DepthFrame
from range_seg_ros.io.whole_files import drafted
from range_seg_ros.result import Result

_RATES = (1.0, 120.0)  # frames a second that players cope with


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[DepthFrame, Result], None]]:
    """Gives a function that adds a frame. The video has the first frame's size."""
    video = cv2.VideoWriter()
    size = (0, 0)
    written = 0

    def add(frame: DepthFrame, result: Result) -> None:
        nonlocal size, written
        picture = cv2.cvtColor(result.preview, cv2.COLOR_RGB2BGR)
        if not video.isOpened():
            height, width = frame.depth.shape
            size = (width + width % 2, height + height % 2)  # MPEG-4 takes only even sizes
            speed = round(min(max(rate, _RATES[0]), _RATES[1]), 2)
            code = cv2.VideoWriter.fourcc(*"mp4v")
            if not video.open(str(draft.resolve()), cv2.CAP_FFMPEG, code, speed, size):
                raise ValueError(
                    f"{path}: OpenCV cannot write a {width}x{height} MPEG-4 video here"
                )
        video.write(cv2.resize(picture, size, interpolation=cv2.INTER_NEAREST))
        written += 1

    with drafted(path) as draft:
        try:
            yield add
        finally:
            video.release()
        # OpenCV's writer never reports a failure, such as a full disk.
        if written and not cv2.VideoCapture(str(draft.resolve()), cv2.CAP_FFMPEG).grab():
            raise ValueError(f"{path}: the video could not be written; is the disk full?")
