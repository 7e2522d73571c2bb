"""What a perfect eye sees of a scene, and the light that falls on it."""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday import raster
from range_seg_ros.evaluation.everyday.poses import carry
from range_seg_ros.evaluation.everyday.scene import Soup


class Optics(NamedTuple):
    """A pinhole with square pixels."""

    focal: float
    width: int
    height: int
    off_center: tuple[float, float] = (0.0, 0.0)

    @property
    def lens(self) -> raster.Lens:
        right, down = self.off_center
        return float(self.focal), (self.width - 1) / 2 + right, (self.height - 1) / 2 + down


class Light(NamedTuple):
    """Images of what a lamp of unit strength at 1 m does to each pixel."""

    diffuse: NDArray
    highlight: NDArray
    column: NDArray  # where the lamp sees the pixel
    row: NDArray


class Sight:
    """Exact images from one pose, in its optical frame. Each is computed when first read."""

    def __init__(self, soup: Soup, pose: NDArray, optics: Optics, first_triangle: int = 0) -> None:
        self.soup, self.pose, self.optics = soup, pose, optics
        self._from_world = np.linalg.inv(pose).astype(np.float32)
        self._corners = carry(self._from_world, soup.points)
        self.inverse, self.triangles = raster.rasterise(
            self._corners, soup.triangles[first_triangle:], optics.lens, optics.width, optics.height
        )
        self.triangles += first_triangle

    @cached_property
    def depth(self) -> NDArray:
        return 1 / self.inverse

    @cached_property
    def rays(self) -> NDArray:
        """H x W x 3; each pixel's point at a depth of 1."""
        focal, cx, cy = self.optics.lens
        rays = np.ones((*self.inverse.shape, 3), np.float32)
        rays[..., 0] = (np.arange(self.optics.width) - cx) / focal
        rays[..., 1] = (np.arange(self.optics.height)[:, None] - cy) / focal
        return rays

    @cached_property
    def points(self) -> NDArray:
        return self.rays * self.depth[..., None]

    @property
    def normals(self) -> NDArray:
        return self._interpolated[0]

    @cached_property
    def parts(self) -> NDArray:
        return self.soup.parts.take(self.triangles)

    @cached_property
    def albedo(self) -> NDArray:
        """Linear RGB."""
        soup, footprints = self.soup, self.depth / np.float32(self.optics.focal)
        places = self._interpolated[1]
        return raster.paint(
            self.parts, places, footprints, soup.texels, soup.pictures, soup.finishes
        )

    @cached_property
    def finish(self) -> NDArray:
        """H x W x 4: gloss, polish, infrared and soaking, as in a Material."""
        return self.soup.finishes[:, 4:].copy().take(self.parts, 0)

    @cached_property
    def infrared(self) -> NDArray:
        """The albedo for a projector. Most dyes are pale in the near infrared."""
        return self.finish[..., 2] * (0.3 + 0.6 * self.albedo[..., 0])

    @cached_property
    def incidence(self) -> NDArray:
        """The cosine between each ray and its surface's normal."""
        along = np.einsum("ijk,ijk->ij", self.rays, self.normals)
        return np.abs(along) / np.sqrt(np.einsum("ijk,ijk->ij", self.rays, self.rays))

    def lit_by(self, lamp: "Sight", softness: float = 0.0) -> Light:
        """A lamp lights what it sees."""
        pose = self._from_world @ lamp.pose
        return Light(
            *raster.illuminate(
                self.points,
                self.normals,
                self.finish,
                pose,
                lamp.optics.lens,
                lamp.inverse,
                softness,
            )
        )

    @cached_property
    def _interpolated(self) -> tuple[NDArray, NDArray]:
        soup = self.soup
        normals = soup.normals @ self._from_world[:3, :3].T
        return raster.interpolate(
            self.triangles, self._corners, normals, soup.chart, soup.triangles, self.optics.lens
        )
