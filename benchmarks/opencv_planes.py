"""The yardstick: OpenCV 5's plane finder, at its defaults or tuned on rendered scenes."""

import cv2
import numpy as np
from numpy.typing import NDArray

from range_seg_ros import Camera

_TUNED = {"block_size": 8, "min_size": 100, "threshold": 0.003, "sensor_error_a": 0.001}
_NO_PLANE = 255


class OpenCVPlanes:
    """For 16-bit frames of one camera and shape. Build it outside the timing, and time `find`."""

    def __init__(self, camera: Camera, shape: tuple[int, int], tuned: bool = False) -> None:
        cv2.setNumThreads(1)
        self._scale = np.float32(camera.depth_scale or 0.001)
        self._matrix = np.array(
            [[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]], np.float32
        )
        self._settings = _TUNED if tuned else {}
        self._normals = cv2.RgbdNormals_create(*shape, cv2.CV_32F, self._matrix, 3 if tuned else 5)
        self.find(np.ones(shape, np.uint16))  # RgbdNormals builds its tables on first use

    def find(self, depth: NDArray) -> NDArray[np.uint8]:
        """OpenCV's own mask, in which 255 is no plane."""
        metres = depth * self._scale
        metres[depth == 0] = np.nan
        points = cv2.depthTo3d(metres, self._matrix)
        return cv2.findPlanes(points, self._normals.apply(points), **self._settings)[0]

    def labels(self, depth: NDArray) -> NDArray[np.uint16]:
        """The planes as labels that the scorers take, in which 0 is no plane."""
        mask = self.find(depth)
        return np.where(mask == _NO_PLANE, 0, mask.astype(np.uint16) + 1)
