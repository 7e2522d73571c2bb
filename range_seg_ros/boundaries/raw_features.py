"""The features and landmark candidates as published: plain depth differences, and FAST corners."""

import numpy as np

from range_seg_ros.boundaries.features import LEVELS, Features
from range_seg_ros.boundaries.neighbours import DX, DY
from range_seg_ros.frame import Frame

_AFFINITY_WIDTH = 0.05  # the paper gives none; this one suits renders like its own


def raw_features(frame: Frame) -> Features:
    """Features scaled by their maximum in the frame. Pixels without depth are no neighbours."""
    import cv2  # slow to import, and only this preset needs it

    measured = frame.inverse > 0
    depth = np.divide(1, frame.inverse, out=np.zeros(measured.shape), where=measured, dtype=float)
    height, width = depth.shape
    padded = np.pad(depth, 1)
    largest, total, squares, deeper = np.zeros((4, height, width))
    directions = np.zeros(depth.shape, np.uint8)
    for d, (top, left) in enumerate(zip(DY + 1, DX + 1, strict=True)):
        step = (padded[top : top + height, left : left + width] - depth).clip(0) * measured
        directions[step > largest] = d
        np.maximum(largest, step, out=largest)
        total += step
        squares += step**2
        deeper += step > 0
    spread = np.sqrt((squares * deeper - total**2).clip(0)) / deeper.clip(1)
    bins = (_levels(largest, LEVELS) * LEVELS + _levels(spread, LEVELS)).astype(np.int16)

    candidates = np.zeros(LEVELS * LEVELS, np.bool_)
    candidates[[bins.min(), bins.max()]] = True  # a frame may have no corners at all
    grey = _levels((depth.max() - depth) * measured, 256).astype(np.uint8)  # nearer is brighter
    for corner in cv2.FastFeatureDetector.create().detect(grey):
        candidates[bins[round(corner.pt[1]), round(corner.pt[0])]] = True
    rows, columns = (index.astype(np.int32) for index in np.nonzero(bins))
    weights = np.bincount(bins.ravel(), minlength=LEVELS * LEVELS).astype(np.float64)
    return Features(
        rows,
        columns,
        bins[rows, columns],
        directions[rows, columns],
        weights,
        candidates,
        _AFFINITY_WIDTH,
        0.0,
    )


def _levels(values: np.ndarray, count: int) -> np.ndarray:
    return np.rint(values / (values.max() or 1) * (count - 1))
