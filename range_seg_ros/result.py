"""What the pipeline returns for one frame."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import overload

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.config import Config
from range_seg_ros.kernels.arrays import ByteImage, Ints, LabelImage, Records
from range_seg_ros.kernels.records import copied
from range_seg_ros.objects.roles import find_roles
from range_seg_ros.scene.covariance import plane_covariances
from range_seg_ros.scene.edges import classify_edges
from range_seg_ros.scene.fitted_depth import fitted_depth
from range_seg_ros.scene.fitted_surfaces import FittedSurfaces, fitted_surfaces
from range_seg_ros.scene.normals import fitted_normals
from range_seg_ros.scene.objects import (
    Painted,
    SceneObject,
    list_objects,
    moves_outlines,
    paint_objects,
)
from range_seg_ros.scene.outlines import Outline, plane_outlines
from range_seg_ros.scene.points import measured_points
from range_seg_ros.scene.preview import draw_preview
from range_seg_ros.scene.runs import Runs, label_runs
from range_seg_ros.scene.slabs import slab_boxes
from range_seg_ros.surfaces.table import KINDS, ROLES
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.background import Background
from range_seg_ros.tracking.changes import find_changes
from range_seg_ros.tracking.deferred import Deferred
from range_seg_ros.tracking.objects import FoundObjects
from range_seg_ros.tracking.surfaces import FoundSurfaces

_NUMBERS = ("label", "kind", "pixels", "area", "offset", "rms", "radius")
_VECTORS = ("centroid", "normal", "center", "axis")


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
    _among: "Surfaces" = field(repr=False)

    @property
    def role(self) -> str:
        """The part that it plays in the scene: support, wall, object or other."""
        return self._among.roles[self.label]

    @property
    def outline(self) -> Outline | None:
        """A plane's border as a polygon with holes. None for other kinds."""
        return self._among.outlines.get(self.label)

    @property
    def covariance(self) -> NDArray[np.float64] | None:
        """4 x 4, of a plane's normal and offset. None for other kinds."""
        return self._among.covariances.get(self.label)


class Surfaces(Sequence[Surface]):
    """A frame's surfaces, largest first. `table` holds the same numbers as a structured array."""

    def __init__(
        self,
        rows: Records,
        labels: LabelImage,
        view: View,
        found: FoundSurfaces,
        objects: Deferred[FoundObjects],
    ) -> None:
        self._rows, self._labels, self._view = rows, labels, view
        self._found, self._objects = found, objects

    @cached_property
    def table(self) -> Records:
        _, things, ids = self._objects.get()
        roles = find_roles(self._found.partition.graph.nodes, ids[things.thing_of], things.up)
        table = copied(self._rows)
        table["role"] = roles[self._nodes]
        return table

    @cached_property
    def roles(self) -> dict[int, str]:
        """The role of each surface, by label."""
        return {label: ROLES[role] for label, role in self.table[["label", "role"]].tolist()}

    @cached_property
    def outlines(self) -> dict[int, Outline]:
        """The outline of each plane, by label."""
        return plane_outlines(self._runs, self._rows, self._view.given.rays)

    @cached_property
    def covariances(self) -> dict[int, NDArray[np.float64]]:
        """The covariance of each plane, by label."""
        flat = self._rows["kind"] == KINDS.index("plane")
        planes, fits = self._rows[flat], self._found.shapes.fits[self._nodes[flat]]
        matrices = plane_covariances(planes, fits, self._view.cell_map.noise)
        return dict(zip(planes["label"].tolist(), matrices, strict=True))

    @cached_property
    def slabs(self) -> Records:
        """For each row of the table, a BOX that has a size if the surface is a support or wall."""
        return slab_boxes(self._view.given, self._runs, self.table, self._objects.get().things.up)

    @cached_property
    def _runs(self) -> Runs:
        return label_runs(self._labels, self._rows["label"].copy())

    @cached_property
    def _nodes(self) -> Ints:
        """The place of each row among the surfaces that were found."""
        by_id = self._found.ids.argsort().astype(np.int32)
        return by_id[self._found.ids.searchsorted(self._rows["label"], sorter=by_id)]

    @cached_property
    def _fitted(self) -> FittedSurfaces:
        return fitted_surfaces(self._view, self._found, self._nodes, self._runs)

    def __len__(self) -> int:
        return len(self._rows)

    def __iter__(self) -> Iterator[Surface]:
        return self._made_from(self._rows)

    @overload
    def __getitem__(self, index: int) -> Surface: ...
    @overload
    def __getitem__(self, index: slice) -> list[Surface]: ...
    def __getitem__(self, index: int | slice) -> Surface | list[Surface]:
        if isinstance(index, slice):
            return list(self._made_from(self._rows[index]))
        row = range(len(self))[index]
        return next(self._made_from(self._rows[row : row + 1]))

    def _made_from(self, rows: Records) -> Iterator[Surface]:
        numbers = (rows[name].tolist() for name in _NUMBERS)
        for row in zip(*numbers, *(rows[name] for name in _VECTORS), strict=True):
            label, code, size, area, offset, rms, radius, centroid, normal, center, axis = row
            kind = KINDS[code]
            is_round = kind in ("cylinder", "sphere")
            yield Surface(
                label,
                kind,
                size,
                area,
                centroid,
                normal,
                offset,
                rms,
                radius if is_round else None,
                center if is_round else None,
                axis if kind == "cylinder" else None,
                self,
            )

    def __repr__(self) -> str:
        return f"<{len(self)} surfaces>"


