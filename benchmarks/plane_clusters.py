"""The usual baseline for objects: take away the largest plane, and cluster what stands on it."""

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import label

from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.sensing.rays import pixel_rays

_TRIALS, _VOTERS = 300, 3000  # of RANSAC
_ON_PLANE = 0.01  # metres
_VOXEL = 0.008  # metres; points in touching voxels form a cluster
_REACH = 3.0  # metres from the camera
_SMALLEST, _LARGEST = 0.001, 0.25  # shares of the image


def plane_and_clusters(sample: Sample) -> NDArray[np.uint16]:
    """An image of objects, with the settings that PCL's tutorial and most cells start from."""
    x, y = pixel_rays(sample.camera, sample.depth.shape)
    near = sample.metres < _REACH
    points = (np.dstack([x, y, np.ones_like(x)]) * sample.metres[..., None])[near]
    above = _heights(points) > _ON_PLANE
    objects = np.zeros(sample.depth.shape, np.uint16)
    if above.any():
        voxels = tuple(((points[above] - points[above].min(0)) / _VOXEL).astype(int).T)
        filled = np.zeros([axis.max() + 1 for axis in voxels], bool)
        filled[voxels] = True
        clusters = label(filled, np.ones((3, 3, 3)))[0][voxels]
        shares = np.bincount(clusters) / objects.size
        kept = (shares > _SMALLEST) & (shares < _LARGEST)
        objects.ravel()[np.flatnonzero(near)[above]] = (np.cumsum(kept) * kept)[clusters]
    return objects


def _heights(points: NDArray) -> NDArray:
    random = np.random.default_rng(0)
    voters, (a, b, c) = random.choice(points, _VOTERS), random.choice(points, (3, _TRIALS))
    normals = np.cross(b - a, c - a)
    normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-12
    on = abs(voters @ normals.T - (a * normals).sum(1)) < _ON_PLANE
    inliers = voters[on[:, (on.sum(0) * normals.any(1)).argmax()]]
    middle = inliers.mean(0)
    normal = np.linalg.svd(inliers - middle, full_matrices=False)[2][2]
    return (points - middle) @ (normal if normal @ middle < 0 else -normal)
