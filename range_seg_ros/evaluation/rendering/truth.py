"""True surfaces and occlusion boundaries of an exact view."""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from range_seg_ros.evaluation.boundary_scores import EITHER, SURE
from range_seg_ros.evaluation.rendering.casting import View
from range_seg_ros.evaluation.sample import TrueShape

SMALLEST_SURFACE = 150  # pixels with depth; smaller pieces get no true label
NARROWEST_SURFACE = 4  # pixels; nor do strips that are nowhere this wide, such as a mug's rim
_SURE_STEP = 0.02  # metres, or that share of the depth if it is more
_FAINT_STEP = 0.004  # metres; from here to a sure step, either answer is fair


def true_surfaces(view: View, measured: NDArray) -> tuple[NDArray, dict[int, TrueShape]]:
    """One label for each connected piece of a face, and each label's shape."""
    labels, face_of = connected_faces(view.face, measured)
    shapes: dict[int, TrueShape] = {}
    for label, index in face_of.items():
        kind, normal, center, radius = view.faces[index]
        facing = tuple((-np.copysign(1, normal @ center) * normal).tolist())
        shapes[label] = (
            TrueShape(kind, facing) if kind == "plane" else TrueShape(kind, radius=radius)
        )
    return labels, shapes


def connected_faces(face: NDArray, measured: NDArray) -> tuple[NDArray, dict[int, int]]:
    """One label for each connected piece of a face that is large enough, and each label's face."""
    labels = np.zeros(face.shape, np.uint16)
    face_of: dict[int, int] = {}
    for index, window in enumerate(ndimage.find_objects(face + 1)):
        if window is None or face[window].size < SMALLEST_SURFACE:
            continue
        pieces = ndimage.label(face[window] == index)[0]
        wide = pieces[ndimage.minimum_filter(pieces > 0, NARROWEST_SURFACE, mode="constant")]
        pieces *= measured[window] & np.isin(pieces, wide)
        for piece in np.flatnonzero(np.bincount(pieces.ravel())[1:] >= SMALLEST_SURFACE) + 1:
            labels[window][pieces == piece] = len(face_of) + 1
            face_of[len(face_of) + 1] = index
    return labels, face_of


def occluding_pixels(rays: NDArray, exact: NDArray, facing: NDArray, face: NDArray) -> NDArray:
    """Mark pixels in front of an 8-neighbour, and of that neighbour's surface carried on.

    The images are those of a View. Neighbours on one `face` are taken not to hide each other.
    """
    height, width = exact.shape
    rows, columns = np.nonzero(ndimage.maximum_filter(face, 3) != ndimage.minimum_filter(face, 3))
    depth, directions = exact[rows, columns], rays[:, rows, columns]
    step = np.zeros_like(depth)
    for down, right in np.ndindex(3, 3):
        at = (rows + down - 1).clip(0, height - 1), (columns + right - 1).clip(0, width - 1)
        normals, behind = facing[:, at[0], at[1]], exact[at]
        offset = behind * (normals * rays[:, at[0], at[1]]).sum(0)
        carried_on = offset / np.minimum((normals * directions).sum(0), -1e-6)
        other = face[at] != face[rows, columns]
        step = np.maximum(step, other * (np.minimum(behind, carried_on) - depth))
    boundary = np.zeros((height, width), np.uint8)
    sure = step > _SURE_STEP * np.maximum(depth, 1)
    boundary[rows, columns] = np.select([sure, step > _FAINT_STEP], [SURE, EITHER])
    return boundary
