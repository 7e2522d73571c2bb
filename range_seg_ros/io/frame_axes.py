"""Which way the axes of a depth image's frame point."""

import re

import numpy as np
from numpy.typing import NDArray

# Each takes a vector in optical axes to the same vector in the frame's own.
TURNS: dict[str, NDArray[np.float64]] = {
    "optical": np.eye(3),
    "x_forward": np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]),
}
OPTICAL = TURNS["optical"]


def axes_of(frame_id: str, setting: str) -> str:
    """A key of TURNS, given the parameter `frame_axes`."""
    if setting in TURNS:
        return setting
    if "optical" in frame_id.lower():
        return "optical"
    return "x_forward" if setting == "by_name" or _is_gazebos_own(frame_id) else "optical"


def _is_gazebos_own(frame_id: str) -> bool:
    """Gazebo names a frame model/link/sensor. A robot's prefixed frame ends in link or frame."""
    scopes = re.split("/|::", frame_id.strip("/"))
    return len(scopes) >= 3 and not re.search("link|frame", scopes[-1])
