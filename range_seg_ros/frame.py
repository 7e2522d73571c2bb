"""A depth image in the one form that every stage reads: inverse depth, 0 where there is none.

Planes are affine in inverse depth, and stereo noise is nearly even in it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from range_seg_ros.camera import Camera
from range_seg_ros.compiled import helper, kernel
from range_seg_ros.config import Config
from range_seg_ros.limits import check_size
from range_seg_ros.rays import Rays, pixel_rays

_MILLIMETRE = 0.001
_SATURATED = 65535  # the largest 16-bit value, which drivers send for "out of range"
# Metres. Beyond these, squares of inverse depth leave the range of float32.
_NEAREST, _FARTHEST = 1e-6, 1e6
_BLANK_PROBE = 97  # pixels between the first looks at a stretch that may be empty
_STEP_SAMPLES = 256  # pixels that must all be whole millimetres for floats to count as rounded


@dataclass(frozen=True)
class Frame:
    """`inverse` is in 1/m. `depth_step` is what depths were rounded to, in metres, or 0."""

    inverse: NDArray[np.float32]
    camera: Camera
    depth_step: float

    @property
    def rays(self) -> Rays:
        return pixel_rays(self.camera, self.inverse.shape)


def read_frame(depth: ArrayLike, camera: Camera, config: Config) -> Frame:
    """Check a caller's depth image and convert it, leaving the original untouched."""
    if not isinstance(camera, Camera):
        raise ValueError(f"camera must be a Camera(fx, fy, cx, cy), not {type(camera).__name__}")
    image = _checked(depth)
    is_integer = image.dtype.kind != "f"
    scale = camera.depth_scale or (_MILLIMETRE if is_integer else 1.0)
    nearest = max(config.min_depth, _NEAREST) / scale
    farthest = (config.max_depth or _FARTHEST) / scale
    is_16_bit = image.dtype.kind == "u" and image.dtype.itemsize == 2
    if is_16_bit:
        farthest = min(farthest, _SATURATED - 1)
    inverse = np.empty(image.shape, np.float32)
    with np.errstate(over="ignore", invalid="ignore"):  # what overflows is no depth
        values = np.require(image, np.uint16 if is_16_bit else np.float32, ["C", "A", "E"]).reshape(
            -1
        )
        values.flags.writeable = False  # one compiled signature, whoever owns the memory
        per_metre, nearest, farthest = np.array([1 / scale, nearest, farthest], np.float32)
        _invert(values, per_metre, nearest, farthest, inverse.reshape(-1))
    rounded = is_integer or _is_whole_millimetres(inverse.reshape(-1))
    return Frame(inverse, camera, (scale if is_integer else _MILLIMETRE) if rounded else 0.0)


def _checked(depth: ArrayLike) -> NDArray:
    image = np.asanyarray(depth)
    if image.ndim != 2:
        raise ValueError(
            f"depth must be a 2-D array, but its shape is {image.shape}; "
            "pass the single-channel depth image, not a colour picture of it"
        )
    if image.dtype.kind not in "uif":
        raise ValueError(f"depth must hold integers or floats, not {image.dtype}")
    check_size(image.shape[1], image.shape[0])
    return image.filled(0) if hasattr(image, "filled") else image  # a masked pixel has no depth


@helper
def is_blank(inverse: NDArray) -> bool:
    """Whether a flat stretch of an image has no depth. Quick either way."""
    bits, found = inverse.view(np.int32), np.int32(0)
    for i in range(0, bits.size, _BLANK_PROBE):
        if bits[i]:
            return False
    for i in range(bits.size):
        found = np.int32(found | bits[i])
    return bool(found == 0)


@kernel
def _invert(
    values: NDArray, units_per_metre: float, nearest: float, farthest: float, inverse: NDArray
) -> None:
    for i in range(values.size):
        value = np.float32(values[i])
        measured = (value >= nearest) & (value <= farthest) & (value > 0) & (value < np.inf)
        inverse[i] = units_per_metre / value if measured else np.float32(0)


@kernel
def _is_whole_millimetres(inverse: NDArray) -> bool:
    for i in range(0, inverse.size, inverse.size // _STEP_SAMPLES | 1):
        if inverse[i] > 0:
            millimetres = 1 / (inverse[i] * _MILLIMETRE)
            if abs(millimetres - np.rint(millimetres)) > 1e-6 * millimetres:
                return False
    return True
