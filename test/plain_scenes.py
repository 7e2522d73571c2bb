"""Small scenes with known answers, for a 320x240 camera."""

import numpy as np

from range_seg_ros import Camera, Config
from range_seg_ros.boundaries.detect import find_boundaries
from range_seg_ros.sensing.observation import read_depth
from range_seg_ros.sensing.resolution import Reduction
from range_seg_ros.surfaces.view import view_of

CAMERA = Camera(300.0, 300.0, 159.5, 119.5)
X, Y = np.meshgrid((np.arange(320) - 159.5) / 300, (np.arange(240) - 119.5) / 300)
BOX = np.s_[60:140, 80:200]


def view(depth, camera=CAMERA):
    return view_of(read_depth(depth, camera, Config()), Reduction())


def steps_in(depth, camera=CAMERA, **settings):
    """The boundaries before the surfaces have had their say."""
    seen = view(depth, camera)
    return find_boundaries(seen.working, seen.cell_map.noise, Config(**settings))


def noisy(depth, sigma=0.001, seed=0):
    return (depth + np.random.default_rng(seed).normal(0, sigma, depth.shape)).astype(np.float32)


def box_before_wall(wall=2.0, box=1.2, sigma=0.001):
    depth = np.full(X.shape, wall)
    depth[BOX] = box
    return noisy(depth, sigma)


def round_thing(radius, squash):
    """A ball (squash 1) or an upright cylinder (squash 0) centred 0.8 m away, before a wall."""
    a = X**2 + squash * Y**2 + 1
    discriminant = 0.8**2 - a * (0.8**2 - radius**2)
    front = (0.8 - np.sqrt(np.maximum(discriminant, 0))) / a
    return np.where((discriminant > 0) & (abs(Y * front) < 0.15), front, 1.5)
