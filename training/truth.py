"""What the nodes of a graph really are, from the true labels of their pixels."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.partition import Partition


def shared_pixels(found: NDArray, count: int, truth: NDArray) -> NDArray[np.float32]:
    """For each of `count` found labels, its pixels on each true label. 0 is for none."""
    labels = int(truth.max()) + 1
    pairs = np.bincount((found.astype(np.int32) * labels + truth).ravel(), minlength=count * labels)
    shared = pairs.reshape(count, labels).astype(np.float32)
    return shared[:, (shared.sum(0) > 0) | (np.arange(labels) == 0)]


def pooled(shared: NDArray, partition: Partition) -> NDArray[np.float32]:
    """The same for the nodes that those have become."""
    member = partition.numbers == np.arange(len(partition.graph.nodes))[:, None]
    return member.astype(np.float32) @ shared


def pair_answers(shared: NDArray, partition: Partition, chosen: NDArray) -> tuple[NDArray, ...]:
    """For the chosen edges, the commonest true label of either node, and a weight."""
    pixels, edges = pooled(shared, partition), partition.graph.edges
    first, second = edges["first"][chosen], edges["second"][chosen]
    commonest, sizes = pixels.argmax(1), pixels.sum(1)
    return commonest[first], commonest[second], weight_of(np.minimum(sizes[first], sizes[second]))


def weight_of(pixels: NDArray) -> NDArray:
    """A mistake costs more on a larger node, but small ones are the many."""
    return np.sqrt(np.minimum(pixels, 10_000))
