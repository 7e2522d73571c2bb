"""Passes over a label image, four pixels at a time: they mostly repeat the four before."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.kernels.arrays import Ids, Ints, LabelImage
from range_seg_ros.kernels.compiled import kernel

LAST_ID = 65535


def repainted(labels: LabelImage, replacements: Ids) -> LabelImage:
    """`replacements[labels]`, where 0 stays 0."""
    image = np.empty_like(labels)
    _repaint(labels.reshape(-1), replacements, image.reshape(-1))
    return image


def count_pixels(labels: LabelImage, count: int) -> Ints:
    """How many pixels have each label below `count`."""
    pixels = np.zeros(count, np.int32)
    _count(labels.reshape(-1), pixels)
    return pixels


@kernel
def _repaint(labels: Ids, replacements: Ids, image: Ids) -> None:
    whole = labels.size // 4 * 4
    words: NDArray[np.uint64] = labels[:whole].view(np.uint64)
    painted: NDArray[np.uint64] = image[:whole].view(np.uint64)
    last, new = np.uint64(0), np.uint64(0)
    for i in range(words.size):
        if words[i] != last:
            last, new = words[i], np.uint64(0)
            for lane in range(4):
                new |= np.uint64(replacements[labels[4 * i + lane]]) << np.uint64(16 * lane)
        painted[i] = new
    for i in range(whole, labels.size):
        image[i] = replacements[labels[i]]


@kernel
def _count(labels: Ids, pixels: Ints) -> None:
    whole = labels.size // 4 * 4
    words: NDArray[np.uint64] = labels[:whole].view(np.uint64)
    start = 0
    while start < words.size:
        end = start + 1
        while end < words.size and words[end] == words[start]:
            end += 1
        for lane in range(4):
            pixels[labels[4 * start + lane]] += end - start
        start = end
    for i in range(whole, labels.size):
        pixels[labels[i]] += 1
