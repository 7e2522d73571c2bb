"""A depth frame with whatever is known to be true of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera

NOT_SCORED = 65535  # in true objects
ROLES = ("other", "support", "wall", "object")  # by their value in true roles
_SATURATED = 65535  # in 16-bit depth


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
    objects: NDArray | None = None  # labels, 0 for none, or NOT_SCORED
    boundary: NDArray | None = None  # SURE, EITHER or 0
    boundary_tolerance: int = 0  # pixels
    support: NDArray | None = None  # non-zero inside the table
    exact_depth: NDArray | None = None  # metres, without noise or holes
    exact_normals: NDArray | None = None  # H x W x 3, facing the camera
    pose: NDArray | None = None  # 4 x 4, camera to world
    starts_sequence: bool = False  # the frame before it, if any, shows another scene
    color: NDArray | None = None  # H x W x 3, RGB
    foreground: NDArray | None = None  # non-zero on a bin's contents
    roles: NDArray | None = None  # indices in ROLES

    @cached_property
    def measured(self) -> NDArray[np.bool_]:
        """The pixels that have depth."""
        saturated = self.depth == _SATURATED if self.depth.dtype == np.uint16 else False
        return np.isfinite(self.depth) & (self.depth > 0) & ~np.asarray(saturated)

    @cached_property
    def scored(self) -> NDArray[np.bool_]:
        """The pixels that count towards the scores of objects."""
        return (
            self.measured if self.objects is None else self.measured & (self.objects != NOT_SCORED)
        )

    @cached_property
    def metres(self) -> NDArray[np.float32]:
        """The depth in metres, NaN where there is none."""
        scale = self.camera.depth_scale or (1.0 if self.depth.dtype.kind == "f" else 0.001)
        return np.where(self.measured, self.depth * scale, np.nan).astype(np.float32)
