"""Frames of a scene, with their truth."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday.chance import spread
from range_seg_ros.evaluation.everyday.layouts import random_scene
from range_seg_ros.evaluation.everyday.poses import looking_at, turned
from range_seg_ros.evaluation.everyday.raster import FARTHEST
from range_seg_ros.evaluation.everyday.rigs import Rig, random_rig
from range_seg_ros.evaluation.everyday.scene import Scene
from range_seg_ros.evaluation.everyday.sight import Optics, Sight
from range_seg_ros.evaluation.rendering.truth import connected_faces, occluding_pixels
from range_seg_ros.evaluation.sample import Sample

_FARTHEST_VIEW = 5.0  # metres
_OVERHEAD = 60  # degrees of elevation
_TRIES = 20
_BOUNDARY_TOLERANCE = {"industrial": 2}  # pixels
_FATTENED = 4  # pixels by which the other sensors and their registration move an outline


def everyday(seed: int, layout: str | None = None, sensor: str | None = None) -> Sample:
    """One frame of the whole mix: a random scene, through a random camera, from a random place."""
    return next(views(seed, 1, layout, sensor))


def views(
    seed: int, count: int, layout: str | None = None, sensor: str | None = None
) -> Iterator[Sample]:
    """Unrelated frames of one scene, each through another camera. The first is `everyday`'s."""
    scene = random_scene(seed, layout)
    for view in range(count):
        view_seed = seed + (view << 32)
        rig = random_rig(view_seed, sensor)
        sample = photograph(scene, rig, viewpoint(scene, rig, view_seed))
        yield replace(sample, name=f"{seed:05d}_{view}_{scene.name}_{rig.name}")


def viewpoint(scene: Scene, rig: Rig, seed: int) -> NDArray:
    """A pose from which the rig sees the scene's focus, with nothing close before its lens."""
    rng = np.random.default_rng([seed, 2])
    focus, optics = scene.focus, rig.optics
    glimpse = Optics(optics.focal / 16, optics.width // 16 + 4, optics.height // 16 + 4)
    filling = focus.radius * optics.focal / (np.sqrt(optics.width * optics.height) / 2)
    tried = []
    for _ in range(_TRIES):
        distance = np.clip(
            filling * spread(rng, 0.8, 1.45),
            rig.nearest + 0.5 * focus.radius,
            min(_FARTHEST_VIEW, 0.7 * rig.farthest),
        )
        azimuth, elevation = rng.uniform(*focus.azimuth), min(rng.uniform(*focus.elevation), 90)
        if elevation > _OVERHEAD and rng.random() < 0.5:  # such cameras are often mounted square
            azimuth = 90 * round(azimuth / 90) + rng.normal(0, 3)
        target = focus.center + rng.normal(0, 0.11 * focus.radius, 3) * (1, 1, 0.3)
        pose = looking_at(target, distance, *np.radians([azimuth, elevation]))
        pose = pose @ turned(z=rng.normal(0, 0.04 if rng.random() < 0.85 else 0.4))
        depth = Sight(scene.soup, pose, glimpse).depth
        clear = (depth > max(0.35 * distance, 0.9 * rig.nearest)) & (depth < 0.9 * FARTHEST)
        tried.append((clear.mean() - (np.median(depth) < 0.65 * distance), pose))
        if tried[-1][0] > 0.97:
            break
    return max(tried, key=lambda attempt: attempt[0])[1]


def photograph(scene: Scene, rig: Rig, pose: NDArray, frame: int = 0) -> Sample:
    """One frame with all of its truth. Each `frame` has its own noise, and 0 starts a sequence."""
    rng = np.random.default_rng([rig.seed, 3, frame])
    soup = scene.soup
    sight = Sight(soup, pose, rig.optics)
    depth, faces = rig.depth(sight, rng), soup.faces.take(sight.triangles)
    surfaces, face_of = connected_faces(faces, depth > 0)
    rays, normals = (np.moveaxis(vectors, 2, 0) for vectors in (sight.rays, sight.normals))
    return Sample(
        name=f"{scene.name}_{rig.name}_{frame:05d}",
        depth=depth,
        camera=rig.camera,
        surfaces=surfaces,
        curved=frozenset(label for label, face in face_of.items() if not soup.flat[face]),
        objects=soup.things.take(sight.parts),
        boundary=occluding_pixels(rays, sight.depth, normals, sight.triangles),
        boundary_tolerance=_BOUNDARY_TOLERANCE.get(rig.name, _FATTENED),
        exact_depth=sight.depth,
        exact_normals=sight.normals,
        pose=pose,
        starts_sequence=frame == 0,
        color=rig.color.picture(scene, sight, rng),
        roles=soup.roles.take(faces),
    )
