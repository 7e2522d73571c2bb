"""Seeded table-top scenes with exact truth, seen through models of real sensors."""

from range_seg_ros.evaluation.rendering.frames import camera_for, orbit, render, swaying_loop
from range_seg_ros.evaluation.rendering.sensors import SENSORS
from range_seg_ros.evaluation.rendering.tabletop import Scene, tabletop
from range_seg_ros.evaluation.rendering.things import THINGS

__all__ = [
    "SENSORS",
    "THINGS",
    "Scene",
    "camera_for",
    "orbit",
    "render",
    "swaying_loop",
    "tabletop",
]
