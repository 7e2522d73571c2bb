"""The user's limits on the size and the place of objects."""

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import Records, Transform


def within_limits(boxes: Records, pose: Transform | None, config: Config) -> NDArray[np.bool_]:
    """For each BOX, whether its longest side and its centre are allowed."""
    longest = boxes["size"].max(axis=1)
    allowed = (longest >= config.min_object_size) & (longest <= config.max_object_size)
    if any(config.workspace):
        centers = (
            boxes["center"] if pose is None else boxes["center"] @ pose[:3, :3].T + pose[:3, 3]
        )
        low, high = config.workspace[::2], config.workspace[1::2]
        allowed &= ((centers >= low) & (centers <= high)).all(axis=1)
    return allowed & (longest > 0)
