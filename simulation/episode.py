"""Emptying one tote: look, choose a grasp, try it, and keep the score."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from simulation import gripper
from simulation.cell import Cell, Frame
from simulation.gripper import Hold, Outcome

SUCTION = 0  # `tool` in the example's table of grasps
_EMPTY_LOOKS = 3  # frames in a row without an object that end the work
_PATIENCE = 12  # frames in a row without a pick after which the robot gives up
_SAME_PLACE = 0.01  # metres
_SAME_TROUBLE = 0.05  # metres within which a failure makes other grasps less attractive


class Answer(NamedTuple):
    """What comes back for a frame."""

    object_count: int
    objects: NDArray  # the image of ids, for the video
    grasps: NDArray  # the example's table


class Step(NamedTuple):
    frame: Frame
    answer: Answer
    grasp: np.void | None = None
    outcome: Outcome | None = None


class Robot:
    """Decides by the answers alone, and by whether its gripper came back holding something."""

    def __init__(self) -> None:
        self._failures: list[np.void] = []
        self._empty_looks = self._idle_looks = 0

    @property
    def sees_nothing(self) -> bool:
        return self._empty_looks >= _EMPTY_LOOKS

    @property
    def gives_up(self) -> bool:
        return self._idle_looks >= _PATIENCE

    def choose(self, answer: Answer) -> np.void | None:
        self._empty_looks = 0 if answer.object_count else self._empty_looks + 1
        self._idle_looks += 1
        grasps = answer.grasps
        worth = grasps["quality"] * np.where(grasps["covered"], 0.2, 1)
        for failure in self._failures:
            distance = np.linalg.norm(_position(grasps) - _position(failure), axis=-1)
            near = (grasps["tool"] == failure["tool"]) * np.array(
                [distance < _SAME_PLACE, distance < _SAME_TROUBLE]
            )
            worth *= np.select(list(near), [0.02, 0.3], 1)
        return grasps[worth.argmax()] if len(grasps) else None

    def learn(self, grasp: np.void, holds_something: bool) -> None:
        if holds_something:
            self._idle_looks = 0
        else:
            self._failures.append(grasp)


def empty_tote(cell: Cell, robot: Robot, ask: Callable[[Frame], Answer]) -> Iterator[Step]:
    while not (robot.sees_nothing or robot.gives_up):
        frame = cell.photograph()
        answer = ask(frame)
        grasp = robot.choose(answer)
        if grasp is None:
            yield Step(frame, answer)
        else:
            outcome = attempt(cell, grasp)
            robot.learn(grasp, outcome is Outcome.PICKED)
            yield Step(frame, answer, grasp, outcome)


def attempt(cell: Cell, grasp: np.void) -> Outcome:
    pose = cell.camera_pose @ pose_of(grasp)
    if grasp["tool"] == SUCTION:
        hold = gripper.suck(cell.scene, pose)
    else:
        hold = gripper.pinch(cell.scene, pose, float(grasp["opening"]))
    if not isinstance(hold, Hold):
        return hold
    is_out = cell.physics.lift(hold.thing, pose[:3, 2], hold.strength)
    return Outcome.PICKED if is_out else Outcome.DROPPED


def pose_of(grasp: np.void) -> NDArray:
    """From the tool's frame to the camera's."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_quat([grasp[f"q{axis}"] for axis in "xyzw"]).as_matrix()
    pose[:3, 3] = _position(grasp)
    return pose


def _position(grasps: NDArray | np.void) -> NDArray:
    return np.stack([grasps[axis] for axis in "xyz"], axis=-1)
