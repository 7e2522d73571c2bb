"""Both kinds of grasp for every object of a frame, as one table."""

from itertools import islice

import numpy as np
from scipy.spatial.transform import Rotation

from grasping.jaws import Jaws, jaw_grasps
from grasping.suction import Cup, suction_grasps
from grasping.view import View, unit

SUCTION, JAWS = 0, 1
ALTERNATIVES = 3  # for each object and tool
GRASP = np.dtype(
    [(name, "<f4") for name in ("x", "y", "z", "qx", "qy", "qz", "qw", "opening", "quality")]
    + [(name, "<u4") for name in ("object", "tool", "covered")]
)


def plan(view: View, objects: np.ndarray, things: np.ndarray, cup: Cup, jaws: Jaws) -> np.ndarray:
    """Best first. `objects` is the image of ids, and `things` are rows of ~/object_list."""
    rows = []
    for thing in things:
        region, covered = objects == thing["label"], thing["covered_by_count"] > 0
        offers = {
            SUCTION: suction_grasps(view, region, cup),
            JAWS: jaw_grasps(view, region, _approaches(thing), jaws),
        }
        for tool, grasps in offers.items():
            for grasp in islice(grasps, ALTERNATIVES):
                pose, quality = (*grasp.position, *grasp.quaternion), grasp.quality * thing["score"]
                rows.append((*pose, grasp.opening, quality, thing["label"], tool, covered))
    table = np.array(rows, GRASP)
    return table[np.lexsort((-table["quality"], table["covered"]))]


def _approaches(thing: np.void) -> list[np.ndarray]:
    """Square to the side of its box that faces the camera most, and along the line of sight."""
    to_camera = -unit(np.array(thing[["x", "y", "z"]].tolist()))
    axes = Rotation.from_quat(thing[["qx", "qy", "qz", "qw"]].tolist()).as_matrix().T
    sides = np.vstack([axes, -axes])
    return [sides[(sides @ to_camera).argmax()], to_camera]
