"""What the pipeline returns for one frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import overload

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.frame import Frame
from range_seg_ros.noise import Noise
from range_seg_ros.surfaces.table import KINDS


@dataclass(frozen=True, eq=False)
class Surface:
    """One connected surface, in the camera's optical frame and in metres.

    `normal` is a unit vector that faces the camera, and `normal . p + offset = 0` is the plane
    through the centroid; on a curved surface it is the mean normal. `rms` is the distance of the
    measured points from the fitted shape. Cylinders and spheres have `radius` and `center`, and
    cylinders `axis`; elsewhere these are None.
    """

    label: int
    kind: str
    pixels: int
    area: float
    centroid: NDArray[np.float64]
    normal: NDArray[np.float64]
    offset: float
    rms: float
    radius: float | None
    center: NDArray[np.float64] | None
    axis: NDArray[np.float64] | None


class Surfaces(Sequence[Surface]):
    """A frame's surfaces, largest first. `table` holds the same numbers as a structured array."""

    def __init__(self, table: NDArray) -> None:
        self.table = table

    def __len__(self) -> int:
        return len(self.table)

    def __iter__(self) -> Iterator[Surface]:
        return (self[i] for i in range(len(self)))

    @overload
    def __getitem__(self, index: int) -> Surface: ...
    @overload
    def __getitem__(self, index: slice) -> list[Surface]: ...
    def __getitem__(self, index: int | slice) -> Surface | list[Surface]:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        label, code, pixels, area, centroid, normal, offset, rms, radius, center, axis, _ = (
            self.table[index].item()
        )
        kind = KINDS[code]
        is_round = kind in ("cylinder", "sphere")
        return Surface(
            label,
            kind,
            pixels,
            area,
            centroid,
            normal,
            offset,
            rms,
            radius if is_round else None,
            center if is_round else None,
            axis if kind == "cylinder" else None,
        )

    def __repr__(self) -> str:
        return f"<{len(self)} surfaces>"


class Result:
    """The outputs for one frame. Those that are properties are computed when first read."""

    def __init__(
        self,
        frame: Frame,
        noise: Noise,
        labels: NDArray[np.uint16],
        boundaries: NDArray[np.uint8],
        table: NDArray,
    ) -> None:
        self.frame = frame
        self.noise = noise
        self.labels = labels
        self.boundaries = boundaries
        self.surfaces = Surfaces(table)
