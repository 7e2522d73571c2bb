"""Depth for small holes that one surface surrounds."""

import numpy as np

from range_seg_ros.boundaries.gaps import gap_unit
from range_seg_ros.kernels.arrays import ByteImage, FloatImage, LabelImage, Records
from range_seg_ros.kernels.compiled import Scalar, helper, kernel
from range_seg_ros.sensing.noise import Noise, pixel_noise

WIDEST_HOLE = 12  # pixels, each way
_MOST_DISAGREEMENT = 0.005  # share of depth, between a hole's row and its column, unless noisier


@kernel
def fill_holes(
    inverse: FloatImage,
    labels: LabelImage,
    boundaries: ByteImage,
    runs: Records,
    noise: Noise,
    depth: FloatImage,
) -> None:
    """Interpolate the fitted depth where a hole's row and column end on one surface, and agree.

    No end may be an occlusion boundary, since a surface such as a bowl can hide part of itself.
    """
    height, width = labels.shape
    for run in runs:
        y, left, right = np.int64(run.row), np.int64(run.start) - 1, np.int64(run.end)
        if run.surface != 0 or left < 0 or right == width or right - left > WIDEST_HOLE + 1:
            continue
        label = labels[y, left]
        if labels[y, right] != label or boundaries[y, left] | boundaries[y, right]:
            continue
        for x in range(left + 1, right):
            top = bottom = y
            while top > 0 and labels[top, x] == 0 and y - top <= WIDEST_HOLE:
                top -= 1
            while bottom < height - 1 and labels[bottom, x] == 0 and bottom - top <= WIDEST_HOLE:
                bottom += 1
            if inverse[y, x] > 0 or labels[top, x] != label or labels[bottom, x] != label:
                continue
            if bottom - top > WIDEST_HOLE + 1 or boundaries[top, x] | boundaries[bottom, x]:
                continue
            across = _interpolated(depth[y, left], depth[y, right], (x - left) / (right - left))
            down = _interpolated(depth[top, x], depth[bottom, x], (y - top) / (bottom - top))
            if abs(across - down) < gap_unit(
                across, pixel_noise(noise, across), _MOST_DISAGREEMENT
            ):
                depth[y, x] = 2 / (across + down)


@helper
def _interpolated(first: float, second: float, share: Scalar) -> Scalar:
    """The inverse depth between two depths, which is exact on a plane."""
    return np.float32((1 - share) / first + share / second)
