"""Random draws that the scenes and the sensors share."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Option = TypeVar("Option")


def pick(rng: Generator, options: Sequence[Option]) -> Option:
    return options[int(rng.integers(len(options)))]


def weighted(rng: Generator, weights: Mapping[Option, float]) -> Option:
    totals = np.cumsum(list(weights.values()))
    return list(weights)[np.searchsorted(totals, rng.uniform(0, totals[-1]))]


def spread(rng: Generator, low: float, high: float) -> float:
    """Uniform in the logarithm, as sizes and strengths are."""
    return float(low * (high / low) ** rng.random())


def clouds(rng: Generator, shape: tuple[int, ...], across: float, down: float = 0) -> NDArray:
    """Smooth noise of about unit deviation, whose features are so many pixels across and down."""
    coarse = int(shape[0] / (down or across)) + 2, int(shape[1] / across) + 2
    white = rng.standard_normal(coarse, np.float32)
    return cv2.resize(white, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC) * 1.15
