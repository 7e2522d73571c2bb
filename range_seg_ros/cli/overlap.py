"""Reading ahead of the pipeline and writing behind it, a bounded number of frames at a time."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")

_READ_AHEAD = 2  # frames; one is enough on average, the second evens out a bag's chunks


def read_ahead(items: Iterator[Item]) -> Iterator[Item]:
    """The items, made by another thread. Its errors are raised in their turn."""
    with ThreadPoolExecutor(1, "read") as reader:
        coming = deque(reader.submit(next, items, None) for _ in range(_READ_AHEAD))
        while (item := coming.popleft().result()) is not None:
            coming.append(reader.submit(next, items, None))
            yield item
