"""One recording's way from its source, through a pipeline of its own, to its files."""

import time
from collections.abc import Generator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from threading import Event

from range_seg_ros.cli.overlap import read_ahead
from range_seg_ros.cli.plan import Recording
from range_seg_ros.cli.report import Report
from range_seg_ros.cli.writers import Products, result_writer
from range_seg_ros.config import Config
from range_seg_ros.io.file_errors import naming
from range_seg_ros.io.image_source import ImageSource
from range_seg_ros.io.sources import DepthFrame, Source, SourceOptions
from range_seg_ros.pipeline import Pipeline
from range_seg_ros.result import Result


@dataclass(frozen=True)
class Job:
    """What all recordings of a run have in common."""

    config: Config
    options: SourceOptions
    products: Products
    report: Report
    stop: Event

    def run(self, recording: Recording) -> None:
        """Segment a recording. Errors go to the report, and keep the frames done so far."""
        if self.stop.is_set():
            return
        try:
            with closing(self._open(recording)) as source, ExitStack() as stack:
                self.report.expect(source.count)
                write = None
                for frame, result in stack.enter_context(closing(self._segment(source, recording))):
                    # Opened late, so that input without one good frame leaves nothing behind.
                    write = write or stack.enter_context(
                        result_writer(recording, self.products, source.rate)
                    )
                    write(frame, result)
        except ValueError as error:
            self.report.fail(error)

    def _open(self, recording: Recording) -> Source:
        if recording.bag is None:
            return ImageSource(recording.images, self.options, self.report.warn)
        from range_seg_ros.io.bag_source import BagSource  # images need no rosbags

        source = BagSource(recording.bag, self.options, self.report.warn)
        self.report.say(f"{recording.bag}: reading {source.topic}")
        return source

    def _segment(
        self, source: Source, recording: Recording
    ) -> Generator[tuple[DepthFrame, Result], None, None]:
        pipeline = Pipeline(self.config)
        try:
            for frame in read_ahead(source.frames()):
                if self.stop.is_set():
                    return
                try:
                    if isinstance(frame, ValueError):
                        raise frame
                    yield frame, self._process(pipeline, frame)
                except ValueError as error:
                    self.report.fail(error, recording.name)
        except ValueError as error:  # the source broke off, but what it gave is still written
            self.report.fail(error)

    def _process(self, pipeline: Pipeline, frame: DepthFrame) -> Result:
        started = time.perf_counter()
        if not frame.follows:
            pipeline.reset()
        with naming(frame.source):
            result = pipeline.process(frame.depth, frame.camera)
        # Lazy outputs are computed here, in frame order; the writers' threads then only read.
        for output in self.products.outputs:
            _compute(result, output)
        self.report.frame_done(time.perf_counter() - started)
        return result


def _compute(result: Result, output: str) -> object:
    if output == "outlines":
        return result.surfaces.outlines
    if output == "objects":
        return result.objects, result.object_list
    return getattr(result, output)
