"""Messages as plain values, which need no ROS.

A payload maps a message's field names to values. A nested message is a payload, a sequence is a
list or an array, and a field that is left out has its default. Headers are left out too: whoever
sends the message gives it the depth image's.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Payload = dict[str, Any]


@dataclass(frozen=True)
class Points:
    """A sequence of geometry_msgs/Point, which a sender can copy in one go."""

    xyz: NDArray

    def __len__(self) -> int:
        return len(self.xyz)

    def __iter__(self) -> Iterator[Payload]:
        return ({"x": x, "y": y, "z": z} for x, y, z in self.xyz.tolist())


@dataclass(frozen=True)
class Deferred:
    """A sequence of bytes that is too large to copy, and so is made where it is needed."""

    size: int
    write_to: Callable[[NDArray[np.uint8]], None]

    def __len__(self) -> int:
        return self.size

    def __array__(self, *_: Any, **__: Any) -> NDArray[np.uint8]:
        data = np.empty(self.size, np.uint8)
        self.write_to(data)
        return data
