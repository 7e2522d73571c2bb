"""Seeded everyday scenes with exact truth, seen through sensors that fail as real ones do."""

from range_seg_ros.evaluation.everyday.frames import everyday, photograph, viewpoint, views
from range_seg_ros.evaluation.everyday.furniture import arm
from range_seg_ros.evaluation.everyday.layouts import LAYOUTS, random_scene
from range_seg_ros.evaluation.everyday.rigs import SENSORS, Rig, random_rig
from range_seg_ros.evaluation.everyday.scene import Body, Scene

__all__ = [
    "LAYOUTS",
    "SENSORS",
    "Body",
    "Rig",
    "Scene",
    "arm",
    "everyday",
    "photograph",
    "random_rig",
    "random_scene",
    "viewpoint",
    "views",
]
