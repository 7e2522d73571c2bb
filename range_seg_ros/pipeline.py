"""From a depth image to its surfaces and occlusion boundaries."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from range_seg_ros.boundaries.detect import find_boundaries
from range_seg_ros.camera import Camera
from range_seg_ros.compiled import NOTICE
from range_seg_ros.config import Config
from range_seg_ros.frame import read_frame
from range_seg_ros.result import Result
from range_seg_ros.scene.false_steps import clear_false_steps
from range_seg_ros.scene.tracking import Tracker
from range_seg_ros.surfaces.segment import Segmenter

# glibc returns each frame's arrays to the kernel and faults them in again, which takes longer than
# the whole pipeline. Having once freed a block this large, it keeps smaller ones for reuse.
bytes(31 * 2**20)


class Pipeline:
    """Processes the frames of one stream, in order. `config` may be replaced between frames."""

    def __init__(self, config: Config | None = None) -> None:
        self.config = config or Config()
        self.reset()

    def reset(self) -> None:
        """Forget the past: the next frame is treated as the first."""
        self._segmenter, self._tracker = Segmenter(), Tracker()

    def process(self, depth: ArrayLike, camera: Camera) -> Result:
        """Segment one depth image. Input that cannot be used raises ValueError."""
        config = self.config
        frame = read_frame(depth, camera, config)
        beside = self._worker.submit(find_boundaries, frame, config) if config.threads > 1 else None
        regions, rows, table, noise = self._segmenter.segment(frame, config)
        labels, tracks = self._tracker.label(regions, rows, table, frame.inverse)
        boundaries = beside.result() if beside else find_boundaries(frame, config)
        if config.boundary_features == "scaled":  # the published method stands alone
            clear_false_steps(boundaries, labels, table)
        return Result(frame, noise, labels, boundaries, table, tracks, config)

    @cached_property
    def _worker(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(1, "boundaries")


def warm_up(say: Callable[[str], object] = print) -> None:
    """Load every kernel, so that no frame has to wait. `say` is told if they need compiling."""
    depth = np.full((96, 128), 2000, np.uint16)
    depth[24:72, 32:96] = 1500
    camera = Camera(400.0, 400.0, 63.5, 47.5)  # the box is small enough to be an object
    pipeline = Pipeline()
    with NOTICE.sent_to(say):
        for image in (depth, depth / 1000):
            result = pipeline.process(image, camera)
            for name, member in vars(Result).items():
                if isinstance(member, cached_property):
                    getattr(result, name)
            _ = result.surfaces.outlines
