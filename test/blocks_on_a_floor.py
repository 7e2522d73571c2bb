"""Hand-placed scenes for the grasp planners and the simulated gripper."""

import numpy as np

from range_seg_ros.evaluation.everyday import Body, Scene, furniture, materials
from range_seg_ros.evaluation.everyday.meshes import Mesh, block
from range_seg_ros.evaluation.everyday.scene import Focus, Part


def blocks_on_a_floor(*things):
    """Each thing is a block's size, or a mesh, and a pose. They are labelled from 1."""
    rng = np.random.default_rng(0)
    skin = materials.cardboard(rng)
    floor = Body([Part(block((2, 2, 0.01)).shifted(z=-0.01), skin)])
    bodies = [
        Body([Part(shape if isinstance(shape, Mesh) else block(shape), skin)], pose, label)
        for label, (shape, pose) in enumerate(things, 1)
    ]
    room = furniture.room(rng, 7, 7, 7)
    room = Body([part._replace(mesh=part.mesh.shifted(z=-1)) for part in room.parts])
    return Scene("blocks", (room, floor, *bodies), Focus(np.zeros(3), 1), (), np.ones(3))
