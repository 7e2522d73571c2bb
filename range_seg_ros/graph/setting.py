"""What the whole frame says about each node: the sensor's manner, and which way is up."""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from range_seg_ros.graph.records import Graph
from range_seg_ros.kernels.arrays import Record
from range_seg_ros.kernels.compiled import helper
from range_seg_ros.kernels.vectors import Vector, dot, vector
from range_seg_ros.surfaces.normals import CellMap

NO_GROUNDS = np.zeros((0, 4))

_SUNK = 0.01  # metres, and as much for each metre of depth, by which a ground may lie above a node


class Setting(NamedTuple):
    pitch: float  # a pixel's width at a depth of 1
    growth: float  # of the noise with a patch's size
    grain: float  # the noise within cells over that of patches
    samples: float  # in the whole frame
    up: Vector  # all zero until it is known
    # Planes that things may stand on, the main one first: a unit normal and an offset each.
    grounds: Annotated[NDArray[np.float64], "grounds, 4"]


def plain_setting(cell_map: CellMap, graph: Graph) -> Setting:
    noise, samples = cell_map.noise, float(graph.nodes["sums"]["count"].sum())
    grain = float(noise.by_level[0])
    return Setting(cell_map.grid.pitch, noise.growth, grain, samples, (0.0, 0.0, 0.0), NO_GROUNDS)


@helper
def height_above(setting: Setting, ground: int, point: Vector) -> float:
    if ground >= len(setting.grounds):
        return 0.0
    return dot(vector(setting.grounds[ground]), point) + setting.grounds[ground, 3]


@helper
def ground_under(setting: Setting, node: Record) -> int:
    """The highest ground that lies below a node's centroid, or else the main one."""
    best, least, centroid = 0, np.inf, vector(node.centroid)
    for ground in range(len(setting.grounds)):
        height = height_above(setting, ground, centroid)
        if -_SUNK * (1 + centroid[2]) < height and height + _SUNK * (ground > 0) < least:
            best, least = ground, height
    return best
