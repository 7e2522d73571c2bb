"""The part that each surface plays in the scene."""

import numpy as np

from range_seg_ros.kernels.arrays import Bytes, Doubles, Ids, Records
from range_seg_ros.kernels.compiled import kernel
from range_seg_ros.kernels.vectors import dot, length, unit, vector
from range_seg_ros.objects.grounds import LEVEL
from range_seg_ros.surfaces.table import ROLES

_OTHER, _SUPPORT, _WALL, _OBJECT = map(ROLES.index, ("other", "support", "wall", "object"))
_STEEP = 0.5  # cosine; the walls of a tote lean out by up to 30 degrees
_FLAT = 0.85  # the length of the mean normal, which a ribbed wall still has
_LARGE = 0.004  # square metres from which a level surface is a support, and a steep one a wall


def find_roles(surfaces: Records, object_ids: Ids, up: Doubles) -> Bytes:
    """A place in ROLES for each node. The ids begin with an entry for each."""
    roles = np.zeros(len(surfaces), np.uint8)
    _find_roles(surfaces, object_ids, up, roles)
    return roles


@kernel
def _find_roles(surfaces: Records, ids: Ids, up: Doubles, roles: Bytes) -> None:
    for i in range(1, len(surfaces)):
        normal, is_large = vector(surfaces[i].mean_normal), surfaces[i].sums.area > _LARGE
        slope, is_flat = dot(unit(normal), vector(up)), length(normal) > _FLAT
        if ids[i]:
            roles[i] = _OBJECT
        elif is_flat and is_large and slope > LEVEL:
            roles[i] = _SUPPORT
        else:
            roles[i] = _WALL if is_flat and is_large and abs(slope) < _STEEP else _OTHER
