"""A rig: a colour camera, and a depth sensor whose output is registered to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import distance_transform_edt

from range_seg_ros.camera import Camera
from range_seg_ros.evaluation.everyday.chance import clouds, pick, spread, weighted
from range_seg_ros.evaluation.everyday.color import ColorCamera
from range_seg_ros.evaluation.everyday.poses import at, turned
from range_seg_ros.evaluation.everyday.raster import register
from range_seg_ros.evaluation.everyday.scanners import Industrial, TimeOfFlight
from range_seg_ros.evaluation.everyday.sight import Optics, Sight
from range_seg_ros.evaluation.everyday.speckle import Stereo, StructuredLight

_SIZES = {
    (640, 480): 14,
    (848, 480): 2,
    (640, 360): 1,
    (1280, 720): 2.5,
    (512, 384): 1,
    (424, 240): 0.5,
}


class Sensor(Protocol):
    def measure(self, eye: Sight, rng: Generator) -> NDArray:
        """Metres, with 0 for no depth."""


class _Family(NamedTuple):
    share: float  # of the mix
    sensor: Callable[[Generator], Sensor]
    focal: tuple[float, float]  # of the depth's own eye, in pixels
    offset: tuple[float, float]  # metres between that eye and the colour camera
    nearest: float  # metres


SENSORS = {
    "stereo": _Family(0.55, Stereo.random, (380, 680), (0.012, 0.035), 0.28),
    "structured": _Family(0.26, StructuredLight.random, (560, 590), (0.022, 0.028), 0.58),
    "industrial": _Family(0.13, Industrial.random, (0, 0), (0, 0), 0.2),
    "tof": _Family(0.06, TimeOfFlight.random, (360, 510), (0.03, 0.05), 0.4),
}


@dataclass(frozen=True, eq=False)
class Rig:
    """Everything about a camera that stays the same from frame to frame."""

    name: str
    seed: int
    optics: Optics  # of the colour camera, on whose grid everything is given
    color: ColorCamera
    sensor: Sensor
    depth_optics: Optics
    mount: NDArray | None  # from the depth's eye to the colour camera's; None if they are one
    calibration_error: NDArray  # by which the registration is off
    warp: float  # a slow error of inverse depth across the image, in 1/m
    fills_holes: bool
    nearest: float  # metres; viewpoints keep this far from what they look at
    farthest: float  # metres; depth beyond is cut off
    depth_scale: float

    @property
    def camera(self) -> Camera:
        focal, cx, cy = self.optics.lens
        return Camera(focal, focal, cx, cy, depth_scale=self.depth_scale)

    def depth(self, sight: Sight, rng: Generator) -> NDArray[np.uint16]:
        """What the driver gives when the colour camera has this sight."""
        if self.mount is None:
            depth = self.sensor.measure(sight, rng)
        else:
            eye = Sight(sight.soup, sight.pose @ self.mount, self.depth_optics)
            own = self.sensor.measure(eye, rng).astype(np.float32)
            own /= 1 + self.warp * own * clouds(np.random.default_rng(self.seed), own.shape, 250)
            believed, optics = self.calibration_error @ self.mount, self.optics
            depth = register(
                own, eye.optics.lens, believed, optics.lens, optics.width, optics.height
            )
        if self.fills_holes and depth.any():
            depth = _filled(depth.astype(np.float32))
        units = np.rint(depth / self.depth_scale)
        return (units * ((depth > 0) & (depth < self.farthest) & (units < 65535))).astype(np.uint16)


def random_rig(seed: int, sensor: str | None = None, size: tuple[int, int] | None = None) -> Rig:
    """A camera of one of the SENSORS, with this width and height. What is left out is drawn."""
    rng = np.random.default_rng([seed, 1])
    drawn = weighted(rng, {name: family.share for name, family in SENSORS.items()})
    drawn_size = weighted(rng, _SIZES)
    name, (width, height) = sensor or drawn, size or drawn_size
    if name not in SENSORS:
        raise ValueError(f"there is no sensor {name!r}; choose from {', '.join(SENSORS)}")
    family = SENSORS[name]
    zoom = weighted(
        rng, {rng.uniform(1.08, 1.32): 7, rng.uniform(0.75, 1.08): 1.5, rng.uniform(1.32, 2.3): 1.5}
    )
    optics = Optics(zoom * height, width, height, (rng.normal(0, 5), rng.normal(0, 5)))
    depth_optics, mount = optics, None
    if family.offset[1]:
        focal = min(rng.uniform(*family.focal), 1.1 * optics.focal)
        # Only the part of its view that the colour camera shares is rendered. Some fall short.
        scale = focal / optics.focal * (1.12 if rng.random() < 0.7 else rng.uniform(0.92, 1.1))
        depth_optics = Optics(focal, int(width * scale) + 16, int(height * scale))
        mount = at(x=rng.uniform(*family.offset) * pick(rng, (1, 1, -1)))
    pixels_off = spread(rng, 0.2, 1.2) if rng.random() < 0.75 else spread(rng, 1.2, 3.5)
    error = turned(*rng.normal(0, pixels_off / optics.focal, 3))
    return Rig(
        name,
        seed,
        optics,
        ColorCamera.random(rng),
        family.sensor(rng),
        depth_optics,
        mount,
        error,
        warp=spread(rng, 3e-4, 2.5e-3),
        fills_holes=rng.random() < 0.08,
        nearest=family.nearest,
        farthest=10.0 if rng.random() < 0.85 else spread(rng, 1.4, 4),
        depth_scale=1e-4 if name == "industrial" or rng.random() < 0.12 else 1e-3,
    )


def _filled(depth: NDArray) -> NDArray:
    """Each hole takes its nearest depth, smoothed, as inpainting leaves it."""
    nearest = distance_transform_edt(depth <= 0, return_distances=False, return_indices=True)
    return np.where(depth > 0, depth, cv2.blur(depth[tuple(nearest)], (7, 7)))
