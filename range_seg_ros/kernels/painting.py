"""Passes over a label image, run by run: most pixels repeat the one before."""

import numpy as np

from range_seg_ros.kernels.arrays import Ids, Ints, LabelImage
from range_seg_ros.kernels.blocks import BLOCK, changing_bits, fill_block, lowest_bit
from range_seg_ros.kernels.compiled import kernel, preparer, signed

LAST_ID = 65535


@preparer
def repainted(labels: LabelImage, replacements: Ids) -> LabelImage:
    """`replacements[labels]`, where 0 stays 0."""
    image = np.empty(labels.shape, np.uint16)
    _repaint(labels.reshape(-1), replacements, image.reshape(-1))
    return image


@preparer
def count_pixels(labels: LabelImage, count: int) -> Ints:
    """How many pixels have each label below `count`."""
    pixels = np.zeros(count, np.int32)
    _count(labels.reshape(-1), pixels)
    return pixels


@kernel
def _repaint(labels: Ids, replacements: Ids, image: Ids) -> None:
    """Each run is painted too long, and the next paints over it."""
    start = signed(0)
    while start + 2 * BLOCK < labels.size:
        fill_block(image, start, replacements[labels[start]])
        changes = changing_bits(labels, start + 1)
        while changes:
            at = start + 1 + lowest_bit(changes)
            fill_block(image, at, replacements[labels[at]])
            changes &= changes - 1
        start += BLOCK
    for i in range(start, labels.size):
        image[i] = replacements[labels[i]]


@kernel
def _count(labels: Ids, pixels: Ints) -> None:
    start = counted = signed(0)
    while start + BLOCK < labels.size:
        changes = changing_bits(labels, start + 1)
        while changes:
            end = start + 1 + lowest_bit(changes)
            pixels[labels[counted]] += end - counted
            counted, changes = end, changes & (changes - 1)
        start += BLOCK
    start = max(start, counted)
    pixels[labels[counted]] += start - counted
    for i in range(start, labels.size):
        pixels[labels[i]] += 1
