"""Depths and neighbours, as both papers use them."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

# Slices of an image that pair each pixel with the one below it, and with the one to its right.
FOUR_NEIGHBOUR_PAIRS = ((np.s_[:-1, :], np.s_[1:, :]), (np.s_[:, :-1], np.s_[:, 1:]))
EIGHT_DIRECTIONS = [(down, right) for down in (-1, 0, 1) for right in (-1, 0, 1) if down or right]


def depth_of(inverse: NDArray[np.float32]) -> NDArray[np.float32]:
    """(H, W) in metres, 0 for none."""
    return np.divide(1, inverse, out=np.zeros(inverse.shape, np.float32), where=inverse > 0)


def eight_neighbours(image: NDArray) -> Iterator[NDArray]:
    """For each direction, the (H, W) image of the neighbours there. Outside the image is 0."""
    padded, (height, width) = np.pad(image, 1), image.shape
    for down, right in EIGHT_DIRECTIONS:
        yield padded[1 + down :, 1 + right :][:height, :width]