class Result:
    """The outputs for one frame. Those that are properties are computed when first read."""

    def __init__(
        self,
        view: View,
        labels: LabelImage,
        boundaries: ByteImage,
        rows: Records,
        found: tuple[FoundSurfaces, Deferred[FoundObjects], Background],
        config: Config,
    ) -> None:
        self.observation, self._view, self._config = view.given, view, config
        self._surfaces, self._objects, self._background = found
        self.labels = labels
        self.boundaries = boundaries
        self.surfaces = Surfaces(rows, labels, view, self._surfaces, self._objects)

    @cached_property
    def up(self) -> NDArray[np.float64]:
        """A unit vector: from the pose if there is one, else from the scene."""
        return self._objects.get().things.up.copy()

    @cached_property
    def objects(self) -> LabelImage:
        """One id for each thing that could be picked up. 0: table, bin, floor, wall or no depth."""
        return self._painted.image

    @cached_property
    def _painted(self) -> Painted:
        return paint_objects(self._view, self._surfaces.facet_image, self._objects.get())

    @cached_property
    def object_list(self) -> list[SceneObject]:
        """The objects with their surfaces, supports and boxes, largest first."""
        found = self._objects.get()
        is_moved = moves_outlines(self._view, found)
        return list_objects(found, self._painted.pixels if is_moved else None)

    @cached_property
    def changes(self) -> ByteImage:
        """For a camera that stands still: 1 where something has come, 2 where it has gone."""
        return find_changes(self._view, self._background)

    @cached_property
    def edges(self) -> ByteImage:
        """A `scene.edges.Edge` per pixel."""
        min_step = self._config.boundary_min_step
        return classify_edges(
            self.observation, self.labels, self.boundaries, self._surfaces, min_step
        )

    @cached_property
    def fitted_depth(self) -> NDArray[np.float32]:
        """Metres, moved onto the fitted surfaces; NaN where unknown."""
        return fitted_depth(self._view, self.labels, self.boundaries, self.surfaces._fitted)

    @cached_property
    def normals(self) -> NDArray[np.float32]:
        """H x W x 3 unit normals of the fitted surfaces; NaN where there is none."""
        return fitted_normals(self.surfaces._fitted)

    @cached_property
    def points(self) -> NDArray[np.float32]:
        """H x W x 3 measured points in metres; NaN where there is no depth."""
        return measured_points(self.observation)

    @cached_property
    def preview(self) -> NDArray[np.uint8]:
        """An RGB picture: shaded surfaces in steady colours, boundaries on top."""
        return draw_preview(self.observation.inverse, self.surfaces._fitted, self.boundaries)
