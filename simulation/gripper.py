"""A suction cup and a pair of jaws, which meet the true meshes of the scene.

A tool comes in along its z axis and stops at the first touch. So an exact height map along that
axis decides what it touches, and whether it gets hold of it.
"""

from enum import Enum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday import Scene
from range_seg_ros.evaluation.everyday.poses import at, turned
from range_seg_ros.evaluation.everyday.sight import Optics, Sight

# Metres. The example that plans the grasps is told these, as a real cell's would be.
CUP = {"radius": 0.0075, "tube_length": 0.15, "body_radius": 0.03}
JAWS = {
    "max_opening": 0.085,
    "finger_width": 0.014,
    "finger_thickness": 0.006,
    "finger_length": 0.08,
    "palm_width": 0.04,
}
_STROKE = 0.01  # metres before or behind the pose at which the sprung cup still lands
_LIP = 0.001  # metres by which the cup's lip follows an uneven surface, to either side
_BELLOWS = np.radians(30)
_VACUUM = 60e3  # pascals
_PAD_FRICTION, _SQUEEZE = 0.8, 20.0  # and newtons
_LEAST_BITE = 0.003  # metres of a finger's length that must meet the thing
_CELL, _CELLS = 0.0005, 240  # of the height map: metres, and how many a side
_EYE = 5.0  # metres; from so far the rays are as good as parallel


class Outcome(str, Enum):
    PICKED = "picked"
    ON_TOTE = "on the tote"  # or on anything else that is no thing
    MISSED = "missed"  # the thing is not where the tool stops or closes
    HIT_TOTE = "hit the tote"
    HIT_THING = "hit a thing"
    NO_SEAL = "no seal"
    SLIPPED = "slipped"
    DROPPED = "dropped"  # too heavy, or wedged


class Hold(NamedTuple):
    thing: int
    strength: float  # newtons


class _Map(NamedTuple):
    """Images in the tool's frame."""

    x: NDArray
    y: NDArray
    z: NDArray
    things: NDArray

    def collision(self, touched: NDArray) -> Outcome | None:
        if not touched.any():
            return None
        return Outcome.HIT_THING if self.things[touched].all() else Outcome.HIT_TOTE


def suck(scene: Scene, pose: NDArray) -> Hold | Outcome:
    """The pose is that of the cup's lip."""
    _, _, z, things = seen = _height_map(scene, pose)
    off_axis = np.hypot(seen.x, seen.y)
    center = off_axis.argmin()
    thing, landing = int(things.flat[center]), z.flat[center]
    if not thing:
        return Outcome.ON_TOTE
    under = off_axis < CUP["radius"]
    tube = under & (z > landing + _LIP) & ((things != thing) | (z > landing + _STROKE))
    body = (off_axis < CUP["body_radius"]) & (z > landing + CUP["tube_length"])
    if hit := seen.collision(tube | body):
        return hit
    if abs(landing) > _STROKE:
        return Outcome.HIT_THING if landing > 0 else Outcome.MISSED
    lip = under & (off_axis > CUP["radius"] - 2 * _CELL)
    plan = np.column_stack([seen.x[lip], seen.y[lip], np.ones(lip.sum())])
    plane = np.linalg.lstsq(plan, z[lip], rcond=None)[0]
    is_even = np.abs(plan @ plane - z[lip]).max() <= _LIP
    if not is_even or (things[lip] != thing).any() or np.hypot(*plane[:2]) > np.tan(_BELLOWS):
        return Outcome.NO_SEAL
    return Hold(thing, _VACUUM * np.pi * CUP["radius"] ** 2)


def pinch(scene: Scene, pose: NDArray, opening: float) -> Hold | Outcome:
    """The pose is midway between the fingertips, which close along its x axis."""
    x, y, z, things = seen = _height_map(scene, pose)
    half, thickness = min(opening, JAWS["max_opening"]) / 2, JAWS["finger_thickness"]
    strip = np.abs(y) < JAWS["finger_width"] / 2
    between = strip & (np.abs(x) < half)
    if not things[between].any():
        return Outcome.ON_TOTE
    fingers = strip & ~between & (np.abs(x) < half + thickness) & (z > 0)
    palm = (np.abs(x) < JAWS["max_opening"] / 2 + thickness) & (np.abs(y) < JAWS["palm_width"] / 2)
    if hit := seen.collision(fingers | (palm & (z > JAWS["finger_length"]))):
        return hit
    caught = between & (z > 0)
    if not caught.any():
        return Outcome.MISSED
    touched = {int(things[caught][(side * x[caught]).argmax()]) for side in (1, -1)}
    if 0 in touched:
        return Outcome.ON_TOTE
    thing = touched.pop()
    own = np.where(between & (things == thing), z, -np.inf)[strip.any(axis=1)]
    if touched or max(_slope(own), _slope(own[:, ::-1])) > _PAD_FRICTION:
        return Outcome.SLIPPED
    return Hold(thing, 2 * _PAD_FRICTION * _SQUEEZE)


def _slope(heights: NDArray) -> float:
    """Of a thing's side against a finger that comes from the first column, where they meet."""
    span = round(_LEAST_BITE / _CELL)
    tip, above = (
        np.where((heights > level).any(axis=1), (heights > level).argmax(axis=1), _CELLS)
        for level in (0, _LEAST_BITE)
    )
    taper = (above.min() - tip.min()) / span
    # Only a side that recedes from one edge of the finger is oblique: a bulge meets its face.
    edges = (tip[:span], tip[span:]), (tip[-span:], tip[:-span])
    skew = max(rest.min() - edge.min() for edge, rest in edges) / span
    return float(np.hypot(taper, max(skew, 0)))


def _height_map(scene: Scene, pose: NDArray) -> _Map:
    soup, optics = scene.soup, Optics(_EYE / _CELL, _CELLS, _CELLS)
    sight = Sight(soup, pose @ at(z=_EYE) @ turned(x=np.pi), optics, first_triangle=soup.room)
    x, y = np.moveaxis(sight.rays[..., :2] * (_EYE, -_EYE), 2, 0)
    return _Map(x, y, _EYE - sight.depth, soup.things.take(sight.parts) * (sight.depth < 2 * _EYE))
