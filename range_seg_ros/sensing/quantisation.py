"""Depth that comes in coarse steps: whole disparities, or a unit far larger than its numbers'."""

from typing import NamedTuple

import numpy as np

from range_seg_ros.kernels.arrays import Floats
from range_seg_ros.sensing.observation import Observation

_LINES = 8  # rows, and as many columns, along which steps are gathered
_FEWEST_STEPS = 20
_ALIKE = 0.15  # share by which steps of one size may differ, once rounded to the depth's unit
_LEAST_ALIKE = 0.6  # share of all steps; the others are edges of things
_FEWEST_LEVELS = 6  # a few slabs of one thickness are no quantisation
_TALLEST = 0.12  # share of the depth


class Quantisation(NamedTuple):
    depth_step: float  # metres, or 0
    inverse_step: float  # 1/m, or 0


def find_quantisation(observation: Observation) -> Quantisation:
    """For a frame of terraces, the steps between them, in depth or in inverse depth."""
    inverse, unit = observation.inverse, observation.depth_step
    lines = inverse[:: len(inverse) // _LINES + 1], inverse.T[:: inverse.shape[1] // _LINES + 1]
    before = np.concatenate([line[:, :-1].ravel() for line in lines])
    after = np.concatenate([line[:, 1:].ravel() for line in lines])
    near, far = np.maximum(before, after), np.minimum(before, after)
    steps = (near > far) & (near - far < _TALLEST * far)
    near, far = near[steps], far[steps]
    if len(near) < _FEWEST_STEPS:
        return Quantisation(unit, 0.0)
    depth_step, depth_share = _usual_step(1 / near, 1 / far)
    inverse_step, inverse_share = _usual_step(far, near)
    if max(depth_share, inverse_share) < _LEAST_ALIKE or depth_step < 1.5 * unit:
        return Quantisation(unit, 0.0)
    if depth_share > inverse_share:
        return Quantisation(depth_step, 0.0)
    return Quantisation(unit, inverse_step)


def _usual_step(low: Floats, high: Floats) -> tuple[float, float]:
    """The median step, and the share of steps like it, if those lead from level to level."""
    sizes = high - low
    usual = float(np.partition(sizes, len(sizes) // 2)[len(sizes) // 2])
    alike = np.abs(sizes - usual) < _ALIKE * usual
    levels = len(np.intersect1d(low[alike], high[alike]))
    return usual, float(alike.mean()) * (levels >= _FEWEST_LEVELS)
