"""A frame as a narrower camera would give it, or one that returns less depth."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from range_seg_ros.evaluation import variations
from range_seg_ros.evaluation.sample import ROLES, Sample

_UPSIDE_DOWN = 0.25  # share of the frames, since cameras are mounted that way too
_SHORT_RANGE = 0.3  # share in which depth ends soon behind the things, or round their container
_BLIND_TO_GROUND = 0.07  # share in which the floor or the table returns no depth


def reframed(sample: Sample, rng: Generator) -> Sample:
    height, width = sample.depth.shape
    rows, columns = (np.array([height, width]) * rng.uniform(0.55, 0.97)).astype(int)
    top, left = (rng.beta(3, 3, 2) * (height - rows, width - columns)).astype(int)
    cut = np.s_[top : top + rows, left : left + columns]
    camera = replace(sample.camera, cx=sample.camera.cx - left, cy=sample.camera.cy - top)
    depth, objects, draw = sample.depth[cut], sample.objects[cut], rng.random()
    on_things = depth[(objects > 0) & (depth > 0)]
    if draw < _SHORT_RANGE and depth.any():
        near = on_things if on_things.size else depth[depth > 0]
        depth = depth * (depth < np.percentile(near, 95) * rng.uniform(1.03, 1.4))
    elif draw > 1 - _BLIND_TO_GROUND and sample.roles is not None:
        depth = depth * (sample.roles[cut] != ROLES.index("support"))
    color = None if sample.color is None else sample.color[cut]
    narrow = Sample(sample.name, depth, camera, sample.surfaces[cut], objects=objects, color=color)
    if rng.random() < _UPSIDE_DOWN:
        return replace(variations.upside_down(narrow), pose=sample.pose * (1, -1, 1, 1))
    return replace(variations.mirrored(narrow), pose=sample.pose * (-1, 1, 1, 1))
