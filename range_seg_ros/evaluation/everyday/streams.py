"""Rendered recordings on the hard stereo sensor, in which things or the camera move."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday.frames import photograph, viewpoint
from range_seg_ros.evaluation.everyday.furniture import arm
from range_seg_ros.evaluation.everyday.layouts import random_scene
from range_seg_ros.evaluation.everyday.poses import at, turned
from range_seg_ros.evaluation.everyday.rigs import Rig, random_rig
from range_seg_ros.evaluation.everyday.scene import Scene
from range_seg_ros.evaluation.sample import Sample

FRAMES = 32


def picks(seed: int) -> Iterator[Sample]:
    """An arm reaches over the table, lifts one thing and carries it off. The camera is fixed."""
    scene, rig, pose = _set_up(seed)
    place = scene.things[1].pose[:3, 3]
    for frame in range(FRAMES):
        reach, lift = min(frame / 12, 1), max(frame - 15, 0) * np.array([0.008, 0, 0.005])
        hand = place + lift + (0.3 * (1 - reach), 0, 0.12 + 0.1 * (1 - reach))
        step = scene.moved(1, at(*lift)).plus(arm(base=place + np.array([0.7, 0.2, 0]), hand=hand))
        yield photograph(step, rig, pose, frame)


def belt(seed: int) -> Iterator[Sample]:
    """Everything on the table moves at 15 cm a second."""
    scene, rig, pose = _set_up(seed)
    for frame in range(FRAMES):
        step = scene
        for label in scene.things:
            step = step.moved(label, at(x=0.005 * (frame - FRAMES / 2)))
        yield photograph(step, rig, pose, frame)


def wrist(seed: int) -> Iterator[Sample]:
    """The camera circles the table and pans, at about a degree a frame each."""
    scene, rig, pose = _set_up(seed)
    middle = at(*scene.focus.center)
    for frame in range(FRAMES):
        orbit = middle @ turned(z=np.radians(frame)) @ np.linalg.inv(middle)
        yield photograph(scene, rig, orbit @ pose @ turned(y=0.1 * np.sin(frame / 5)), frame)


def _set_up(seed: int) -> tuple[Scene, Rig, NDArray]:
    scene, rig = random_scene(seed, "table"), random_rig(seed, "stereo", (640, 480))
    return scene, rig, viewpoint(scene, rig, seed)


STREAMS = {"picks": picks, "belt": belt, "wrist": wrist}
