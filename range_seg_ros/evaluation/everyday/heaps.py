"""Heaps that MuJoCo has settled. Each part of a thing collides as its convex hull."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from range_seg_ros.evaluation.everyday.poses import at, carry, turned
from range_seg_ros.evaluation.everyday.scene import Body
from range_seg_ros.evaluation.everyday.things import Thing, outermost, resting

_USUAL_LENGTH = 0.15  # metres; things are simulated at about this size, so one time step suits all
_TIME_STEP = 0.004  # seconds
_STEPS, _ROUNDS = 50, 9
_TOSS = (0.15, 0.15, 0, 2, 2, 2)  # m/s and rad/s; things that fall straight pile up in towers
_AT_REST = 0.03  # metres a second
_THINNEST = 0.003  # metres; flatter hulls are thickened
_HULL_POINTS = 26


def settled(
    rng: Generator, things: Sequence[Thing], half: Sequence[float], slope: float | None = None
) -> list[Body]:
    """Drop things on an area of z = 0 with these half sides, within walls if they have a `slope`.

    The slope is how far a wall leans out for each metre of height.
    """
    try:
        import mujoco
    except ImportError:
        raise ImportError("heaps need MuJoCo: pip install mujoco") from None

    if not things:
        return []
    scale = _USUAL_LENGTH / np.median([np.ptp(thing.hull, axis=0).max() for thing in things])
    assets: list[str] = []
    bodies = []
    for thing, pose in zip(things, _above_each_other(rng, things, half), strict=True):
        geoms = ""
        for part in thing.parts:
            hull = _thick(scale * outermost(part.mesh.points, _HULL_POINTS))
            geoms += f'<geom type="mesh" mesh="m{len(assets)}"/>'
            assets.append(f'<mesh name="m{len(assets)}" vertex="{_text(hull)}"/>')
        turn = np.roll(Rotation.from_matrix(pose[:3, :3]).as_quat(), 1)
        place = f'pos="{_text(scale * pose[:3, 3])}" quat="{_text(turn)}"'
        bodies.append(f"<body {place}><freejoint/>{geoms}</body>")
    planes = ['<geom type="plane" size="0 0 1"/>']
    for outward in [] if slope is None else np.vstack([np.eye(3)[:2], -np.eye(3)[:2]]):
        foot, normal = _text(scale * outward * (*half, 0)), _text((0, 0, slope) - outward)
        planes.append(f'<geom type="plane" size="0 0 1" pos="{foot}" zaxis="{normal}"/>')
    model = mujoco.MjModel.from_xml_string(
        f'<mujoco><option timestep="{_TIME_STEP}" iterations="8" tolerance="1e-4"/>'
        '<size memory="64M"/><default><geom friction="0.6" solref="0.01 1"/></default>'
        f"<asset>{''.join(assets)}</asset>"
        f"<worldbody>{''.join(planes + bodies)}</worldbody></mujoco>"
    )
    data = mujoco.MjData(model)
    data.qvel[:] = (rng.normal(0, 1, (len(things), 6)) * _TOSS).ravel()
    for _ in range(_ROUNDS):
        mujoco.mj_step(model, data, _STEPS)
        if np.abs(data.qvel.reshape(-1, 6)[:, :3]).max() < _AT_REST:
            break
        data.qvel *= 0.3  # or round things roll for ever
    poses = np.tile(np.eye(4), (len(things), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = data.xmat[1:].reshape(-1, 3, 3), data.xpos[1:] / scale
    return [Body(thing.parts, pose) for thing, pose in zip(things, poses, strict=True)]


def _above_each_other(
    rng: Generator, things: Sequence[Thing], half: Sequence[float]
) -> list[NDArray]:
    """Poses from which to drop the things: as low as their bounding boxes allow."""
    poses, boxes = [], np.zeros((0, 2, 3))
    for thing in things:
        pose = turned(*rng.normal(0, 0.25, 2)) @ at(yaw=rng.uniform(0, 7))
        pose = pose @ resting(thing, rng, rng.random() < 2.5 * thing.kind.toppled)
        points = carry(pose, thing.hull)
        box = np.array([points.min(0), points.max(0)])
        free = (np.asarray(half) - np.ptp(box, axis=0)[:2] / 2).clip(0)
        places = rng.uniform(-1, 1, (3, 2)) * free - box.mean(0)[:2]
        low, high = (places[:, None] + corner[:2] for corner in box)
        over = ((low < boxes[:, 1, :2]) & (high > boxes[:, 0, :2])).all(2)
        floors = (over * boxes[:, 1, 2]).max(1, initial=0)
        shift = np.append(places[floors.argmin()], floors.min() - box[0, 2] + 0.002)
        poses.append(at(*shift) @ pose)
        boxes = np.concatenate([boxes, [box + shift]])
    return poses


def _thick(hull: NDArray) -> NDArray:
    _, spreads, axes = np.linalg.svd(hull - hull.mean(0), full_matrices=False)
    if len(hull) > 3 and spreads[-1] > _THINNEST:
        return hull
    return np.vstack([hull + side * axes[-1] * _THINNEST / 2 for side in (1, -1)])


def _text(numbers: NDArray) -> str:
    return " ".join(f"{number:.5f}" for number in np.ravel(numbers).tolist())
