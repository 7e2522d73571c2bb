"""A few small frames, and a reader of their results, which together reach every kernel."""

from collections.abc import Iterator
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.result import Result

CAMERA = Camera(400.0, 400.0, 63.5, 47.5)


def frames() -> Iterator[tuple[NDArray, NDArray | None]]:
    """Depth, and colour or None."""
    v, u = np.indices((96, 128))
    # Roofs of two faces, which leave only a neck of floor between them, and a cube beside one.
    roof = (u > 31) & (u < 96) & ((v < 40) | (v > 47))
    cube = (u > 95) & (u < 112) & (v > 63) & (v < 84)
    depth = (800 + u // 2 - v - roof * (110 - 2 * abs(u - 64)) - cube * 90).astype(np.uint16)
    for image in (depth, depth, depth / 1000, 2 * depth, depth.repeat(2, 0).repeat(2, 1)):
        color = np.full((*image.shape, 3), 60, np.uint8)
        color[image < np.median(image)], color[:, 40] = 200, 0  # the line makes panels
        yield image, None if image.dtype == float else color


def read_outputs(result: Result) -> None:
    for name, member in vars(Result).items():
        if isinstance(member, cached_property):
            getattr(result, name)
    _ = result.surfaces.outlines, result.surfaces.slabs
