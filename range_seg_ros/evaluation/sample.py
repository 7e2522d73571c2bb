"""A depth frame with whatever is known to be true of it."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera


class TrueShape(NamedTuple):
    """A plane has a normal that faces the camera; a cylinder or a sphere has a radius in metres."""

    kind: str
    normal: tuple[float, ...] | None = None
    radius: float | None = None


@dataclass(frozen=True)
class Sample:
    """Every image has the size of `depth`. Truth that is not known is None or empty."""

    name: str
    depth: NDArray
    camera: Camera
    surfaces: NDArray | None = None  # labels, 0 for none
    curved: frozenset[int] = frozenset()  # the labels of `surfaces` that are not flat
    shapes: dict[int, TrueShape] = field(default_factory=dict)  # by label of `surfaces`
    objects: NDArray | None = None  # labels, 0 for none
    boundary: NDArray | None = None  # SURE, EITHER or 0
    boundary_tolerance: int = 0  # pixels
    support: NDArray | None = None  # non-zero inside the table
    exact_depth: NDArray | None = None  # metres, without noise or holes
    exact_normals: NDArray | None = None  # H x W x 3, facing the camera
    pose: NDArray | None = None  # 4 x 4, camera to world; only frames of a sequence have one
    starts_sequence: bool = False  # the frame before it, if any, shows another scene

    @property
    def measured(self) -> NDArray[np.bool_]:
        """The pixels that have depth."""
        return np.isfinite(self.depth) & (self.depth > 0)

    @property
    def metres(self) -> NDArray[np.float32]:
        """The depth in metres, NaN where there is none."""
        scale = self.camera.depth_scale or (1.0 if self.depth.dtype.kind == "f" else 0.001)
        return np.where(self.measured, self.depth * scale, np.nan).astype(np.float32)
