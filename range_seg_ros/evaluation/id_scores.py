"""Whether regions keep their ids between two frames whose poses are known."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from range_seg_ros.evaluation.overlap import Overlap, overlap
from range_seg_ros.evaluation.sample import Sample
from range_seg_ros.evaluation.tally import Ratio
from range_seg_ros.sensing.rays import pixel_rays

SMALLEST_TRACKED = 1000  # pixels
_SAME_DEPTH = 0.03  # share of the depth; further off, the point is hidden or has no depth


class Flow(NamedTuple):
    """Flat indices of the same points in an earlier and a later frame."""

    before: NDArray
    after: NDArray


class IdScore(NamedTuple):
    """Of the regions of the earlier frame that are large, and at least half in view still."""

    kept: Ratio  # their commonest later label is their own
    kept_if_found_again: Ratio  # the same, of those not merged, split or lost in the later frame
    strayed: Ratio  # their id is in use, but on none of their points
    kept_strictly: Ratio  # of all with SMALLEST_TRACKED points in view; label 0 competes too


def flow(earlier: Sample, later: Sample) -> Flow:
    """Carry the earlier frame's points into the later one, and keep those that it sees too."""
    assert earlier.pose is not None and later.pose is not None
    before = np.flatnonzero(earlier.measured)
    x, y = (ray.ravel()[before] for ray in pixel_rays(earlier.camera, earlier.depth.shape))
    motion = np.linalg.inv(later.pose) @ earlier.pose
    points = motion[:3, :3] @ (np.stack([x, y, np.ones_like(x)]) * earlier.metres.ravel()[before])
    points += motion[:3, 3:]
    ahead = points[2] > 0
    before, points = before[ahead], points[:, ahead]
    columns, rows = np.rint(_pixels(points[:2] / points[2], later))
    height, width = later.depth.shape
    inside = (columns >= 0) & (columns < width) & (rows >= 0) & (rows < height)
    before, depth = before[inside], points[2, inside]
    after = (rows[inside] * width + columns[inside]).astype(np.intp)
    seen = np.abs(later.metres.ravel()[after] - depth) < _SAME_DEPTH * depth
    return Flow(before[seen], after[seen])


def score_ids(earlier: NDArray, later: NDArray, moved: Flow) -> IdScore:
    """Compare two label images along the flow between their frames."""
    counts = overlap(earlier.ravel()[moved.before], later.ravel()[moved.after])
    sizes = np.bincount(earlier.ravel())[counts.true]
    judged = (sizes >= SMALLEST_TRACKED) & (2 * counts.true_sizes >= sizes)
    shared, labels = counts.shared[judged], counts.true[judged]
    own = (shared * (labels[:, None] == counts.found)).sum(1)
    kept = (own > 0) & (own == shared.max(1, initial=0))
    again = (2 * shared > np.maximum(counts.true_sizes[judged, None], counts.found_sizes)).any(1)
    strayed = (own == 0) & np.isin(labels, later)
    return IdScore(
        Ratio(int(kept.sum()), len(kept)),
        Ratio(int(kept[again].sum()), int(again.sum())),
        Ratio(int(strayed.sum()), len(kept)),
        _kept_strictly(counts),
    )


def _kept_strictly(counts: Overlap) -> Ratio:
    own = (counts.shared * (counts.true[:, None] == counts.found)).sum(1)
    unlabelled = counts.true_sizes - counts.shared.sum(1)
    kept = (own > unlabelled) & (own == counts.shared.max(1, initial=0))
    judged = counts.true_sizes >= SMALLEST_TRACKED
    return Ratio(int(kept[judged].sum()), int(judged.sum()))


def _pixels(rays: NDArray, sample: Sample) -> NDArray:
    """The column and row at which the sample's camera sees each ray."""
    camera = sample.camera
    if rays.size and (camera.distortion or camera.fisheye):
        lens = np.zeros(4 if camera.fisheye else 14)
        lens[: len(camera.distortion)] = camera.distortion
        project = cv2.fisheye.projectPoints if camera.fisheye else cv2.projectPoints
        points = np.column_stack([*rays, np.ones(rays.shape[1])])[:, None]
        rays = project(points, np.zeros(3), np.zeros(3), np.eye(3), lens)[0][:, 0].T
    return rays * [[camera.fx], [camera.fy]] + [[camera.cx], [camera.cy]]
