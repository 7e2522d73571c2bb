"""The things in a tote, in MuJoCo. Each part of a thing collides as its convex hull."""

from collections.abc import Sequence
from dataclasses import replace

import mujoco
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

from range_seg_ros.evaluation.everyday import Body
from range_seg_ros.evaluation.everyday.things import outermost
from range_seg_ros.evaluation.everyday.totes import Tote

_TIME_STEP = 0.003  # seconds
_DENSITY = 300.0  # kg/m3 of a hull; packaged goods are mostly air
_FRICTION = 0.6
_HULL_POINTS = 150
_WALL = 0.01  # metres, half of its thickness
_AT_REST = 0.01  # metres a second
_STEPS, _ROUNDS = 40, 12
_LIFT_SPEED = 0.4  # metres a second
_BACK_OFF = 0.03  # metres along the tool's axis, before it goes straight up
_ABOVE_RIM = 0.2  # metres
_SPRING, _TWIST = 60.0, 30.0  # radians a second, of the grip's give


class Physics:
    def __init__(self, tote: Tote, things: Sequence[Body]) -> None:
        self._tote, self._things = tote, {body.thing: body for body in things}
        self._compile()
        self._settle()

    @property
    def bodies(self) -> list[Body]:
        """The things that have not been picked, where they lie now."""
        return [replace(body, pose=self._pose(label)) for label, body in self._things.items()]

    def is_in_tote(self, thing: int) -> bool:
        return bool((np.abs(self._data.body(str(thing)).xipos[:2]) < self._tote.reach).all())

    def lift(self, thing: int, axis: NDArray, strength: float) -> bool:
        """Pull a thing out with at most so many newtons. If it comes, it is taken away.

        Its neighbours are pushed aside, or fall. A thing that is too heavy or wedged stays.
        """
        model, data = self._model, self._data
        body, fixed = data.body(str(thing)), model.body(str(thing))
        mass, dofs = fixed.mass[0], slice(fixed.dofadr[0], fixed.dofadr[0] + 6)
        start, turn = body.xipos.copy(), Rotation.from_matrix(body.ximat.reshape(3, 3).copy())
        rise = max(self._tote.height + _ABOVE_RIM - start[2], _BACK_OFF)
        for way in np.arange(0, _BACK_OFF + rise, _LIFT_SPEED * _TIME_STEP):
            goal = start + axis * min(way, _BACK_OFF) + (0, 0, max(way - _BACK_OFF, 0))
            axes, speed = body.ximat.reshape(3, 3), data.qvel[dofs]
            spin = body.xmat.reshape(3, 3) @ speed[3:]
            drift = speed[:3] + np.cross(spin, body.xipos - body.xpos)
            force = mass * (
                _SPRING**2 * (goal - body.xipos) - 2 * _SPRING * drift - model.opt.gravity
            )
            twist = _TWIST**2 * (turn * Rotation.from_matrix(axes).inv()).as_rotvec()
            body.xfrc_applied[:3] = force * min(1, strength / np.linalg.norm(force))
            body.xfrc_applied[3:] = axes @ (fixed.inertia * (axes.T @ (twist - 2 * _TWIST * spin)))
            mujoco.mj_step(model, data)
        held = bool(np.linalg.norm(goal - body.xipos) < _BACK_OFF)
        body.xfrc_applied[:] = 0
        if held:
            self._things = {other.thing: other for other in self.bodies if other.thing != thing}
            self._compile()
        self._settle()
        return held

    def _pose(self, thing: int) -> NDArray:
        body, pose = self._data.body(str(thing)), np.eye(4)
        pose[:3, :3], pose[:3, 3] = body.xmat.reshape(3, 3), body.xpos
        return pose

    def _settle(self) -> None:
        for _ in range(_ROUNDS if self._things else 0):
            mujoco.mj_step(self._model, self._data, _STEPS)
            if np.abs(self._data.qvel.reshape(-1, 6)[:, :3]).max() < _AT_REST:
                break
            self._data.qvel *= 0.5  # or round things roll for ever
        self._data.qvel[:] = 0
        mujoco.mj_forward(self._model, self._data)

    def _compile(self) -> None:
        spec = mujoco.MjSpec()
        spec.option.timestep, spec.option.iterations, spec.option.tolerance = _TIME_STEP, 10, 1e-4
        spec.memory = 64 * 2**20
        geom = spec.default.geom
        geom.density, geom.friction[0], geom.solref[0] = _DENSITY, _FRICTION, 0.01
        _add_tote(spec.worldbody, self._tote)
        for label, thing in self._things.items():
            turn = np.roll(Rotation.from_matrix(thing.pose[:3, :3]).as_quat(), 1)
            body = spec.worldbody.add_body(name=str(label), pos=thing.pose[:3, 3], quat=turn)
            body.add_freejoint()
            for number, part in enumerate(thing.parts):
                hull = outermost(part.mesh.points, _HULL_POINTS)
                if np.linalg.matrix_rank(hull - hull[0], tol=1e-4) == 3:  # not a mere sheet
                    mesh = spec.add_mesh(name=f"{label}_{number}", uservert=hull.ravel())
                    body.add_geom(type=mujoco.mjtGeom.mjGEOM_MESH, meshname=mesh.name)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        mujoco.mj_forward(self._model, self._data)


def _add_tote(world: mujoco.MjsBody, tote: Tote) -> None:
    """Four leaning slabs, on a plane at the height of its bottom."""
    world.add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=(0, 0, 1), pos=(0, 0, tote.floor))
    lean = np.arctan(tote.slope)
    for side in range(4):
        heading = Rotation.from_euler("z", side * np.pi / 2)
        turn = heading * Rotation.from_euler("y", lean)
        size = _WALL, tote.reach[1 - side % 2], tote.height / np.cos(lean) / 2
        foot = heading.apply((tote.half[side % 2], 0, tote.floor))
        world.add_geom(
            type=mujoco.mjtGeom.mjGEOM_BOX,
            size=size,
            pos=foot + turn.apply((_WALL, 0, size[2])),
            quat=np.roll(turn.as_quat(), 1),
        )
