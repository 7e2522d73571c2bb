"""The same frame as another camera would have given it, to show that scores are no accident."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.sample import Sample

_IMAGES = (
    "depth",
    "surfaces",
    "objects",
    "boundary",
    "support",
    "exact_depth",
    "color",
    "foreground",
    "roles",
)
_SMALLEST_SURFACE = 150  # pixels; what is left of a true surface below this is no longer one


def mirrored(sample: Sample) -> Sample:
    """Left and right exchanged."""
    return _resampled(sample, lambda n: np.arange(n), lambda n: np.arange(n)[::-1], (-1, 1))


def upside_down(sample: Sample) -> Sample:
    """Top and bottom exchanged."""
    return _resampled(sample, lambda n: np.arange(n)[::-1], lambda n: np.arange(n), (1, -1))


def cropped(sample: Sample) -> Sample:
    """Off centre, and to a size that is no multiple of a cell."""

    def kept(count: int) -> NDArray:
        return np.arange(count // 32 * 4 + 1, count - count // 32 * 2 - 2)

    return _resampled(sample, kept, kept, (1, 1))


def halved(sample: Sample) -> Sample:
    """Every second row and column. A boundary one pixel thick does not survive that."""

    def kept(count: int) -> NDArray:
        return np.arange(0, count, 2)

    return replace(_resampled(sample, kept, kept, (0.5, 0.5)), boundary=None)


def enlarged(sample: Sample) -> Sample:
    """Every pixel twice each way, as when depth is aligned to a larger colour image."""

    def kept(count: int) -> NDArray:
        return np.arange(2 * count) // 2

    larger = _resampled(sample, kept, kept, (2, 2))
    return replace(larger, boundary=None)


def _resampled(
    sample: Sample,
    rows_of: Callable[[int], NDArray],
    columns_of: Callable[[int], NDArray],
    scale: tuple[float, float],
) -> Sample:
    rows, columns = rows_of(sample.depth.shape[0]), columns_of(sample.depth.shape[1])
    images = {
        name: image[np.ix_(rows, columns)]
        for name in _IMAGES
        if (image := getattr(sample, name)) is not None
    }
    if "surfaces" in images:
        sizes = np.bincount(images["surfaces"].ravel())
        shrunk = sizes < np.bincount(sample.surfaces.ravel())[: len(sizes)]  # type: ignore[union-attr]
        images["surfaces"] *= ~(shrunk & (sizes < _SMALLEST_SURFACE))[images["surfaces"]]
    old = sample.camera
    camera = replace(
        old,
        fx=old.fx * abs(scale[0]),
        fy=old.fy * abs(scale[1]),
        cx=(len(columns) - 1) / 2 + scale[0] * (old.cx - columns.mean()),
        cy=(len(rows) - 1) / 2 + scale[1] * (old.cy - rows.mean()),
    )
    return replace(sample, camera=camera, shapes={}, exact_normals=None, pose=None, **images)
