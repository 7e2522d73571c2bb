"""One recording's way from its source, through a pipeline of its own, to its files."""

import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import lru_cache
from threading import Event

from numpy.typing import NDArray

from range_seg_ros.cli.console import OUT_OF_MEMORY, counted
from range_seg_ros.cli.destination import Destination
from range_seg_ros.cli.overlap import read_ahead
from range_seg_ros.cli.plan import Recording
from range_seg_ros.cli.report import Report
from range_seg_ros.cli.writers import Products, Write, result_writer
from range_seg_ros.config import Config
from range_seg_ros.io.file_errors import is_out_of_memory, naming
from range_seg_ros.io.image_source import ImageSource
from range_seg_ros.io.sources import DepthFrame, Source, SourceOptions
from range_seg_ros.pipeline import Pipeline
from range_seg_ros.result import Result

_MOST_CAMERAS = 16  # on one topic, each with a history of its own


@dataclass(frozen=True)
class Job:
    """What all recordings of a run have in common."""

    config: Config
    options: SourceOptions
    products: Products
    destination: Destination
    report: Report
    stop: Event
    mask: NDArray | None = None  # for every frame

    def run(self, recording: Recording) -> None:
        """Segment a recording. Errors go to the report, and keep the frames done so far."""
        if self.stop.is_set():
            return
        write = frame = None
        try:
            with closing(self._open(recording)) as source, ExitStack() as stack:
                self.report.expect(source.count)
                for frame, result in stack.enter_context(closing(self._segment(source, recording))):
                    # Opened late, so that input without one good frame changes nothing.
                    write = write or self._begin(stack, recording, source, frame)
                    write(frame, result, self._missing_files(recording, frame.index))
            if write and not self.stop.is_set():
                self.destination.finish(recording)
        except ValueError as error:
            self.report.fail(f"{error}; once that is mended, add --resume" if frame else error)
        except Exception as error:
            if not is_out_of_memory(error):
                raise
            self.report.fail(f"{recording.bag or recording.images[0].parent}: {OUT_OF_MEMORY}")

    def _open(self, recording: Recording) -> Source:
        if recording.bag is None:
            return ImageSource(recording.images, recording.count, self.options, self.report.warn)
        from range_seg_ros.io.bag_source import BagSource  # images need no rosbags

        source = BagSource(recording.bag, self.options, self.report.warn)
        self.report.say(f"{recording.bag}: reading {source.topic}")
        return source

    def _begin(
        self, stack: ExitStack, recording: Recording, source: Source, first: DepthFrame
    ) -> Write:
        if first.depth.dtype.kind != "f" and not first.camera.depth_scale:
            self.report.say(f"{first.source}: no depth unit is given; taking millimetres")
        if removed := self.destination.begin(recording):
            self.report.say(f"{recording.name}: removed {counted(removed, 'earlier result')}")
        products = replace(self.products, whole_files=self._missing_wholes(recording))
        return stack.enter_context(result_writer(recording, products, source.rate))

    def _missing_files(self, recording: Recording, index: int) -> list[str]:
        return [f for f in self.products.files if not self.destination.has(recording, f, index)]

    def _missing_wholes(self, recording: Recording) -> tuple[str, ...]:
        return tuple(f for f in self.products.whole_files if not self.destination.has(recording, f))

    def _needed_frames(self, recording: Recording, count: int) -> range | set[int]:
        """The frames with a result to write, and those whose history such a frame depends on."""
        if self._missing_wholes(recording):
            return range(count)
        missing = {index for index in range(count) if self._missing_files(recording, index)}
        has_history = recording.bag or self.options.sequence
        return range(max(missing, default=-1) + 1) if has_history else missing

    def _segment(
        self, source: Source, recording: Recording
    ) -> Generator[tuple[DepthFrame, Result], None, None]:
        pipeline_of = lru_cache(_MOST_CAMERAS)(lambda frame_id: Pipeline(self.config))
        needed = self._needed_frames(recording, source.count)
        try:
            for frame in read_ahead(source.frames()):
                if self.stop.is_set():
                    return
                try:
                    if isinstance(frame, ValueError):
                        raise frame
                    # A damaged index can count fewer frames than there are.
                    if frame.index in needed or frame.index >= source.count:
                        yield frame, self._process(pipeline_of(frame.frame_id), frame)
                    else:
                        self.report.frame_kept()
                except ValueError as error:
                    self.report.fail(error, recording.name)
        except ValueError as error:  # the source broke off, but what it gave is still written
            self.report.fail(error)

    def _process(self, pipeline: Pipeline, frame: DepthFrame) -> Result:
        started = time.perf_counter()
        if not frame.follows:
            pipeline.reset()
        with naming(frame.source):
            result = self._as_asked(frame).through(pipeline)
        # Lazy outputs are computed here, in frame order; the writers' threads then only read.
        # A replayed frame computes them too, as they may carry history.
        for output in self.products.outputs:
            _compute(result, output)
        self.report.frame_done(time.perf_counter() - started)
        return result

    def _as_asked(self, frame: DepthFrame) -> DepthFrame:
        color = None if self.options.use_color is False else frame.color
        return replace(frame, color=color, mask=frame.mask if self.mask is None else self.mask)


def _compute(result: Result, output: str) -> object:
    if output == "outlines":
        return result.surfaces.outlines
    if output == "objects":
        return result.objects, result.object_list
    return getattr(result, output)
