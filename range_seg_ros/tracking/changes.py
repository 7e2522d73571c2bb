"""The pixels where something has come or gone, for a camera that stands still."""

import numpy as np

from range_seg_ros.kernels.arrays import ByteImage, Floats
from range_seg_ros.kernels.compiled import kernel, single
from range_seg_ros.sensing.noise import Noise, patch_noise
from range_seg_ros.surfaces.view import View
from range_seg_ros.tracking.background import Background, Mixture, band_of, match, mixture_of

COME, GONE = 1, 2

_SURE, _LIKELY = 5.0, 2.5  # deviations from the background
_WAVER = 2  # pixels by which a sensor's outlines move from frame to frame
_CORE = 3  # pixels across the least patch of sure ones
_REACH = 6  # pixels from such a patch, up to which likely ones join it


def find_changes(view: View, background: Background) -> ByteImage:
    """COME, GONE or 0 for each of the caller's pixels."""
    import cv2  # slow to import

    inverse = view.working.inverse
    if background.first is inverse:
        return np.zeros(view.given.inverse.shape, np.uint8)
    usual, deviation = np.empty((2, *inverse.shape), np.float32)
    for band in range(len(background.bands)):
        seen, *wanted = (band_of(image, band) for image in (inverse, usual, deviation))
        _expect(mixture_of(background, band), seen, view.cell_map.noise, *wanted)
    known, about = (usual > 0) & (inverse > 0), np.ones((2 * _WAVER + 1,) * 2, np.uint8)
    changes = np.zeros(inverse.shape, np.uint16)
    for kind, sign in ((COME, 1), (GONE, -1)):
        extreme = cv2.dilate(np.where(usual > 0, sign * usual, -np.inf), about)
        sure = known & (sign * inverse - extreme > _SURE * deviation)
        likely = (known & (sign * (inverse - usual) > _LIKELY * deviation)).view(np.uint8)
        marked = cv2.erode(sure.view(np.uint8), np.ones((_CORE, _CORE), np.uint8))
        for _ in range(_REACH):
            marked = cv2.dilate(marked, np.ones((3, 3), np.uint8)) & likely
        changes[marked > 0] = kind
    return (np.maximum(view.enlarged(changes + 1), 1) - 1).astype(np.uint8)


@kernel
def _expect(
    mixture: Mixture, inverse: Floats, noise: Noise, usual: Floats, deviation: Floats
) -> None:
    """The component with which each pixel is compared."""
    for i in range(inverse.size):
        least = patch_noise(noise, max(inverse[i], single(0))) ** 2
        found = match(mixture, i, inverse[i], least)
        takes_other = found.is_missed | (found.is_other & found.flickers)
        usual[i] = mixture.other_mean[i] if takes_other else mixture.mean[i]
        variance = mixture.other_variance[i] if takes_other else mixture.variance[i]
        deviation[i] = np.sqrt(max(variance, least))
