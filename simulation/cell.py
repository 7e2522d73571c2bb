"""A seeded cell: a tote of things on a table, and a camera above it."""

from dataclasses import replace
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.everyday import Body, Scene, furniture, random_rig
from range_seg_ros.evaluation.everyday.heaps import settled
from range_seg_ros.evaluation.everyday.poses import at, looking_at
from range_seg_ros.evaluation.everyday.scene import Focus, Lamp
from range_seg_ros.evaluation.everyday.sight import Sight
from range_seg_ros.evaluation.everyday.things import KINDS, PICKING, random_thing
from range_seg_ros.evaluation.everyday.totes import random_tote
from simulation.physics import Physics

THINGS = 15
_TOTE_LENGTHS, _TOTE_HEIGHTS = (0.5, 0.6), (0.13, 0.25)  # metres
_LONGEST_THING = 0.18  # metres
_TABLE = 1.6, 1.2, 0.75  # metres; its top is z = 0
_AROUND_TOTE = 0.03  # metres of table that the workspace includes
_IMAGE = 640, 480
_LONGEST_FOCAL = 640  # pixels; a longer lens would have to hang far above the tote
_FRAMING = 1.15  # the view at the height of the rim, over the tote's size


class Frame(NamedTuple):
    depth: NDArray  # float32 metres, with 0 for no depth
    color: NDArray
    truth: NDArray  # each pixel's thing, or 0. Only the score and the video read it


class Cell:
    def __init__(self, seed: int, things: int = THINGS, sensor: str | None = None) -> None:
        rng = np.random.default_rng([seed, 7])
        tote = random_tote(rng, rng.uniform(*_TOTE_LENGTHS))
        while not _TOTE_HEIGHTS[0] < tote.height < _TOTE_HEIGHTS[1]:
            tote = random_tote(rng, rng.uniform(*_TOTE_LENGTHS))
        drawn = [random_thing(rng, PICKING, longest=_LONGEST_THING) for _ in range(things)]
        names = {kind: name for name, kind in KINDS.items()}
        self.kinds = {label: names[thing.kind] for label, thing in enumerate(drawn, 1)}
        heap = settled(rng, drawn, tote.half, tote.slope)
        self.tote = tote
        self.physics = Physics(
            tote, [replace(b.moved(at(z=tote.floor)), thing=i) for i, b in enumerate(heap, 1)]
        )
        rigs = (random_rig(seed + (draw << 32), sensor, _IMAGE) for draw in count())
        self.seed, self.rig = seed, next(r for r in rigs if r.optics.focal < _LONGEST_FOCAL)
        self.camera_pose = self._overhead(rng)
        room = furniture.room(rng, 3, 3, 3).moved(at(z=-_TABLE[2]))
        table = furniture.table(rng, *_TABLE)
        table = table.moved(at(z=-max(part.mesh.points[:, 2].max() for part in table.parts)))
        lamps = tuple(
            Lamp(np.append(rng.uniform(-1, 1, 2), 2), np.full(3, rng.uniform(0.4, 1)), 4.0)
            for _ in range(2)
        )
        focus = Focus(np.zeros(3), max(tote.reach))
        self._empty = Scene("cell", (room, table, tote.body), focus, lamps, np.ones(3))
        self._frames = 0

    @property
    def scene(self) -> Scene:
        return replace(self._empty, bodies=(*self._empty.bodies, *self.physics.bodies))

    @property
    def workspace(self) -> list[float]:
        """It holds the whole tote with its rim, so the node must tell that from the things."""
        x, y = np.add(self.tote.reach, _AROUND_TOTE).tolist()
        return [-x, x, -y, y, -0.05, 0.5]

    @property
    def inside(self) -> list[Body]:
        """The things that are neither picked nor spilled."""
        return [body for body in self.physics.bodies if self.physics.is_in_tote(body.thing)]

    def photograph(self) -> Frame:
        """Each frame has its own noise."""
        self._frames += 1
        rng, scene = np.random.default_rng([self.rig.seed, 3, self._frames]), self.scene
        sight = Sight(scene.soup, self.camera_pose, self.rig.optics)
        depth = self.rig.depth(sight, rng) * np.float32(self.rig.depth_scale)
        color = self.rig.color.picture(scene, sight, rng)
        return Frame(depth, color, scene.soup.things.take(sight.parts))

    def _overhead(self, rng: np.random.Generator) -> NDArray:
        """Roughly straight above, and as near as the tote and the sensor's range allow."""
        filling = 2 * _FRAMING * self.rig.optics.focal * np.divide(self.tote.reach, _IMAGE).max()
        distance = max(filling, self.rig.nearest + 0.1)
        azimuth, tilt = rng.normal(0, 0.03, 2)
        return looking_at((0, 0, self.tote.height), distance, azimuth, np.pi / 2 + tilt)
