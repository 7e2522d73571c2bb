"""A plane cannot occlude itself: boundaries well inside one are steps of the sensor's own."""

import numpy as np

from range_seg_ros.boundaries.neighbours import DX, DY
from range_seg_ros.kernels.arrays import ByteImage, Bytes, Ints, LabelImage, Records
from range_seg_ros.kernels.compiled import kernel, routine, signed
from range_seg_ros.kernels.flags import marked_places
from range_seg_ros.kernels.painting import LAST_ID
from range_seg_ros.surfaces.patches import PLANE

# Only a floor, wall or table is sure enough to overrule a step.
_LEAST_SHARE = 0.05  # of the image
_ROUGHEST = 0.02  # its residual, as a share of its distance from the camera
_INSIDE = (1, 2, 4)  # pixels away in eight directions; a border may be off by a pixel or two


@routine
def without_false_steps(boundaries: ByteImage, labels: LabelImage, table: Records) -> ByteImage:
    """Stereo cameras leave such streaks on floors and walls."""
    kept = boundaries.copy()
    _clear(labels, table, marked_places(kept), np.empty(LAST_ID + 1, np.uint8), kept)
    return kept


@kernel
def _clear(
    labels: LabelImage, table: Records, marked: Ints, is_plane: Bytes, boundaries: ByteImage
) -> None:
    (height, width), is_plane[0] = labels.shape, 0
    for row in table:
        is_sure = row.pixels >= _LEAST_SHARE * labels.size and row.rms < _ROUGHEST * row.offset
        is_plane[row.label] = is_sure and row.kind == PLANE
    for place in marked:
        y, x = divmod(np.uint32(place), np.uint32(width))
        own = labels[y, x]
        inside = is_plane[own] > 0
        for distance in _INSIDE:
            if not inside:
                break
            for d in range(len(DY)):
                v = min(max(signed(y) + distance * DY[d], 0), height - 1)
                u = min(max(signed(x) + distance * DX[d], 0), width - 1)
                inside &= labels[v, u] == own
        if inside:
            boundaries[y, x] = 0
