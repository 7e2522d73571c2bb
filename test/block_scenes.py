"""Blocks on a table or a floor, and what the pipeline makes of them."""

import numpy as np

from range_seg_ros import Pipeline
from range_seg_ros.evaluation.object_scores import match_objects
from range_seg_ros.evaluation.rendering import Scene, render, tabletop
from range_seg_ros.evaluation.rendering.solids import Part, Polyhedron, box_corners, placed


def block(thing, width, length, height, **place):
    return Part(Polyhedron(box_corners(width, length, 0, height)), placed(**place), thing)


def table_with(*parts, elevation=40):
    return Scene(0, [*tabletop(0, []).parts, *parts], 0.8, elevation, 0, 0)


def floor_with(*parts, distance, elevation):
    room = Part(Polyhedron(box_corners(12, 12, 0, 6), hollow=True), placed())
    return Scene(0, [room, *parts], distance, elevation, 0, 0)


def matched(sample, result, least_f=0.85):
    """Each true object's found object."""
    listed = {thing.label: thing for thing in result.object_list}
    matches = match_objects(sample.objects, result.objects, sample.measured)
    assert min(f for _, f in matches.values()) > least_f
    return {true: listed[found] for true, (found, _) in matches.items()}


def look(scene, sensor="structured", config=None, **given):
    """The sample, the result, and each true object's found object."""
    sample = render(scene, sensor)
    result = Pipeline(config).process(sample.depth, sample.camera, **given)
    return sample, result, matched(sample, result)


def in_world(scene, thing):
    pose = scene.pose()
    return pose[:3, :3] @ thing.center + pose[:3, 3], pose[:3, :3] @ thing.rotation


def from_above(camera, floor, tops, sigma, shape=(480, 640)):
    """Depth of level tops (x, y, width, length, height) under a camera that looks straight down."""
    v, u = np.indices(shape)
    depth, truth = np.full(shape, float(floor)), np.zeros(shape, np.uint16)
    for label, (x, y, width, length, height) in enumerate(tops, 1):
        z = floor - height
        across, down = (u - camera.cx) / camera.fx * z - x, (v - camera.cy) / camera.fy * z - y
        inside = (abs(across) < width / 2) & (abs(down) < length / 2)
        depth[inside], truth[inside] = z, label
    return depth + np.random.default_rng(0).normal(0, sigma, shape), truth
