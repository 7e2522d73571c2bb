"""Depth frames of a scene, with their truth or without."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.evaluation.rendering.casting import View, cast
from range_seg_ros.evaluation.rendering.sensors import SENSORS
from range_seg_ros.evaluation.rendering.tabletop import Scene
from range_seg_ros.evaluation.rendering.truth import occluding_pixels, true_surfaces
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.sensing.rays import pixel_rays

VGA = (640, 480)
_FOCAL_PER_WIDTH = 0.875  # a 60 degree view
_MILLIMETRE = 0.001
_NOISY_TOLERANCE = 2  # pixels; the sensor models move edges by up to this much


def camera_for(size: tuple[int, int] = VGA) -> Camera:
    """The camera that takes frames of this width and height, in millimetres."""
    width, height = size
    focal = _FOCAL_PER_WIDTH * width
    return Camera(focal, focal, (width - 1) / 2, (height - 1) / 2, depth_scale=_MILLIMETRE)


def render(
    scene: Scene, sensor: str = "structured", size: tuple[int, int] = VGA, angle: float = 0.0
) -> Sample:
    """One frame with all of its truth, after the camera has orbited by `angle` degrees."""
    view, depth = _measure(scene, sensor, size, angle)
    surfaces, shapes = true_surfaces(view, depth > 0)
    return Sample(
        name=f"{sensor}_{scene.seed:03d}_{angle:05.1f}",
        depth=depth,
        camera=camera_for(size),
        surfaces=surfaces,
        curved=frozenset(label for label, shape in shapes.items() if shape.kind != "plane"),
        shapes=shapes,
        objects=view.things[view.face],
        boundary=occluding_pixels(view.directions, view.depth, view.normals, view.face),
        boundary_tolerance=0 if sensor == "ideal" else _NOISY_TOLERANCE,
        exact_depth=view.depth,
        exact_normals=np.moveaxis(view.normals, 0, 2),
    )


def orbit(
    scene: Scene, frames: int, sensor: str = "structured", size: tuple[int, int] = VGA
) -> Iterator[Sample]:
    """Frames from a camera that circles the table at one degree a frame, with poses."""
    for angle in range(frames):
        sample = render(scene, sensor, size, angle)
        yield replace(sample, pose=scene.pose(angle), starts_sequence=angle == 0)


def swaying_loop(
    scene: Scene, frames: int, sensor: str = "structured", size: tuple[int, int] = VGA
) -> Iterator[NDArray[np.uint16]]:
    """Depth alone, from a camera that swings there and back at up to one degree a frame."""
    for phase in 2 * np.pi * np.arange(frames) / frames:
        yield _measure(scene, sensor, size, frames / (2 * np.pi) * np.sin(phase))[1]


def _measure(
    scene: Scene, sensor: str, size: tuple[int, int], angle: float
) -> tuple[View, NDArray[np.uint16]]:
    camera = camera_for(size)
    view = cast(scene.parts, scene.pose(angle), pixel_rays(camera, (size[1], size[0])))
    rng = np.random.default_rng([scene.seed, round(1000 * (angle % 360))])
    return view, np.rint(SENSORS[sensor](view, camera.fx, rng) / _MILLIMETRE).astype(np.uint16)
