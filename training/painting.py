"""A plain picture for a frame that was rendered without one: shaded colours, with print."""

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from range_seg_ros.evaluation.sample import Sample


def painted(sample: Sample, rng: Generator) -> NDArray[np.uint8]:
    things, faces, shape = sample.objects, sample.surfaces, sample.depth.shape
    palettes = 255 * rng.random((2, things.max() + 1, 3)) ** 1.5
    grey = palettes.mean(2, keepdims=True)
    palettes = grey + (palettes - grey) * rng.random((2, things.max() + 1, 1))
    blots = cv2.resize(
        rng.random((rng.integers(8, 40),) * 2), shape[::-1], None, 0, 0, cv2.INTER_CUBIC
    )
    inked = rng.uniform(0.4, 1.4, things.max() + 1)
    inked[0] += 0.6  # few tables are patterned
    if rng.random() < 0.3:  # plain, and all alike
        palettes[:, 1:], inked[1:] = palettes[:, -1:], 2
    color = palettes[(blots > inked[things]).astype(int), things]
    gaps = (np.roll(things, 1, 0) != things) | (np.roll(things, 1, 1) != things)
    color[gaps] *= rng.uniform(0.1, 1)
    color *= rng.uniform(0.55, 1.1, faces.max() + 1)[faces][..., None]
    color = cv2.GaussianBlur(
        np.roll(color, rng.integers(-2, 3, 2), (0, 1)), (0, 0), rng.uniform(0.5, 1.5)
    )
    return (color + rng.normal(0, rng.uniform(1, 5), (*shape, 1))).clip(0, 255).astype(np.uint8)
